from tensord.v1 import node_pb2 as _node_pb2
from tensord.v1 import tensor_pb2 as _tensor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
MODEL_FORMAT_KERAS: ModelFormat
MODEL_FORMAT_TENSORD: ModelFormat
MODEL_FORMAT_UNSPECIFIED: ModelFormat

class CompileModelRequest(_message.Message):
    __slots__ = ["generation", "loss_weights", "losses", "metrics", "model", "optimizer", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    LOSSES_FIELD_NUMBER: _ClassVar[int]
    LOSS_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    loss_weights: _containers.RepeatedScalarFieldContainer[float]
    losses: _containers.RepeatedCompositeFieldContainer[KerasObject]
    metrics: _containers.RepeatedCompositeFieldContainer[KerasObject]
    model: str
    optimizer: KerasObject
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., model: _Optional[str] = ..., optimizer: _Optional[_Union[KerasObject, _Mapping]] = ..., losses: _Optional[_Iterable[_Union[KerasObject, _Mapping]]] = ..., loss_weights: _Optional[_Iterable[float]] = ..., metrics: _Optional[_Iterable[_Union[KerasObject, _Mapping]]] = ...) -> None: ...

class CompileModelResponse(_message.Message):
    __slots__ = ["model"]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: LayerInfo
    def __init__(self, model: _Optional[_Union[LayerInfo, _Mapping]] = ...) -> None: ...

class CreateLayerRequest(_message.Message):
    __slots__ = ["class_name", "config", "generation", "name", "request_id", "session"]
    CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    class_name: str
    config: str
    generation: int
    name: str
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., class_name: _Optional[str] = ..., config: _Optional[str] = ...) -> None: ...

class CreateLayerResponse(_message.Message):
    __slots__ = ["layer"]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    layer: LayerInfo
    def __init__(self, layer: _Optional[_Union[LayerInfo, _Mapping]] = ...) -> None: ...

class CreateModelRequest(_message.Message):
    __slots__ = ["generation", "inputs", "layers", "name", "nodes", "outputs", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    inputs: _containers.RepeatedScalarFieldContainer[str]
    layers: _containers.RepeatedScalarFieldContainer[str]
    name: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    outputs: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., inputs: _Optional[_Iterable[str]] = ..., outputs: _Optional[_Iterable[str]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ..., layers: _Optional[_Iterable[str]] = ...) -> None: ...

class CreateModelResponse(_message.Message):
    __slots__ = ["model"]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: LayerInfo
    def __init__(self, model: _Optional[_Union[LayerInfo, _Mapping]] = ...) -> None: ...

class CreateTracedModelRequest(_message.Message):
    __slots__ = ["class_name", "functions", "generation", "name", "request_id", "session", "state", "weights"]
    class Placement(_message.Message):
        __slots__ = ["path", "variable"]
        PATH_FIELD_NUMBER: _ClassVar[int]
        VARIABLE_FIELD_NUMBER: _ClassVar[int]
        path: str
        variable: str
        def __init__(self, path: _Optional[str] = ..., variable: _Optional[str] = ...) -> None: ...
    class Signature(_message.Message):
        __slots__ = ["function", "inputs", "name", "outputs"]
        FUNCTION_FIELD_NUMBER: _ClassVar[int]
        INPUTS_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        OUTPUTS_FIELD_NUMBER: _ClassVar[int]
        function: str
        inputs: _containers.RepeatedScalarFieldContainer[str]
        name: str
        outputs: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, name: _Optional[str] = ..., function: _Optional[str] = ..., inputs: _Optional[_Iterable[str]] = ..., outputs: _Optional[_Iterable[str]] = ...) -> None: ...
    CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    class_name: str
    functions: _containers.RepeatedCompositeFieldContainer[CreateTracedModelRequest.Signature]
    generation: int
    name: str
    request_id: str
    session: str
    state: _containers.RepeatedCompositeFieldContainer[CreateTracedModelRequest.Placement]
    weights: _containers.RepeatedCompositeFieldContainer[CreateTracedModelRequest.Placement]
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., class_name: _Optional[str] = ..., functions: _Optional[_Iterable[_Union[CreateTracedModelRequest.Signature, _Mapping]]] = ..., weights: _Optional[_Iterable[_Union[CreateTracedModelRequest.Placement, _Mapping]]] = ..., state: _Optional[_Iterable[_Union[CreateTracedModelRequest.Placement, _Mapping]]] = ...) -> None: ...

class CreateTracedModelResponse(_message.Message):
    __slots__ = ["model"]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: LayerInfo
    def __init__(self, model: _Optional[_Union[LayerInfo, _Mapping]] = ...) -> None: ...

class Dataset(_message.Message):
    __slots__ = ["sample_weight", "x", "y"]
    SAMPLE_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    sample_weight: _containers.RepeatedScalarFieldContainer[str]
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., sample_weight: _Optional[_Iterable[str]] = ...) -> None: ...

class DescribeLayerRequest(_message.Message):
    __slots__ = ["generation", "layer", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    layer: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., layer: _Optional[str] = ...) -> None: ...

class DescribeLayerResponse(_message.Message):
    __slots__ = ["config", "layer", "layers", "state", "state_paths", "summary", "weight_paths", "weights"]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    STATE_PATHS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_PATHS_FIELD_NUMBER: _ClassVar[int]
    config: str
    layer: LayerInfo
    layers: _containers.RepeatedCompositeFieldContainer[LayerInfo]
    state: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    state_paths: _containers.RepeatedScalarFieldContainer[str]
    summary: str
    weight_paths: _containers.RepeatedScalarFieldContainer[str]
    weights: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    def __init__(self, layer: _Optional[_Union[LayerInfo, _Mapping]] = ..., config: _Optional[str] = ..., layers: _Optional[_Iterable[_Union[LayerInfo, _Mapping]]] = ..., weights: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ..., summary: _Optional[str] = ..., weight_paths: _Optional[_Iterable[str]] = ..., state: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ..., state_paths: _Optional[_Iterable[str]] = ...) -> None: ...

class EvaluateModelRequest(_message.Message):
    __slots__ = ["batch_size", "data", "feeds", "generation", "model", "nodes", "request_id", "session"]
    class FeedsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _tensor_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    batch_size: int
    data: Dataset
    feeds: _containers.MessageMap[str, _tensor_pb2.Tensor]
    generation: int
    model: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., model: _Optional[str] = ..., data: _Optional[_Union[Dataset, _Mapping]] = ..., feeds: _Optional[_Mapping[str, _tensor_pb2.Tensor]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ..., batch_size: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class EvaluateModelResponse(_message.Message):
    __slots__ = ["logs"]
    class LogsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    LOGS_FIELD_NUMBER: _ClassVar[int]
    logs: _containers.ScalarMap[str, float]
    def __init__(self, logs: _Optional[_Mapping[str, float]] = ...) -> None: ...

class FitRequest(_message.Message):
    __slots__ = ["batch_size", "data", "epochs", "feeds", "generation", "initial_epoch", "model", "nodes", "request_id", "seed", "session", "shuffle", "validation_data"]
    class FeedsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _tensor_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    EPOCHS_FIELD_NUMBER: _ClassVar[int]
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    INITIAL_EPOCH_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SHUFFLE_FIELD_NUMBER: _ClassVar[int]
    VALIDATION_DATA_FIELD_NUMBER: _ClassVar[int]
    batch_size: int
    data: Dataset
    epochs: int
    feeds: _containers.MessageMap[str, _tensor_pb2.Tensor]
    generation: int
    initial_epoch: int
    model: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    request_id: str
    seed: int
    session: str
    shuffle: bool
    validation_data: Dataset
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., model: _Optional[str] = ..., data: _Optional[_Union[Dataset, _Mapping]] = ..., feeds: _Optional[_Mapping[str, _tensor_pb2.Tensor]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ..., epochs: _Optional[int] = ..., batch_size: _Optional[int] = ..., shuffle: bool = ..., seed: _Optional[int] = ..., validation_data: _Optional[_Union[Dataset, _Mapping]] = ..., initial_epoch: _Optional[int] = ...) -> None: ...

class FitResponse(_message.Message):
    __slots__ = ["committed", "epoch", "logs", "step", "steps"]
    class LogsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    COMMITTED_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    committed: bool
    epoch: int
    logs: _containers.ScalarMap[str, float]
    step: int
    steps: int
    def __init__(self, epoch: _Optional[int] = ..., step: _Optional[int] = ..., steps: _Optional[int] = ..., logs: _Optional[_Mapping[str, float]] = ..., committed: bool = ...) -> None: ...

class KerasObject(_message.Message):
    __slots__ = ["class_name", "config"]
    CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    class_name: str
    config: str
    def __init__(self, class_name: _Optional[str] = ..., config: _Optional[str] = ...) -> None: ...

class LayerInfo(_message.Message):
    __slots__ = ["class_name", "compiled", "expression", "functions", "generation", "inputs", "name", "outputs", "param_count", "precision", "trainable", "trainable_param_count"]
    CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    COMPILED_FIELD_NUMBER: _ClassVar[int]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PARAM_COUNT_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    TRAINABLE_PARAM_COUNT_FIELD_NUMBER: _ClassVar[int]
    class_name: str
    compiled: bool
    expression: str
    functions: _containers.RepeatedScalarFieldContainer[str]
    generation: int
    inputs: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    name: str
    outputs: _containers.RepeatedCompositeFieldContainer[_tensor_pb2.TensorInfo]
    param_count: int
    precision: str
    trainable: bool
    trainable_param_count: int
    def __init__(self, expression: _Optional[str] = ..., generation: _Optional[int] = ..., name: _Optional[str] = ..., class_name: _Optional[str] = ..., trainable: bool = ..., param_count: _Optional[int] = ..., trainable_param_count: _Optional[int] = ..., inputs: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[_tensor_pb2.TensorInfo, _Mapping]]] = ..., compiled: bool = ..., functions: _Optional[_Iterable[str]] = ..., precision: _Optional[str] = ...) -> None: ...

class LoadModelHeader(_message.Message):
    __slots__ = ["generation", "name", "precision", "replace", "request_id", "session", "skip_compile"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SKIP_COMPILE_FIELD_NUMBER: _ClassVar[int]
    generation: int
    name: str
    precision: str
    replace: bool
    request_id: str
    session: str
    skip_compile: bool
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., name: _Optional[str] = ..., replace: bool = ..., skip_compile: bool = ..., precision: _Optional[str] = ...) -> None: ...

class LoadModelRequest(_message.Message):
    __slots__ = ["data", "finish", "header"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    finish: bool
    header: LoadModelHeader
    def __init__(self, header: _Optional[_Union[LoadModelHeader, _Mapping]] = ..., data: _Optional[bytes] = ..., finish: bool = ...) -> None: ...

class LoadModelResponse(_message.Message):
    __slots__ = ["model", "warnings"]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    model: LayerInfo
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, model: _Optional[_Union[LayerInfo, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class LoadWeightsHeader(_message.Message):
    __slots__ = ["generation", "model", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    model: str
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., model: _Optional[str] = ...) -> None: ...

class LoadWeightsRequest(_message.Message):
    __slots__ = ["data", "finish", "header"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    finish: bool
    header: LoadWeightsHeader
    def __init__(self, header: _Optional[_Union[LoadWeightsHeader, _Mapping]] = ..., data: _Optional[bytes] = ..., finish: bool = ...) -> None: ...

class LoadWeightsResponse(_message.Message):
    __slots__ = ["warnings"]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ResetStatesRequest(_message.Message):
    __slots__ = ["generation", "layer", "request_id", "session"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    layer: str
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., layer: _Optional[str] = ...) -> None: ...

class ResetStatesResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class SaveModelRequest(_message.Message):
    __slots__ = ["format", "generation", "model", "session", "skip_compile"]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SKIP_COMPILE_FIELD_NUMBER: _ClassVar[int]
    format: ModelFormat
    generation: int
    model: str
    session: str
    skip_compile: bool
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., model: _Optional[str] = ..., skip_compile: bool = ..., format: _Optional[_Union[ModelFormat, str]] = ...) -> None: ...

class SaveModelResponse(_message.Message):
    __slots__ = ["data"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class SetTrainableRequest(_message.Message):
    __slots__ = ["generation", "layer", "request_id", "session", "trainable"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    generation: int
    layer: str
    request_id: str
    session: str
    trainable: bool
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., layer: _Optional[str] = ..., trainable: bool = ...) -> None: ...

class SetTrainableResponse(_message.Message):
    __slots__ = ["layer"]
    LAYER_FIELD_NUMBER: _ClassVar[int]
    layer: LayerInfo
    def __init__(self, layer: _Optional[_Union[LayerInfo, _Mapping]] = ...) -> None: ...

class TrainOnBatchRequest(_message.Message):
    __slots__ = ["data", "feeds", "generation", "model", "nodes", "request_id", "session"]
    class FeedsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _tensor_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...
    DATA_FIELD_NUMBER: _ClassVar[int]
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    data: Dataset
    feeds: _containers.MessageMap[str, _tensor_pb2.Tensor]
    generation: int
    model: str
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.Node]
    request_id: str
    session: str
    def __init__(self, session: _Optional[str] = ..., generation: _Optional[int] = ..., request_id: _Optional[str] = ..., model: _Optional[str] = ..., data: _Optional[_Union[Dataset, _Mapping]] = ..., feeds: _Optional[_Mapping[str, _tensor_pb2.Tensor]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.Node, _Mapping]]] = ...) -> None: ...

class TrainOnBatchResponse(_message.Message):
    __slots__ = ["logs"]
    class LogsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    LOGS_FIELD_NUMBER: _ClassVar[int]
    logs: _containers.ScalarMap[str, float]
    def __init__(self, logs: _Optional[_Mapping[str, float]] = ...) -> None: ...

class ModelFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
