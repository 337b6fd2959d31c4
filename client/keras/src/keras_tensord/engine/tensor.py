"""The tensor that Keras's users see."""

import functools
import math
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from keras.src.backend.common import KerasTensor, KerasVariable
from keras.src.backend.common.dtypes import FLOAT8_TYPES
from numpy.typing import DTypeLike, NDArray

import tensord
from keras_tensord.engine.conversion import from_array
from keras_tensord.engine.dtypes import narrowed, numpy_dtype
from keras_tensord.engine.frames import THREAD, current_trace
from keras_tensord.engine.lazy import Lazy
from keras_tensord.engine.op import Op


class _Reshape(Op):
    def __call__(self, x: Any, newshape: Any) -> Any:
        result = super().__call__(x, newshape)
        return THREAD.size_hooks.reshaped(result, newshape) if THREAD.size_hooks else result


@functools.cache
def op(name: str) -> Op:
    """The server's op of that name, such as `add` or `image.resize`."""
    return (_Reshape if name == "reshape" else Op)(operator.attrgetter(name)(tensord.ops), Tensor)


def _operator(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    def apply(self: "Tensor", other: Any) -> Any:
        if other is None or isinstance(other, KerasTensor) or (isinstance(other, str) and self.dtype != "string"):
            return NotImplemented
        return op(name)(other, self) if reflected else op(name)(self, other)

    return apply


def _operators(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _operator(name), _operator(name, reflected=True)


def _method(name: str) -> Callable[..., Any]:
    def apply(self: "Tensor", *args: Any, dtype: Any = None, **kwargs: Any) -> Any:
        # NumPy's functions call the method of their name, with their own `dtype` and `out`.
        x = self if dtype is None else as_tensor(self, dtype)
        return op(name)(x, *args, **{key: value for key, value in kwargs.items() if value is not None})

    return apply


def _one_or_all(sizes: tuple[Any, ...]) -> Any:
    return sizes[0] if len(sizes) == 1 else sizes


class Tensor(Lazy):
    """A value on a tensord server, with NumPy's operators."""

    __slots__ = ("__dict__",)  # Keras hangs masks on tensors.
    __array_priority__ = 100

    @property
    def shape(self) -> tuple[Any, ...]:
        """A size is None only in a traced function, if it is not known until that is called."""
        if None in self.type.shape and THREAD.size_hooks:
            return THREAD.size_hooks.shape(self, sys._getframe(1))
        return self.type.shape

    @property
    def dtype(self) -> Any:
        return "string" if self.type.dtype == "string" else numpy_dtype(self.type.dtype)

    @property
    def ndim(self) -> int:
        return len(self.type.shape)

    @property
    def size(self) -> Any:
        return op("size")(self) if None in self.shape else math.prod(self.shape)

    @property
    def T(self) -> Any:  # noqa: N802
        return op("transpose")(self)

    def numpy(self) -> NDArray[Any]:
        array = self.array()
        return array.copy() if array is self._array else array

    def item(self) -> Any:
        return self.array().item()

    def tolist(self) -> Any:
        return self.array().tolist()

    def astype(self, dtype: Any) -> "Tensor":
        return as_tensor(self, dtype)

    def reshape(self, *shape: Any, order: str = "C") -> Any:
        if order != "C":
            raise ValueError(f"order is {order!r}, but a tensor is reshaped only in the order 'C'")
        return op("reshape")(self, _one_or_all(shape))

    def transpose(self, *axes: Any) -> Any:
        return op("transpose")(self, _one_or_all(axes) if axes else None)

    all, any, argmax, argmin, cumsum, max, mean, min, prod, sum = map(
        _method, ["all", "any", "argmax", "argmin", "cumsum", "max", "mean", "min", "prod", "sum"]
    )
    copy, dot, round, squeeze, swapaxes = map(_method, ["copy", "dot", "round", "squeeze", "swapaxes"])
    argsort, clip, repeat, take = map(_method, ["argsort", "clip", "repeat", "take"])
    flatten = ravel = _method("ravel")

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("true_divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("mod")
    __pow__, __rpow__ = _operators("power")
    __matmul__, __rmatmul__ = _operators("matmul")
    __and__, __rand__ = _operators("bitwise_and")
    __or__, __ror__ = _operators("bitwise_or")
    __xor__, __rxor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__ = _operators("left_shift")
    __rshift__, __rrshift__ = _operators("right_shift")
    __lt__, __gt__ = _operator("less"), _operator("greater")
    __le__, __ge__ = _operator("less_equal"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")
    __hash__ = Lazy.__hash__
    __neg__ = _method("negative")
    __abs__ = _method("absolute")
    __invert__ = _method("bitwise_invert")
    __getitem__ = _method("get_item")

    def __pos__(self) -> "Tensor":
        return self

    def __round__(self, ndigits: int | None = None) -> Any:
        return self.round().astype("int32") if ndigits is None else self.round(ndigits)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __len__(self) -> int:
        if not self.shape or self.shape[0] is None:
            raise TypeError(f"a tensor of shape {self.shape} has no known length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator["Tensor"]:
        return iter(op("unstack")(self, len(self)) if len(self) else [])

    def __bool__(self) -> bool:
        if self.trace and THREAD.size_hooks and (truth := THREAD.size_hooks.truth(sys._getframe(1))) is not None:
            return truth
        return bool(self.array())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.shape or "int" not in self.type.dtype:
            raise TypeError(f"only an integer scalar is an index, not a tensor of {self.type}")
        return int(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array(), dtype)

    def __format__(self, spec: str) -> str:
        return format(self.array(), spec) if spec else str(self)

    def __str__(self) -> str:
        return repr(self) if self.trace else str(self.array())

    def __repr__(self) -> str:
        value = "traced" if self.trace else np.array2string(self.array(), separator=", ", prefix="Tensor(")
        return f"Tensor({value}, shape={self.shape}, dtype={self.type.dtype})"

    def __reduce__(self) -> tuple[Any, ...]:
        return as_tensor, (self.array(), self.type.dtype)

    def __copy__(self) -> "Tensor":
        return self

    def __deepcopy__(self, memo: object) -> "Tensor":
        return self


class Float8Tensor(Tensor):
    """The server has no dtype of 8-bit floats. It holds these numbers in float32, and computes with them as that."""

    __slots__ = ("format",)
    format: str

    @property
    def dtype(self) -> Any:
        return numpy_dtype(self.format)

    def array(self) -> NDArray[Any]:
        return super().array().astype(self.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_tensor, (super().array(), self.format)


_round_to_float8 = Op(tensord.ops.round_to_float8, Float8Tensor)


def _as_float8(value: Any, format: str) -> Tensor:
    tensor: Float8Tensor = _round_to_float8(as_tensor(value, "float32"), format)
    tensor.format = format
    return tensor


def _has_tensors(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(_has_tensors(item) for item in value if type(item) not in (int, float))
    return isinstance(value, Tensor | KerasVariable)


def as_tensor(value: Any, dtype: Any = None) -> Tensor:
    """A tensor that has the dtype already comes back as it is."""
    name = None if dtype is None else narrowed(dtype)
    if isinstance(value, KerasVariable):
        value = value.value
    tensor: Tensor
    if name is not None and name in FLOAT8_TYPES:
        tensor = _as_float8(value, name)
    elif isinstance(value, Tensor):
        is_right = name is None or (name == value.type.dtype and type(value) is Tensor)
        is_wide_id = value.type.dtype == "int64" and dtype == "int64"  # See `has_wide_ids`.
        tensor = value if is_right or is_wide_id else op("cast")(value, name)
    elif _has_tensors(value):
        tensor = op("array")(value, name)
    elif isinstance(value, KerasTensor):
        raise ValueError("a KerasTensor has no value; use it only with layers and keras.ops, as in a Functional model")
    elif name is None and isinstance(value, np.ndarray) and narrowed(value.dtype) in FLOAT8_TYPES:
        tensor = _as_float8(value, value.dtype.name)
    else:
        tensor = from_array(Tensor, value, "int64" if name == "int32" and dtype == "int64" else name)
        if type(value) in (int, float) and current_trace():
            tensor.spell_out()
    return tensor
