from google.protobuf import duration_pb2 as _duration_pb2
from tensord.v1 import tensor_pb2 as _tensor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClearSessionRequest(_message.Message):
    __slots__ = ["generation", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class ClearSessionResponse(_message.Message):
    __slots__ = ["generation"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    def __init__(self, generation: _Optional[int] = ...) -> None: ...

class CreateSessionRequest(_message.Message):
    __slots__ = ["ephemeral", "idle_timeout", "request_id", "session"]
    EPHEMERAL_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    ephemeral: bool
    idle_timeout: _duration_pb2.Duration
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., ephemeral: bool = ..., idle_timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., request_id: _Optional[str] = ...) -> None: ...

class CreateSessionResponse(_message.Message):
    __slots__ = ["generation", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class DeleteSessionRequest(_message.Message):
    __slots__ = ["generation", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeleteSessionResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class DescribeSessionRequest(_message.Message):
    __slots__ = ["generation", "page_size", "page_token", "session", "with_memory"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    WITH_MEMORY_FIELD_NUMBER: _ClassVar[int]
    generation: int
    page_size: int
    page_token: str
    session: str
    with_memory: bool
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., with_memory: bool = ...) -> None: ...

class DescribeSessionResponse(_message.Message):
    __slots__ = ["epsilon", "floatx", "functions", "image_data_format", "memory_bytes", "next_page_token", "objects", "session", "tensors"]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    FLOATX_FIELD_NUMBER: _ClassVar[int]
    FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    IMAGE_DATA_FORMAT_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TENSORS_FIELD_NUMBER: _ClassVar[int]
    epsilon: float
    floatx: str
    functions: _containers.RepeatedScalarFieldContainer[str]
    image_data_format: str
    memory_bytes: int
    next_page_token: str
    objects: _containers.RepeatedScalarFieldContainer[str]
    session: SessionInfo
    tensors: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    def __init__(self, session: _Optional[_Union[SessionInfo, _Mapping]] = ..., floatx: _Optional[str] = ..., epsilon: _Optional[float] = ..., image_data_format: _Optional[str] = ..., tensors: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., functions: _Optional[_Iterable[str]] = ..., objects: _Optional[_Iterable[str]] = ..., memory_bytes: _Optional[int] = ...) -> None: ...

class GetConfigRequest(_message.Message):
    __slots__ = ["generation", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class GetConfigResponse(_message.Message):
    __slots__ = ["backend", "epsilon", "floatx", "image_data_format"]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    FLOATX_FIELD_NUMBER: _ClassVar[int]
    IMAGE_DATA_FORMAT_FIELD_NUMBER: _ClassVar[int]
    backend: str
    epsilon: float
    floatx: str
    image_data_format: str
    def __init__(self, floatx: _Optional[str] = ..., epsilon: _Optional[float] = ..., image_data_format: _Optional[str] = ..., backend: _Optional[str] = ...) -> None: ...

class GetUidRequest(_message.Message):
    __slots__ = ["generation", "prefix", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    prefix: str
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., prefix: _Optional[str] = ...) -> None: ...

class GetUidResponse(_message.Message):
    __slots__ = ["uid"]
    UID_FIELD_NUMBER: _ClassVar[int]
    uid: int
    def __init__(self, uid: _Optional[int] = ...) -> None: ...

class ListSessionsRequest(_message.Message):
    __slots__ = ["page_size", "page_token"]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListSessionsResponse(_message.Message):
    __slots__ = ["next_page_token", "sessions"]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    next_page_token: str
    sessions: _containers.RepeatedCompositeFieldContainer[SessionInfo]
    def __init__(self, sessions: _Optional[_Iterable[_Union[SessionInfo, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ResetUidsRequest(_message.Message):
    __slots__ = ["generation", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class ResetUidsResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class SessionInfo(_message.Message):
    __slots__ = ["ephemeral", "file_bytes", "file_count", "generation", "idle_timeout", "name", "name_count", "variable_bytes", "variable_count"]
    EPHEMERAL_FIELD_NUMBER: _ClassVar[int]
    FILE_BYTES_FIELD_NUMBER: _ClassVar[int]
    FILE_COUNT_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    IDLE_TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    NAME_COUNT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_BYTES_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    ephemeral: bool
    file_bytes: int
    file_count: int
    generation: int
    idle_timeout: _duration_pb2.Duration
    name: str
    name_count: int
    variable_bytes: int
    variable_count: int
    def __init__(self, name: _Optional[str] = ..., generation: _Optional[int] = ..., ephemeral: bool = ..., idle_timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., name_count: _Optional[int] = ..., variable_count: _Optional[int] = ..., variable_bytes: _Optional[int] = ..., file_count: _Optional[int] = ..., file_bytes: _Optional[int] = ...) -> None: ...

class UpdateConfigRequest(_message.Message):
    __slots__ = ["epsilon", "floatx", "generation", "image_data_format", "request_id", "session"]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    FLOATX_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    IMAGE_DATA_FORMAT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    epsilon: float
    floatx: str
    generation: int
    image_data_format: str
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., floatx: _Optional[str] = ..., epsilon: _Optional[float] = ..., image_data_format: _Optional[str] = ...) -> None: ...

class UpdateConfigResponse(_message.Message):
    __slots__ = ["backend", "epsilon", "floatx", "image_data_format"]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    FLOATX_FIELD_NUMBER: _ClassVar[int]
    IMAGE_DATA_FORMAT_FIELD_NUMBER: _ClassVar[int]
    backend: str
    epsilon: float
    floatx: str
    image_data_format: str
    def __init__(self, floatx: _Optional[str] = ..., epsilon: _Optional[float] = ..., image_data_format: _Optional[str] = ..., backend: _Optional[str] = ...) -> None: ...
