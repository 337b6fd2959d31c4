from tensord.v1 import tensor_pb2 as _tensor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
OBJECT_KIND_CHECKPOINT: ObjectKind
OBJECT_KIND_DICT: ObjectKind
OBJECT_KIND_FROZEN_SAVER: ObjectKind
OBJECT_KIND_FUNCTION: ObjectKind
OBJECT_KIND_LAYER: ObjectKind
OBJECT_KIND_LIST: ObjectKind
OBJECT_KIND_LOAD_STATUS: ObjectKind
OBJECT_KIND_MODEL: ObjectKind
OBJECT_KIND_OPTIMIZER: ObjectKind
OBJECT_KIND_PLAIN: ObjectKind
OBJECT_KIND_TEMPLATE: ObjectKind
OBJECT_KIND_UNSPECIFIED: ObjectKind
OBJECT_KIND_VARIABLE: ObjectKind

class AddSlotRequest(_message.Message):
    __slots__ = ["generation", "initial", "keep_as", "name", "optimizer", "request_id", "session", "variable"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    INITIAL_FIELD_NUMBER: _ClassVar[int]
    KEEP_AS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    generation: int
    initial: InitialValue
    keep_as: str
    name: str
    optimizer: str
    request_id: str
    session: str
    variable: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., optimizer: _Optional[str] = ..., variable: _Optional[str] = ..., name: _Optional[str] = ..., initial: _Optional[_Union[InitialValue, _Mapping]] = ..., keep_as: _Optional[str] = ...) -> None: ...

class AddSlotResponse(_message.Message):
    __slots__ = ["restored", "variable"]
    RESTORED_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    restored: bool
    variable: ObjectInfo
    def __init__(self, variable: _Optional[_Union[ObjectInfo, _Mapping]] = ..., restored: bool = ...) -> None: ...

class AddVariableRequest(_message.Message):
    __slots__ = ["dtype", "generation", "initial", "keep_as", "name", "parent", "request_id", "session", "shape", "templates", "trainable", "variable_name"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    INITIAL_FIELD_NUMBER: _ClassVar[int]
    KEEP_AS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    TEMPLATES_FIELD_NUMBER: _ClassVar[int]
    TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_NAME_FIELD_NUMBER: _ClassVar[int]
    dtype: str
    generation: int
    initial: InitialValue
    keep_as: str
    name: str
    parent: str
    request_id: str
    session: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    templates: _containers.RepeatedScalarFieldContainer[str]
    trainable: bool
    variable_name: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., parent: _Optional[str] = ..., name: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., dtype: _Optional[str] = ..., initial: _Optional[_Union[InitialValue, _Mapping]] = ..., trainable: bool = ..., variable_name: _Optional[str] = ..., templates: _Optional[_Iterable[str]] = ..., keep_as: _Optional[str] = ...) -> None: ...

class AddVariableResponse(_message.Message):
    __slots__ = ["restored", "variable"]
    RESTORED_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    restored: bool
    variable: ObjectInfo
    def __init__(self, variable: _Optional[_Union[ObjectInfo, _Mapping]] = ..., restored: bool = ...) -> None: ...

class AttachRequest(_message.Message):
    __slots__ = ["child", "generation", "name", "parent", "replace", "request_id", "session"]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    child: str
    generation: int
    name: str
    parent: str
    replace: bool
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., parent: _Optional[str] = ..., name: _Optional[str] = ..., child: _Optional[str] = ..., replace: bool = ...) -> None: ...

class AttachResponse(_message.Message):
    __slots__ = ["name", "restored_count"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESTORED_COUNT_FIELD_NUMBER: _ClassVar[int]
    name: str
    restored_count: int
    def __init__(self, name: _Optional[str] = ..., restored_count: _Optional[int] = ...) -> None: ...

class CreateObjectRequest(_message.Message):
    __slots__ = ["children", "edge", "generation", "kind", "name", "parent", "request_id", "scope_name", "session"]
    class Edge(_message.Message):
        __slots__ = ["child", "name"]
        CHILD_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        child: str
        name: str
        def __init__(self, name: _Optional[str] = ..., child: _Optional[str] = ...) -> None: ...
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    EDGE_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_NAME_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    children: _containers.RepeatedCompositeFieldContainer[CreateObjectRequest.Edge]
    edge: str
    generation: int
    kind: ObjectKind
    name: str
    parent: str
    request_id: str
    scope_name: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., kind: _Optional[_Union[ObjectKind, str]] = ..., children: _Optional[_Iterable[_Union[CreateObjectRequest.Edge, _Mapping]]] = ..., scope_name: _Optional[str] = ..., parent: _Optional[str] = ..., edge: _Optional[str] = ...) -> None: ...

class CreateObjectResponse(_message.Message):
    __slots__ = ["object"]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    object: ObjectInfo
    def __init__(self, object: _Optional[_Union[ObjectInfo, _Mapping]] = ...) -> None: ...

class DescribeObjectRequest(_message.Message):
    __slots__ = ["generation", "object", "page_token", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    object: str
    page_token: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., object: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class DescribeObjectResponse(_message.Message):
    __slots__ = ["children", "next_page_token", "object"]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    children: _containers.RepeatedScalarFieldContainer[str]
    next_page_token: str
    object: ObjectInfo
    def __init__(self, object: _Optional[_Union[ObjectInfo, _Mapping]] = ..., children: _Optional[_Iterable[str]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DetachRequest(_message.Message):
    __slots__ = ["generation", "name", "parent", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    name: str
    parent: str
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., parent: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class DetachResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class GatherInitializersRequest(_message.Message):
    __slots__ = ["generation", "page_token", "root", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    page_token: str
    root: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., root: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class GatherInitializersResponse(_message.Message):
    __slots__ = ["next_page_token", "variables"]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    next_page_token: str
    variables: _containers.RepeatedCompositeFieldContainer[ObjectInfo]
    def __init__(self, variables: _Optional[_Iterable[_Union[ObjectInfo, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class InitialValue(_message.Message):
    __slots__ = ["expression", "initializer", "value"]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    INITIALIZER_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    expression: str
    initializer: str
    value: _tensor_pb2.Tensor
    def __init__(self, initializer: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., expression: _Optional[str] = ...) -> None: ...

class ListObjectsRequest(_message.Message):
    __slots__ = ["generation", "page_token", "root", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    page_token: str
    root: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., root: _Optional[str] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListObjectsResponse(_message.Message):
    __slots__ = ["edges", "next_page_token", "objects", "slots"]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    edges: _containers.RepeatedCompositeFieldContainer[ObjectEdge]
    next_page_token: str
    objects: _containers.RepeatedCompositeFieldContainer[ObjectInfo]
    slots: _containers.RepeatedCompositeFieldContainer[ObjectSlot]
    def __init__(self, objects: _Optional[_Iterable[_Union[ObjectInfo, _Mapping]]] = ..., edges: _Optional[_Iterable[_Union[ObjectEdge, _Mapping]]] = ..., slots: _Optional[_Iterable[_Union[ObjectSlot, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class NameObjectRequest(_message.Message):
    __slots__ = ["generation", "name", "object", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    name: str
    object: str
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., object: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class NameObjectResponse(_message.Message):
    __slots__ = ["object"]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    object: ObjectInfo
    def __init__(self, object: _Optional[_Union[ObjectInfo, _Mapping]] = ...) -> None: ...

class ObjectEdge(_message.Message):
    __slots__ = ["child", "name", "parent"]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    child: int
    name: str
    parent: int
    def __init__(self, parent: _Optional[int] = ..., name: _Optional[str] = ..., child: _Optional[int] = ...) -> None: ...

class ObjectInfo(_message.Message):
    __slots__ = ["expression", "generation", "initializer", "kind", "length", "scope_name", "variable"]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    INITIALIZER_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    SCOPE_NAME_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    expression: str
    generation: int
    initializer: str
    kind: ObjectKind
    length: int
    scope_name: str
    variable: _tensor_pb2.TensorInfo
    def __init__(self, expression: _Optional[str] = ..., kind: _Optional[_Union[ObjectKind, str]] = ..., generation: _Optional[int] = ..., scope_name: _Optional[str] = ..., length: _Optional[int] = ..., variable: _Optional[_Union[_tensor_pb2.TensorInfo, _Mapping]] = ..., initializer: _Optional[str] = ...) -> None: ...

class ObjectSlot(_message.Message):
    __slots__ = ["name", "optimizer", "slot", "variable"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    optimizer: int
    slot: int
    variable: int
    def __init__(self, optimizer: _Optional[int] = ..., variable: _Optional[int] = ..., name: _Optional[str] = ..., slot: _Optional[int] = ...) -> None: ...

class RunInitializersRequest(_message.Message):
    __slots__ = ["generation", "objects", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    objects: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., objects: _Optional[_Iterable[str]] = ...) -> None: ...

class RunInitializersResponse(_message.Message):
    __slots__ = ["initialized_count"]
    INITIALIZED_COUNT_FIELD_NUMBER: _ClassVar[int]
    initialized_count: int
    def __init__(self, initialized_count: _Optional[int] = ...) -> None: ...

class ObjectKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
