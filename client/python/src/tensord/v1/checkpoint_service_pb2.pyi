from tensord.v1 import object_service_pb2 as _object_service_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
LOAD_ASSERTION_CONSUMED: LoadAssertion
LOAD_ASSERTION_EXISTING_OBJECTS_MATCHED: LoadAssertion
LOAD_ASSERTION_NONTRIVIAL_MATCH: LoadAssertion
LOAD_ASSERTION_UNSPECIFIED: LoadAssertion
LOAD_KIND_INITIALIZE_ONLY: LoadKind
LOAD_KIND_NAME_BASED: LoadKind
LOAD_KIND_OBJECT_BASED: LoadKind
LOAD_KIND_UNSPECIFIED: LoadKind

class AssertLoadRequest(_message.Message):
    __slots__ = ["assertion", "generation", "session", "status"]
    ASSERTION_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    assertion: LoadAssertion
    generation: int
    session: str
    status: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., status: _Optional[str] = ..., assertion: _Optional[_Union[LoadAssertion, str]] = ...) -> None: ...

class AssertLoadResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class CancelDeferredRestoresRequest(_message.Message):
    __slots__ = ["generation", "request_id", "root", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    request_id: str
    root: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., root: _Optional[str] = ...) -> None: ...

class CancelDeferredRestoresResponse(_message.Message):
    __slots__ = ["cancelled_count"]
    CANCELLED_COUNT_FIELD_NUMBER: _ClassVar[int]
    cancelled_count: int
    def __init__(self, cancelled_count: _Optional[int] = ...) -> None: ...

class CheckpointEntry(_message.Message):
    __slots__ = ["dtype", "key", "shape", "supported"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_FIELD_NUMBER: _ClassVar[int]
    dtype: str
    key: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    supported: bool
    def __init__(self, key: _Optional[str] = ..., dtype: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., supported: bool = ...) -> None: ...

class CreateFrozenSaverRequest(_message.Message):
    __slots__ = ["generation", "name", "request_id", "root", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    name: str
    request_id: str
    root: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., root: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class CreateFrozenSaverResponse(_message.Message):
    __slots__ = ["saver"]
    SAVER_FIELD_NUMBER: _ClassVar[int]
    saver: _object_service_pb2.ObjectInfo
    def __init__(self, saver: _Optional[_Union[_object_service_pb2.ObjectInfo, _Mapping]] = ...) -> None: ...

class ExpectPartialRequest(_message.Message):
    __slots__ = ["generation", "request_id", "session", "status"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    generation: int
    request_id: str
    session: str
    status: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., status: _Optional[str] = ...) -> None: ...

class ExpectPartialResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class GetLoadStatusRequest(_message.Message):
    __slots__ = ["generation", "page_token", "session", "status"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    generation: int
    page_token: str
    session: str
    status: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., status: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class GetLoadStatusResponse(_message.Message):
    __slots__ = ["status"]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: LoadStatus
    def __init__(self, status: _Optional[_Union[LoadStatus, _Mapping]] = ...) -> None: ...

class InitializeOrRestoreRequest(_message.Message):
    __slots__ = ["generation", "request_id", "session", "status"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    generation: int
    request_id: str
    session: str
    status: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., status: _Optional[str] = ...) -> None: ...

class InitializeOrRestoreResponse(_message.Message):
    __slots__ = ["initialized_count"]
    INITIALIZED_COUNT_FIELD_NUMBER: _ClassVar[int]
    initialized_count: int
    def __init__(self, initialized_count: _Optional[int] = ...) -> None: ...

class LatestCheckpointRequest(_message.Message):
    __slots__ = ["directory", "generation", "session"]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    directory: str
    generation: int
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., directory: _Optional[str] = ...) -> None: ...

class LatestCheckpointResponse(_message.Message):
    __slots__ = ["all_prefixes", "prefix"]
    ALL_PREFIXES_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    all_prefixes: _containers.RepeatedScalarFieldContainer[str]
    prefix: str
    def __init__(self, prefix: _Optional[str] = ..., all_prefixes: _Optional[_Iterable[str]] = ...) -> None: ...

class LoadStatus(_message.Message):
    __slots__ = ["consumed", "deferred", "deferred_count", "existing_objects_matched", "generation", "kind", "missing", "missing_count", "name", "next_page_token", "nontrivial_match", "prefix", "restored", "restored_count", "skipped", "skipped_count", "unused", "unused_count", "warning"]
    CONSUMED_FIELD_NUMBER: _ClassVar[int]
    DEFERRED_COUNT_FIELD_NUMBER: _ClassVar[int]
    DEFERRED_FIELD_NUMBER: _ClassVar[int]
    EXISTING_OBJECTS_MATCHED_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MISSING_COUNT_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    NONTRIVIAL_MATCH_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    RESTORED_COUNT_FIELD_NUMBER: _ClassVar[int]
    RESTORED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_COUNT_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    UNUSED_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNUSED_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    consumed: bool
    deferred: _containers.RepeatedScalarFieldContainer[str]
    deferred_count: int
    existing_objects_matched: bool
    generation: int
    kind: LoadKind
    missing: _containers.RepeatedScalarFieldContainer[str]
    missing_count: int
    name: str
    next_page_token: str
    nontrivial_match: bool
    prefix: str
    restored: _containers.RepeatedScalarFieldContainer[str]
    restored_count: int
    skipped: _containers.RepeatedScalarFieldContainer[str]
    skipped_count: int
    unused: _containers.RepeatedScalarFieldContainer[str]
    unused_count: int
    warning: str
    def __init__(self, name: _Optional[str] = ..., generation: _Optional[int] = ..., kind: _Optional[_Union[LoadKind, str]] = ..., prefix: _Optional[str] = ..., missing: _Optional[_Iterable[str]] = ..., unused: _Optional[_Iterable[str]] = ..., deferred: _Optional[_Iterable[str]] = ..., skipped: _Optional[_Iterable[str]] = ..., restored: _Optional[_Iterable[str]] = ..., next_page_token: _Optional[str] = ..., missing_count: _Optional[int] = ..., unused_count: _Optional[int] = ..., deferred_count: _Optional[int] = ..., skipped_count: _Optional[int] = ..., restored_count: _Optional[int] = ..., consumed: bool = ..., existing_objects_matched: bool = ..., nontrivial_match: bool = ..., warning: _Optional[str] = ...) -> None: ...

class ObjectMetadataRequest(_message.Message):
    __slots__ = ["entries_only", "generation", "page_token", "prefix", "session"]
    ENTRIES_ONLY_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    entries_only: bool
    generation: int
    page_token: str
    prefix: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., prefix: _Optional[str] = ..., page_token: _Optional[str] = ..., entries_only: bool = ...) -> None: ...

class ObjectMetadataResponse(_message.Message):
    __slots__ = ["edges", "entries", "lines", "name_based", "next_page_token", "objects", "slots"]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    NAME_BASED_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    edges: _containers.RepeatedCompositeFieldContainer[_object_service_pb2.ObjectEdge]
    entries: _containers.RepeatedCompositeFieldContainer[CheckpointEntry]
    lines: _containers.RepeatedScalarFieldContainer[str]
    name_based: bool
    next_page_token: str
    objects: _containers.RepeatedCompositeFieldContainer[SavedObject]
    slots: _containers.RepeatedCompositeFieldContainer[_object_service_pb2.ObjectSlot]
    def __init__(self, name_based: bool = ..., objects: _Optional[_Iterable[_Union[SavedObject, _Mapping]]] = ..., edges: _Optional[_Iterable[_Union[_object_service_pb2.ObjectEdge, _Mapping]]] = ..., slots: _Optional[_Iterable[_Union[_object_service_pb2.ObjectSlot, _Mapping]]] = ..., entries: _Optional[_Iterable[_Union[CheckpointEntry, _Mapping]]] = ..., lines: _Optional[_Iterable[str]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class RestoreCheckpointRequest(_message.Message):
    __slots__ = ["alias", "create_save_counter", "defer", "expect_partial", "generation", "keep_status_as", "prefix", "request_id", "require", "root", "root_must_exist", "session"]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    CREATE_SAVE_COUNTER_FIELD_NUMBER: _ClassVar[int]
    DEFER_FIELD_NUMBER: _ClassVar[int]
    EXPECT_PARTIAL_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    KEEP_STATUS_AS_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    ROOT_MUST_EXIST_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    alias: bytes
    create_save_counter: bool
    defer: bool
    expect_partial: bool
    generation: int
    keep_status_as: str
    prefix: str
    request_id: str
    require: LoadAssertion
    root: str
    root_must_exist: bool
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., root: _Optional[str] = ..., prefix: _Optional[str] = ..., create_save_counter: bool = ..., require: _Optional[_Union[LoadAssertion, str]] = ..., keep_status_as: _Optional[str] = ..., expect_partial: bool = ..., defer: bool = ..., root_must_exist: bool = ..., alias: _Optional[bytes] = ...) -> None: ...

class RestoreCheckpointResponse(_message.Message):
    __slots__ = ["created", "status"]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    created: bool
    status: LoadStatus
    def __init__(self, status: _Optional[_Union[LoadStatus, _Mapping]] = ..., created: bool = ...) -> None: ...

class SaveCheckpointRequest(_message.Message):
    __slots__ = ["drop_unsupported", "for_keras", "generation", "max_to_keep", "name_based", "numbered", "prefix", "request_id", "root", "session", "ttl_seconds"]
    DROP_UNSUPPORTED_FIELD_NUMBER: _ClassVar[int]
    FOR_KERAS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    MAX_TO_KEEP_FIELD_NUMBER: _ClassVar[int]
    NAME_BASED_FIELD_NUMBER: _ClassVar[int]
    NUMBERED_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TTL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    drop_unsupported: bool
    for_keras: int
    generation: int
    max_to_keep: int
    name_based: bool
    numbered: bool
    prefix: str
    request_id: str
    root: str
    session: str
    ttl_seconds: int
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., root: _Optional[str] = ..., prefix: _Optional[str] = ..., numbered: bool = ..., max_to_keep: _Optional[int] = ..., name_based: bool = ..., ttl_seconds: _Optional[int] = ..., for_keras: _Optional[int] = ..., drop_unsupported: bool = ...) -> None: ...

class SaveCheckpointResponse(_message.Message):
    __slots__ = ["bytes", "deleted_files", "dropped_prefixes", "prefix", "save_counter", "variable_count", "written_files"]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    DELETED_FILES_FIELD_NUMBER: _ClassVar[int]
    DROPPED_PREFIXES_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    SAVE_COUNTER_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_FILES_FIELD_NUMBER: _ClassVar[int]
    bytes: int
    deleted_files: _containers.RepeatedScalarFieldContainer[str]
    dropped_prefixes: _containers.RepeatedScalarFieldContainer[str]
    prefix: str
    save_counter: int
    variable_count: int
    written_files: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, prefix: _Optional[str] = ..., written_files: _Optional[_Iterable[str]] = ..., deleted_files: _Optional[_Iterable[str]] = ..., dropped_prefixes: _Optional[_Iterable[str]] = ..., save_counter: _Optional[int] = ..., variable_count: _Optional[int] = ..., bytes: _Optional[int] = ...) -> None: ...

class SavedObject(_message.Message):
    __slots__ = ["attributes"]
    class Attribute(_message.Message):
        __slots__ = ["full_name", "key", "name"]
        FULL_NAME_FIELD_NUMBER: _ClassVar[int]
        KEY_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        full_name: str
        key: str
        name: str
        def __init__(self, name: _Optional[str] = ..., full_name: _Optional[str] = ..., key: _Optional[str] = ...) -> None: ...
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    attributes: _containers.RepeatedCompositeFieldContainer[SavedObject.Attribute]
    def __init__(self, attributes: _Optional[_Iterable[_Union[SavedObject.Attribute, _Mapping]]] = ...) -> None: ...

class LoadKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class LoadAssertion(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
