from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
TENSOR_KIND_PLACEHOLDER: TensorKind
TENSOR_KIND_SYMBOLIC: TensorKind
TENSOR_KIND_UNSPECIFIED: TensorKind
TENSOR_KIND_VARIABLE: TensorKind

class Tensor(_message.Message):
    __slots__ = ["data", "dtype", "handle", "indices", "int_values", "shape", "sparse", "string_values", "uint_values", "values", "variable"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    INDICES_FIELD_NUMBER: _ClassVar[int]
    INT_VALUES_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FIELD_NUMBER: _ClassVar[int]
    STRING_VALUES_FIELD_NUMBER: _ClassVar[int]
    UINT_VALUES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    dtype: str
    handle: str
    indices: _containers.RepeatedScalarFieldContainer[int]
    int_values: _containers.RepeatedScalarFieldContainer[int]
    shape: _containers.RepeatedScalarFieldContainer[int]
    sparse: bool
    string_values: _containers.RepeatedScalarFieldContainer[bytes]
    uint_values: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    variable: str
    def __init__(self, dtype: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., data: _Optional[bytes] = ..., values: _Optional[_Iterable[float]] = ..., int_values: _Optional[_Iterable[int]] = ..., uint_values: _Optional[_Iterable[int]] = ..., sparse: bool = ..., indices: _Optional[_Iterable[int]] = ..., variable: _Optional[str] = ..., handle: _Optional[str] = ..., string_values: _Optional[_Iterable[bytes]] = ...) -> None: ...

class TensorHeader(_message.Message):
    __slots__ = ["byte_count", "dtype", "shape", "sparse", "stored_count"]
    BYTE_COUNT_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FIELD_NUMBER: _ClassVar[int]
    STORED_COUNT_FIELD_NUMBER: _ClassVar[int]
    byte_count: int
    dtype: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    sparse: bool
    stored_count: int
    def __init__(self, dtype: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., sparse: bool = ..., stored_count: _Optional[int] = ..., byte_count: _Optional[int] = ...) -> None: ...

class TensorInfo(_message.Message):
    __slots__ = ["dtype", "generation", "kind", "name", "shape", "sparse", "trainable"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FIELD_NUMBER: _ClassVar[int]
    TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    dtype: str
    generation: int
    kind: TensorKind
    name: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    sparse: bool
    trainable: bool
    def __init__(self, name: _Optional[str] = ..., dtype: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., sparse: bool = ..., kind: _Optional[_Union[TensorKind, str]] = ..., trainable: bool = ..., generation: _Optional[int] = ...) -> None: ...

class TensorKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
