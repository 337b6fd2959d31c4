from tensord.v1 import tensor_pb2 as _tensor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Argument(_message.Message):
    __slots__ = ["bool_value", "ellipsis", "expression", "float_value", "int_value", "list", "node", "parameter", "slice", "stand_in", "string_value", "subgraph", "tensor", "tuple", "uint_value"]
    BOOL_VALUE_FIELD_NUMBER: _ClassVar[int]
    ELLIPSIS_FIELD_NUMBER: _ClassVar[int]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    FLOAT_VALUE_FIELD_NUMBER: _ClassVar[int]
    INT_VALUE_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_FIELD_NUMBER: _ClassVar[int]
    SLICE_FIELD_NUMBER: _ClassVar[int]
    STAND_IN_FIELD_NUMBER: _ClassVar[int]
    STRING_VALUE_FIELD_NUMBER: _ClassVar[int]
    SUBGRAPH_FIELD_NUMBER: _ClassVar[int]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    TUPLE_FIELD_NUMBER: _ClassVar[int]
    UINT_VALUE_FIELD_NUMBER: _ClassVar[int]
    bool_value: bool
    ellipsis: Ellipsis
    expression: str
    float_value: float
    int_value: int
    list: ArgumentList
    node: int
    parameter: SubgraphParameter
    slice: Slice
    stand_in: _tensor_pb2.TensorInfo
    string_value: str
    subgraph: Subgraph
    tensor: _tensor_pb2.Tensor
    tuple: ArgumentList
    uint_value: int
    def __init__(self, node: _Optional[int] = ..., expression: _Optional[str] = ..., tensor: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., bool_value: bool = ..., int_value: _Optional[int] = ..., uint_value: _Optional[int] = ..., float_value: _Optional[float] = ..., string_value: _Optional[str] = ..., list: _Optional[_Union[ArgumentList, _Mapping]] = ..., tuple: _Optional[_Union[ArgumentList, _Mapping]] = ..., slice: _Optional[_Union[Slice, _Mapping]] = ..., ellipsis: _Optional[_Union[Ellipsis, _Mapping]] = ..., subgraph: _Optional[_Union[Subgraph, _Mapping]] = ..., parameter: _Optional[_Union[SubgraphParameter, _Mapping]] = ..., stand_in: _Optional[_Union[_tensor_pb2.TensorInfo, _Mapping]] = ...) -> None: ...

class ArgumentList(_message.Message):
    __slots__ = ["items"]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Argument]
    def __init__(self, items: _Optional[_Iterable[_Union[Argument, _Mapping]]] = ...) -> None: ...

class Ellipsis(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class Node(_message.Message):
    __slots__ = ["args", "kwargs", "name", "op", "subgraph"]
    class KwargsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Argument
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Argument, _Mapping]] = ...) -> None: ...
    ARGS_FIELD_NUMBER: _ClassVar[int]
    KWARGS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    SUBGRAPH_FIELD_NUMBER: _ClassVar[int]
    args: _containers.RepeatedCompositeFieldContainer[Argument]
    kwargs: _containers.MessageMap[str, Argument]
    name: str
    op: str
    subgraph: int
    def __init__(self, name: _Optional[str] = ..., op: _Optional[str] = ..., args: _Optional[_Iterable[_Union[Argument, _Mapping]]] = ..., kwargs: _Optional[_Mapping[str, Argument]] = ..., subgraph: _Optional[int] = ...) -> None: ...

class Slice(_message.Message):
    __slots__ = ["start", "step", "stop"]
    START_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    start: Argument
    step: Argument
    stop: Argument
    def __init__(self, start: _Optional[_Union[Argument, _Mapping]] = ..., stop: _Optional[_Union[Argument, _Mapping]] = ..., step: _Optional[_Union[Argument, _Mapping]] = ...) -> None: ...

class Subgraph(_message.Message):
    __slots__ = ["id", "parameter_count", "result"]
    ID_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_COUNT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    id: int
    parameter_count: int
    result: Argument
    def __init__(self, id: _Optional[int] = ..., parameter_count: _Optional[int] = ..., result: _Optional[_Union[Argument, _Mapping]] = ...) -> None: ...

class SubgraphParameter(_message.Message):
    __slots__ = ["position", "subgraph"]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    SUBGRAPH_FIELD_NUMBER: _ClassVar[int]
    position: int
    subgraph: int
    def __init__(self, subgraph: _Optional[int] = ..., position: _Optional[int] = ...) -> None: ...
