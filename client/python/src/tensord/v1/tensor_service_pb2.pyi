from tensord.v1 import node_pb2 as _node_pb2
from tensord.v1 import tensor_pb2 as _tensor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AssignRequest(_message.Message):
    __slots__ = ["expression", "generation", "name", "nodes", "request_id", "session", "value"]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    expression: str
    generation: int
    name: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    request_id: str
    session: str
    value: _tensor_pb2.Tensor
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., expression: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ...) -> None: ...

class AssignResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class CallRequest(_message.Message):
    __slots__ = ["args", "function", "generation", "keep", "kwargs", "max_response_bytes", "raw", "request_id", "session"]
    class KwargsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _tensor_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...
    ARGS_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    KWARGS_FIELD_NUMBER: _ClassVar[int]
    MAX_RESPONSE_BYTES_FIELD_NUMBER: _ClassVar[int]
    RAW_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    args: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.Tensor]
    function: str
    generation: int
    keep: Keep
    kwargs: _containers.MessageMap[str, _tensor_pb2.Tensor]
    max_response_bytes: int
    raw: bool
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., function: _Optional[str] = ..., args: _Optional[_Iterable[_Union[_tensor_pb2.Tensor, _Mapping]]] = ..., kwargs: _Optional[_Mapping[str, _tensor_pb2.Tensor]] = ..., raw: bool = ..., max_response_bytes: _Optional[int] = ..., keep: _Optional[_Union[Keep, _Mapping]] = ...) -> None: ...

class CallResponse(_message.Message):
    __slots__ = ["values"]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.Tensor]
    def __init__(self, values: _Optional[_Iterable[_Union[_tensor_pb2.Tensor, _Mapping]]] = ...) -> None: ...

class CallStreamRequest(_message.Message):
    __slots__ = ["call"]
    CALL_FIELD_NUMBER: _ClassVar[int]
    call: CallRequest
    def __init__(self, call: _Optional[_Union[CallRequest, _Mapping]] = ...) -> None: ...

class CallStreamResponse(_message.Message):
    __slots__ = ["result"]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: CallResponse
    def __init__(self, result: _Optional[_Union[CallResponse, _Mapping]] = ...) -> None: ...

class CastRequest(_message.Message):
    __slots__ = ["dtype", "generation", "name", "nodes", "request_id", "session", "x"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    dtype: str
    generation: int
    name: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    request_id: str
    session: str
    x: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., x: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ..., dtype: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class CastResponse(_message.Message):
    __slots__ = ["tensor"]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    tensor: _tensor_pb2.TensorInfo
    def __init__(self, tensor: _Optional[_Union[_tensor_pb2.TensorInfo, _Mapping]] = ...) -> None: ...

class CastToFloatxRequest(_message.Message):
    __slots__ = ["generation", "raw", "session", "value"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    RAW_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    generation: int
    raw: bool
    session: str
    value: _tensor_pb2.Tensor
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., raw: bool = ...) -> None: ...

class CastToFloatxResponse(_message.Message):
    __slots__ = ["value"]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    value: _tensor_pb2.Tensor
    def __init__(self, value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class CountParamsRequest(_message.Message):
    __slots__ = ["generation", "nodes", "session", "x"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    generation: int
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    session: str
    x: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., x: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ...) -> None: ...

class CountParamsResponse(_message.Message):
    __slots__ = ["count"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: int
    def __init__(self, count: _Optional[int] = ...) -> None: ...

class CreateFunctionRequest(_message.Message):
    __slots__ = ["generation", "inputs", "name", "nodes", "outputs", "request_id", "session", "updates"]
    class UpdatesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    generation: int
    inputs: _containers.RepeatedScalarFieldContainer[str]
    name: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    outputs: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    session: str
    updates: _containers.ScalarMap[str, str]
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., inputs: _Optional[_Iterable[str]] = ..., outputs: _Optional[_Iterable[str]] = ..., updates: _Optional[_Mapping[str, str]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ...) -> None: ...

class CreateFunctionResponse(_message.Message):
    __slots__ = ["function"]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    function: FunctionInfo
    def __init__(self, function: _Optional[_Union[FunctionInfo, _Mapping]] = ...) -> None: ...

class CreatePlaceholderRequest(_message.Message):
    __slots__ = ["dtype", "generation", "name", "record_history", "request_id", "session", "shape", "sparse"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RECORD_HISTORY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FIELD_NUMBER: _ClassVar[int]
    dtype: str
    generation: int
    name: str
    record_history: bool
    request_id: str
    session: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    sparse: bool
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., dtype: _Optional[str] = ..., sparse: bool = ..., record_history: bool = ...) -> None: ...

class CreatePlaceholderResponse(_message.Message):
    __slots__ = ["tensor"]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    tensor: _tensor_pb2.TensorInfo
    def __init__(self, tensor: _Optional[_Union[_tensor_pb2.TensorInfo, _Mapping]] = ...) -> None: ...

class CreateVariableRequest(_message.Message):
    __slots__ = ["dtype", "expression", "generation", "name", "nodes", "request_id", "session", "trainable", "value"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    dtype: str
    expression: str
    generation: int
    name: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    request_id: str
    session: str
    trainable: bool
    value: _tensor_pb2.Tensor
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., expression: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ..., dtype: _Optional[str] = ..., trainable: bool = ...) -> None: ...

class CreateVariableResponse(_message.Message):
    __slots__ = ["tensor"]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    tensor: _tensor_pb2.TensorInfo
    def __init__(self, tensor: _Optional[_Union[_tensor_pb2.TensorInfo, _Mapping]] = ...) -> None: ...

class DefineRequest(_message.Message):
    __slots__ = ["expression", "generation", "name", "nodes", "request_id", "session"]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    expression: str
    generation: int
    name: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., expression: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ...) -> None: ...

class DefineResponse(_message.Message):
    __slots__ = ["tensors"]
    TENSORS_FIELD_NUMBER: _ClassVar[int]
    tensors: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    def __init__(self, tensors: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ...) -> None: ...

class DescribeFunctionRequest(_message.Message):
    __slots__ = ["generation", "name", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    name: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., name: _Optional[str] = ...) -> None: ...

class DescribeFunctionResponse(_message.Message):
    __slots__ = ["function"]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    function: FunctionInfo
    def __init__(self, function: _Optional[_Union[FunctionInfo, _Mapping]] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ["generation", "nodes", "session", "x"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    generation: int
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    session: str
    x: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., x: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ["tensors"]
    TENSORS_FIELD_NUMBER: _ClassVar[int]
    tensors: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    def __init__(self, tensors: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ...) -> None: ...

class DownloadRequest(_message.Message):
    __slots__ = ["feeds", "generation", "nodes", "outputs", "session"]
    class FeedsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _tensor_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    feeds: _containers.MessageMap[str, _tensor_pb2.Tensor]
    generation: int
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    outputs: _containers.RepeatedScalarFieldContainer[str]
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., outputs: _Optional[_Iterable[str]] = ..., feeds: _Optional[_Mapping[str, _tensor_pb2.Tensor]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ...) -> None: ...

class DownloadResponse(_message.Message):
    __slots__ = ["data", "header"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    header: _tensor_pb2.TensorHeader
    def __init__(self, header: _Optional[_Union[_tensor_pb2.TensorHeader, _Mapping]] = ..., data: _Optional[bytes] = ...) -> None: ...

class EvalRequest(_message.Message):
    __slots__ = ["feeds", "generation", "keep", "max_response_bytes", "nodes", "outputs", "raw", "request_id", "session", "updates"]
    class FeedsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _tensor_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...
    class UpdatesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    MAX_RESPONSE_BYTES_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    RAW_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    feeds: _containers.MessageMap[str, _tensor_pb2.Tensor]
    generation: int
    keep: Keep
    max_response_bytes: int
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    outputs: _containers.RepeatedScalarFieldContainer[str]
    raw: bool
    request_id: str
    session: str
    updates: _containers.ScalarMap[str, str]
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., outputs: _Optional[_Iterable[str]] = ..., feeds: _Optional[_Mapping[str, _tensor_pb2.Tensor]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ..., updates: _Optional[_Mapping[str, str]] = ..., raw: bool = ..., max_response_bytes: _Optional[int] = ..., keep: _Optional[_Union[Keep, _Mapping]] = ...) -> None: ...

class EvalResponse(_message.Message):
    __slots__ = ["values"]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.Tensor]
    def __init__(self, values: _Optional[_Iterable[_Union[_tensor_pb2.Tensor, _Mapping]]] = ...) -> None: ...

class ExplainRequest(_message.Message):
    __slots__ = ["feeds", "function", "generation", "nodes", "outputs", "session", "updates"]
    class FeedsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _tensor_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...
    class UpdatesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    feeds: _containers.MessageMap[str, _tensor_pb2.Tensor]
    function: str
    generation: int
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    outputs: _containers.RepeatedScalarFieldContainer[str]
    session: str
    updates: _containers.ScalarMap[str, str]
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., outputs: _Optional[_Iterable[str]] = ..., feeds: _Optional[_Mapping[str, _tensor_pb2.Tensor]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ..., updates: _Optional[_Mapping[str, str]] = ..., function: _Optional[str] = ...) -> None: ...

class ExplainResponse(_message.Message):
    __slots__ = ["graphviz", "steps", "text", "truncated"]
    GRAPHVIZ_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    graphviz: str
    steps: _containers.RepeatedCompositeFieldContainer[PlanStep]
    text: str
    truncated: bool
    def __init__(self, text: _Optional[str] = ..., graphviz: _Optional[str] = ..., steps: _Optional[_Iterable[_Union[PlanStep, _Mapping]]] = ..., truncated: bool = ...) -> None: ...

class FunctionInfo(_message.Message):
    __slots__ = ["generation", "inputs", "name", "outputs", "updates"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    generation: int
    inputs: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    name: str
    outputs: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    updates: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ..., updates: _Optional[_Iterable[str]] = ..., generation: _Optional[int] = ...) -> None: ...

class HoldRequest(_message.Message):
    __slots__ = ["data", "names", "session", "tensor", "upkeep"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    UPKEEP_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    names: _containers.RepeatedScalarFieldContainer[str]
    session: str
    tensor: _tensor_pb2.TensorHeader
    upkeep: Upkeep
    def __init__(self, session: _Optional[str] = ..., tensor: _Optional[_Union[_tensor_pb2.TensorHeader, _Mapping]] = ..., data: _Optional[bytes] = ..., names: _Optional[_Iterable[str]] = ..., upkeep: _Optional[_Union[Upkeep, _Mapping]] = ...) -> None: ...

class HoldResponse(_message.Message):
    __slots__ = ["handle", "holder"]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    handle: str
    holder: str
    def __init__(self, handle: _Optional[str] = ..., holder: _Optional[str] = ...) -> None: ...

class IsSparseRequest(_message.Message):
    __slots__ = ["generation", "nodes", "session", "x"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    generation: int
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    session: str
    x: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., x: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ...) -> None: ...

class IsSparseResponse(_message.Message):
    __slots__ = ["sparse"]
    SPARSE_FIELD_NUMBER: _ClassVar[int]
    sparse: bool
    def __init__(self, sparse: bool = ...) -> None: ...

class Keep(_message.Message):
    __slots__ = ["group", "holder", "inline_bytes", "release"]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    INLINE_BYTES_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    group: str
    holder: str
    inline_bytes: int
    release: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, holder: _Optional[str] = ..., inline_bytes: _Optional[int] = ..., release: _Optional[_Iterable[str]] = ..., group: _Optional[str] = ...) -> None: ...

class ListOpsRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListOpsResponse(_message.Message):
    __slots__ = ["ops"]
    OPS_FIELD_NUMBER: _ClassVar[int]
    ops: _containers.RepeatedCompositeFieldContainer[OpInfo]
    def __init__(self, ops: _Optional[_Iterable[_Union[OpInfo, _Mapping]]] = ...) -> None: ...

class OpInfo(_message.Message):
    __slots__ = ["family", "name", "signature", "summary"]
    FAMILY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    family: str
    name: str
    signature: str
    summary: str
    def __init__(self, name: _Optional[str] = ..., signature: _Optional[str] = ..., summary: _Optional[str] = ..., family: _Optional[str] = ...) -> None: ...

class PlanStep(_message.Message):
    __slots__ = ["bytes_read", "bytes_written", "seconds", "work"]
    BYTES_READ_FIELD_NUMBER: _ClassVar[int]
    BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    bytes_read: int
    bytes_written: int
    seconds: float
    work: str
    def __init__(self, work: _Optional[str] = ..., seconds: _Optional[float] = ..., bytes_read: _Optional[int] = ..., bytes_written: _Optional[int] = ...) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ["generation", "names", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    names: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., names: _Optional[_Iterable[str]] = ...) -> None: ...

class ReleaseResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ToDenseRequest(_message.Message):
    __slots__ = ["generation", "name", "nodes", "request_id", "session", "x"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    generation: int
    name: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    request_id: str
    session: str
    x: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., x: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ..., name: _Optional[str] = ...) -> None: ...

class ToDenseResponse(_message.Message):
    __slots__ = ["tensor"]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    tensor: _tensor_pb2.TensorInfo
    def __init__(self, tensor: _Optional[_Union[_tensor_pb2.TensorInfo, _Mapping]] = ...) -> None: ...

class Upkeep(_message.Message):
    __slots__ = ["release"]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    release: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, release: _Optional[_Iterable[str]] = ...) -> None: ...

class UploadHeader(_message.Message):
    __slots__ = ["assign", "generation", "name", "request_id", "session", "tensor", "trainable"]
    ASSIGN_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    assign: bool
    generation: int
    name: str
    request_id: str
    session: str
    tensor: _tensor_pb2.TensorHeader
    trainable: bool
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., assign: bool = ..., trainable: bool = ..., tensor: _Optional[_Union[_tensor_pb2.TensorHeader, _Mapping]] = ...) -> None: ...

class UploadRequest(_message.Message):
    __slots__ = ["data", "finish", "header"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    finish: bool
    header: UploadHeader
    def __init__(self, header: _Optional[_Union[UploadHeader, _Mapping]] = ..., data: _Optional[bytes] = ..., finish: bool = ...) -> None: ...

class UploadResponse(_message.Message):
    __slots__ = ["tensor"]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    tensor: _tensor_pb2.TensorInfo
    def __init__(self, tensor: _Optional[_Union[_tensor_pb2.TensorInfo, _Mapping]] = ...) -> None: ...
