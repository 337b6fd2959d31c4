"""Symbolic tensors, lists of them, and variables."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tensord import _compute, v1
from tensord._compute import Feeds
from tensord._current_session import current_session
from tensord._errors import InvalidArgumentError
from tensord._remote import RemoteSession
from tensord._strings import as_strings, is_text
from tensord._terms import Argument, Handle, Operand, Reference, Term, op_call
from tensord._values import Value, dense, is_array, payload_of

_Operator = Callable[["Tensor", Operand], "Tensor"]


def _remote_of(handle: Handle) -> RemoteSession:
    return handle._term.remote or current_session()._remote


def _operator(op: str, *, reflected: bool = False) -> _Operator:
    def apply(self: "Tensor", other: Operand) -> "Tensor":
        if op in ("equal", "not_equal") and is_text(other):
            other = as_strings(other)
        if not (isinstance(other, int | float | list | tuple | range) or is_array(other)):
            return NotImplemented  # type: ignore[no-any-return]
        return Tensor(op_call(op, other, self) if reflected else op_call(op, self, other))

    return apply


def _operators(op: str) -> tuple[_Operator, _Operator]:
    return _operator(op), _operator(op, reflected=True)


class Tensor(Handle):
    """Keras's KerasTensor: a name in a session, or a graph of ops on such names.

    Operators only add to the graph. Asking for a shape or a value sends it, and that is when a mistake is reported.
    """

    __slots__ = ("_info",)
    __array_priority__ = 100  # A NumPy array on the left of an operator defers to the tensor.

    def __init__(self, term: Term, info: v1.TensorInfo | None = None) -> None:
        self._term = term
        self._info = info

    @property
    def name(self) -> str | None:
        """Its name or path in the session; None for the result of an op."""
        return self._term.text if isinstance(self._term, Reference) else None

    @property
    def shape(self) -> tuple[int | None, ...]:
        """An unknown size is None."""
        return tuple(None if size < 0 else size for size in self._describe().shape)

    @property
    def dtype(self) -> str:
        return self._describe().dtype

    @property
    def ndim(self) -> int:
        return len(self._describe().shape)

    @property
    def sparse(self) -> bool:
        return self._describe().sparse

    def eval(self, feeds: Feeds | None = None) -> Value:
        """Computes the value, which is sparse if the tensor is."""
        return self._the_only(_compute.evaluate(_remote_of(self), [self], feeds))

    def numpy(self, feeds: Feeds | None = None) -> NDArray[Any]:
        """Computes the value as a dense array. bfloat16 comes as float32."""
        return dense(self.eval(feeds))

    def reshape(self, newshape: Argument) -> "Tensor":
        return Tensor(op_call("reshape", self, newshape))

    def squeeze(self, axis: Argument = None) -> "Tensor":
        return Tensor(op_call("squeeze", self, axis))

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("true_divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("mod")
    __pow__, __rpow__ = _operators("power")
    __matmul__, __rmatmul__ = _operators("matmul")
    __and__, __rand__ = _operators("logical_and")
    __or__, __ror__ = _operators("logical_or")
    __xor__, __rxor__ = _operators("logical_xor")
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")
    __eq__ = _operator("equal")  # type: ignore[assignment]
    __ne__ = _operator("not_equal")  # type: ignore[assignment]
    __hash__ = Handle.__hash__  # By identity, so that a tensor can be the key of a feed.

    def __neg__(self) -> "Tensor":
        return Tensor(op_call("negative", self))

    def __pos__(self) -> "Tensor":
        return self

    def __abs__(self) -> "Tensor":
        return Tensor(op_call("absolute", self))

    def __invert__(self) -> "Tensor":
        return Tensor(op_call("logical_not", self))

    def __round__(self, ndigits: int | None = None) -> "Tensor":
        return Tensor(op_call("round", self, ndigits or 0))

    def __getitem__(self, key: Argument) -> "Tensor":
        return Tensor(op_call("get_item", self, key))

    def __len__(self) -> int:
        shape = self.shape
        if not shape or shape[0] is None:
            raise TypeError(f"a tensor of shape {shape} has no known length")
        return shape[0]

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise TypeError("a symbolic tensor is no truth value; test its numpy(), or use ops.where, & and |")

    def __int__(self) -> int:
        return int(self.numpy().item())

    def __float__(self) -> float:
        return float(self.numpy().item())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        """Makes no call, and so shows only what is known here."""
        source = self._term.text if isinstance(self._term, Reference) else f"{self._term.op}(...)"
        known = f" shape={self.shape} dtype={self.dtype}{' sparse' * self.sparse}" if self._info else ""
        return f"<tensord.{type(self).__name__} {source}{known}>"

    def _describe(self) -> v1.TensorInfo:
        # That of a graph is not kept, since it may depend on the session's settings.
        info: v1.TensorInfo = self._info or self._the_only(_compute.describe(_remote_of(self), self))
        return info

    @staticmethod
    def _the_only(results: Any) -> Any:
        if len(results) != 1:
            raise InvalidArgumentError(f"the expression is a list of {len(results)} tensors; pick one with [0]")
        return results[0]


class Variable(Tensor):
    """A tensor that keeps a value on the server."""

    __slots__ = ()

    @property
    def trainable(self) -> bool:
        """As it was when this handle was made."""
        return self._describe().trainable

    def assign(self, value: Operand) -> "Variable":
        """Gives it a new value of the same shape: an array, numbers, a tensor or text."""
        _compute.assign(_remote_of(self), self, self.dtype, value)
        return self

    def assign_add(self, value: Operand) -> "Variable":
        """Adds to it in one transaction, so that no other writer's change is lost."""
        return self.assign(self + self._operand(value))

    def assign_sub(self, value: Operand) -> "Variable":
        return self.assign(self - self._operand(value))

    def _operand(self, value: Operand) -> Operand:
        if isinstance(value, str):
            return text_tensor(_remote_of(self), value)
        return value if isinstance(value, Handle) else Tensor(op_call("copy", payload_of(value).converted(self.dtype)))


class TensorList(Handle):
    """The results of an op that has several. A subscript makes no call; `len` and iterating make one."""

    __slots__ = ("_length",)

    def __init__(self, term: Term, length: int | None = None) -> None:
        self._term = term
        self._length = length

    @overload
    def __getitem__(self, index: int) -> Tensor: ...
    @overload
    def __getitem__(self, index: slice) -> list[Tensor]: ...
    def __getitem__(self, index: int | slice) -> Tensor | list[Tensor]:
        if isinstance(index, slice):
            return list(self)[index]
        return Tensor(op_call("get_item", self, operator.index(index)))

    def __len__(self) -> int:
        if self._length is None:
            self._length = len(_compute.describe(_remote_of(self), self))
        return self._length

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))

    def eval(self, feeds: Feeds | None = None) -> list[Value]:
        """Computes all the values in one call."""
        return _compute.evaluate(_remote_of(self), [self], feeds)

    def __repr__(self) -> str:
        return f"<tensord.TensorList {self._term.text if isinstance(self._term, Reference) else self._term.op}>"


def named_tensor(remote: RemoteSession, info: v1.TensorInfo, path: str = "") -> Any:
    """The Tensor or Variable for what the server described. `path` reaches it, if its name does not."""
    handle_class = Variable if info.kind == v1.TENSOR_KIND_VARIABLE else Tensor
    return handle_class(Reference(path or info.name, remote, info.generation), info)


def text_tensor(remote: RemoteSession, text: str) -> Tensor:
    tensor = Tensor(Reference(text, remote))
    # Behind an op call, the text is sent and computed once however often the result is used.
    return tensor if text.isidentifier() else Tensor(op_call("get_item", [tensor], 0))
