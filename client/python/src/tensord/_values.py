"""Values in this process, and their form on the wire."""

import functools
import math
import operator
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tensord import _strings, v1
from tensord._errors import InvalidArgumentError

DType: TypeAlias = str | np.dtype[Any] | type
Value: TypeAlias = Any
"""A NumPy array, a SciPy sparse array or a SparseArray; as input, also numbers, strings and lists of them."""

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = frozenset(["bool", *_INTEGERS, "float16", "bfloat16", "float32", "float64"])
_PYTHON_DTYPES: dict[object, str] = {int: "int32", float: "float32"}  # As in Keras, and unlike NumPy.


@dataclass(frozen=True, eq=False, init=False)
class SparseArray:
    """A sparse value of any rank: `values[i]` is at the coordinates `indices[i]`, and all else is zero."""

    indices: NDArray[np.int64]
    values: NDArray[Any]
    shape: tuple[int, ...]

    def __init__(self, indices: ArrayLike, values: ArrayLike, shape: Sequence[int]) -> None:
        coordinates, stored = np.asarray(indices), np.asarray(values)
        wanted = (stored.size, len(shape))
        if coordinates.size == 0 == math.prod(wanted):
            coordinates = np.zeros(wanted, np.int64)
        if stored.ndim != 1 or coordinates.shape != wanted or coordinates.dtype.kind not in "iu":
            raise InvalidArgumentError(
                f"a sparse array takes a vector of values and integer indices of shape {wanted}, "
                f"not values of shape {stored.shape} and {coordinates.dtype} indices of shape {coordinates.shape}"
            )
        vars(self).update(indices=coordinates.astype(np.int64, copy=False), values=stored, shape=tuple(shape))

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    def toarray(self) -> NDArray[Any]:
        """The dense form."""
        dense = np.zeros((1, *self.shape), self.dtype)  # The extra axis lets a scalar be indexed too.
        dense[(np.zeros(len(self.values), int), *self.indices.T)] = self.values
        return dense.reshape(self.shape)


@dataclass(frozen=True, eq=False)
class Payload:
    """A value whose elements are flat, contiguous and little-endian. Those of bfloat16 are its bits.

    For strings they are the bytes of the wire.
    """

    dtype: str
    shape: tuple[int, ...]
    elements: NDArray[Any]
    indices: NDArray[np.int64] | None = None

    @classmethod
    def allocate(cls, header: v1.TensorHeader) -> "Payload":
        """Room for what follows the header, which is to be written to the `buffers`."""
        shape = tuple(header.shape)
        count = header.stored_count if header.sparse else math.prod(shape)
        elements = np.empty(header.byte_count if header.dtype == "string" else count, _storage(header.dtype))
        indices = np.empty(header.stored_count * len(shape), "<i8") if header.sparse else None
        return cls(header.dtype, shape, elements, indices)

    @classmethod
    def read(cls, tensor: v1.Tensor) -> "Payload":
        elements = np.frombuffer(tensor.data, _storage(tensor.dtype)).copy()
        indices = np.fromiter(tensor.indices, "<i8") if tensor.sparse else None
        return cls(tensor.dtype, tuple(tensor.shape), elements, indices)

    @property
    def nbytes(self) -> int:
        return self.elements.nbytes + (0 if self.indices is None else self.indices.nbytes)

    def buffers(self) -> Iterator[NDArray[np.uint8]]:
        """The bytes, in the order of an upload or a download."""
        return (part.view(np.uint8) for part in (self.indices, self.elements) if part is not None)

    def header(self) -> v1.TensorHeader:
        sparse = self.indices is not None
        return v1.TensorHeader(
            dtype=self.dtype,
            shape=self.shape,
            sparse=sparse,
            stored_count=self.elements.size if sparse else 0,
            byte_count=self.nbytes if self.dtype == "string" else 0,
        )

    def write(self, tensor: v1.Tensor) -> None:
        tensor.dtype = self.dtype
        tensor.shape.extend(self.shape)
        tensor.data = self.elements.tobytes()
        if self.indices is not None:
            tensor.sparse = True
            tensor.indices.extend(self.indices.tolist())

    def copy(self) -> "Payload":
        indices = None if self.indices is None else self.indices.copy()
        return replace(self, elements=self.elements.copy(), indices=indices)

    def numbers(self) -> NDArray[Any]:
        """The elements, with bfloat16 widened to float32."""
        return (self.elements.astype(np.uint32) << 16).view(np.float32) if self.dtype == "bfloat16" else self.elements

    def converted(self, dtype: str) -> "Payload":
        """Floats round, but an integer or bool dtype has to hold every element."""
        if dtype == self.dtype:
            return self
        if "string" in (dtype, self.dtype):
            if self.elements.size or self.indices is not None:
                raise InvalidArgumentError(f"{dtype} is wanted, not {self.dtype}; convert the array with astype")
            return replace(self, dtype=dtype, elements=np.empty(0, _storage(dtype)))
        numbers = self.numbers()
        with np.errstate(over="ignore", invalid="ignore"):
            elements = _round_to_bfloat16(numbers) if dtype == "bfloat16" else numbers.astype(_storage(dtype))
            if "float" not in dtype:
                lost = (elements.astype(numbers.dtype) != numbers) | ((elements < 0) != (numbers < 0))
                if lost.any():
                    raise InvalidArgumentError(f"{dtype} is wanted, which cannot hold {numbers[lost][0]}")
        return replace(self, dtype=dtype, elements=elements)

    def value(self) -> Value:
        if self.dtype == "string":
            return _strings.decode(self.elements, math.prod(self.shape)).reshape(self.shape)
        numbers = self.numbers()
        if self.indices is None:
            return numbers.reshape(self.shape)
        indices = self.indices.reshape(numbers.size, len(self.shape))
        if len(self.shape) == 2 and self.dtype != "float16":  # SciPy has nothing else in all its versions.
            try:
                import scipy.sparse
            except ImportError:
                pass
            else:
                return scipy.sparse.csr_array((numbers, tuple(indices.T)), self.shape)
        return SparseArray(indices, numbers, self.shape)


@functools.lru_cache(maxsize=64)
def _storage(dtype: str) -> np.dtype[Any]:
    return np.dtype({"bfloat16": "uint16", "string": "uint8"}.get(dtype, dtype)).newbyteorder("<")


@functools.lru_cache(maxsize=64)
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name  # NumPy spells it anew each time, which takes longer than copying a small array.


def _round_to_bfloat16(numbers: NDArray[Any]) -> NDArray[Any]:
    bits = numbers.astype(np.float32).view(np.uint32)
    nearest_even = (bits + (0x7FFF + ((bits >> 16) & 1))) >> 16
    return np.where(np.isnan(numbers), 0x7FC0, nearest_even).astype("<u2")


def dtype_name(dtype: DType | None) -> str:
    """Keras's spelling, or nothing for None."""
    if dtype is None or isinstance(dtype, str):
        return dtype or ""
    if np.dtype(dtype).kind in _strings.STRING_KINDS:
        return "string"
    return _PYTHON_DTYPES.get(dtype) or np.dtype(dtype).name


def type_message(shape: Sequence[int | None], dtype: DType, sparse: bool) -> v1.TensorInfo:
    sizes = [-1 if size is None else operator.index(size) for size in shape]
    return v1.TensorInfo(shape=sizes, dtype=dtype_name(dtype), sparse=sparse)


def is_scipy_sparse(value: object) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")  # Whoever has such a value has imported it.
    return scipy_sparse is not None and bool(scipy_sparse.issparse(value))


def is_sparse(value: object) -> bool:
    return isinstance(value, SparseArray) or is_scipy_sparse(value)


def is_array(value: object) -> bool:
    """Whether the value has a dtype of its own, as Python's numbers and lists do not. A str may be an expression."""
    return hasattr(value, "__array__") or isinstance(value, bytes) or is_sparse(value)


def payload_of(value: Value) -> Payload:
    """Borrows the value's memory if that is laid out as the wire wants it."""
    if is_scipy_sparse(value):
        entries = value.tocoo(copy=True)
        entries.sum_duplicates()
        coordinates = entries.coords if hasattr(entries, "coords") else (entries.row, entries.col)
        value = SparseArray(np.stack(coordinates, axis=1), entries.data, entries.shape)
    if isinstance(value, SparseArray):
        if value.dtype.kind in _strings.STRING_KINDS:
            raise TypeError("a sparse tensor holds no strings or objects; give numbers, or a dense array")
        indices = np.ascontiguousarray(value.indices, "<i8").reshape(-1)
        return replace(payload_of(value.values), shape=value.shape, indices=indices)
    if isinstance(value, np.ma.MaskedArray) and np.ma.getmaskarray(value).any():
        raise InvalidArgumentError("a tensor has no masked elements; give array.filled(...)")
    array = np.asarray(value, object if _strings.is_text(value) else None)
    if array.dtype.kind in _strings.STRING_KINDS:
        # From a list, NumPy would spell the numbers that are among the strings.
        return Payload("string", array.shape, _strings.encode(array if is_array(value) else np.asarray(value, object)))
    dtype = _name_of(array.dtype)
    if dtype not in _DTYPES:
        raise TypeError(
            f"a tensor holds bools, integers, real floats or strings, but this {type(value).__name__} holds {dtype}; "
            "convert it"
        )
    elements = array.view(np.uint16) if dtype == "bfloat16" else array
    return Payload(dtype, array.shape, np.ascontiguousarray(elements, _storage(dtype)).reshape(-1))


def write_numbers(value: Value, tensor: v1.Tensor) -> None:
    """Writes Python's numbers with no dtype, so that the server gives them the one that is wanted."""
    payload = payload_of(value)
    tensor.shape.extend(payload.shape)
    numbers = payload.numbers()
    if payload.dtype == "string":  # Lists of NumPy's strings come here.
        tensor.dtype, tensor.data = payload.dtype, numbers.tobytes()
    elif numbers.dtype.kind == "f":
        tensor.values.extend(numbers.tolist())
    elif numbers.dtype.kind == "u":
        tensor.uint_values.extend(numbers.tolist())
    else:
        tensor.int_values.extend(numbers.astype(np.int64).tolist())


def dense(value: Value) -> NDArray[Any]:
    array: NDArray[Any] = value if isinstance(value, np.ndarray) else value.toarray()
    return array
