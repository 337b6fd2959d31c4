"""The graph that handles build in this process. Terms never change, and share their inputs."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Any, Protocol, TypeAlias

import numpy as np

from tensord._errors import InvalidArgumentError
from tensord._remote import RemoteSession
from tensord._scopes import Scopes
from tensord._values import Payload, SparseArray, dtype_name, is_array, payload_of

_DEEPEST_LIST = 32
_PLAIN_TYPES = frozenset([type(None), bool, float, str, EllipsisType, Payload])


@dataclass(frozen=True, eq=False, repr=False)
class Reference:
    """Text for the server to parse: most often a name, or a path from one."""

    text: str
    remote: RemoteSession
    generation: int = 0
    """If not zero, the text means something in this generation of the session only."""


class Body:
    """A function that is traced for the length of a `with`. The op calls made meanwhile are part of it."""

    __slots__ = ("is_open",)

    def __enter__(self) -> "Body":
        self.is_open = True
        _BODIES.enter(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _BODIES.leave(self)
        self.is_open = False


_BODIES: Scopes[Body] = Scopes("tensord_bodies")


@dataclass(frozen=True, slots=True)
class Parameter:
    body: Body
    position: int


@dataclass(frozen=True, eq=False, slots=True)
class Subgraph:
    """A function, as the argument of an op."""

    body: Body
    parameter_count: int
    result: object


class Held:
    """A value on the server, as the argument of an op. Its holder lets it go with this."""

    __slots__ = ("_abandon", "handle")

    def __init__(self, handle: str, abandon: Callable[[str], None]) -> None:
        self.handle = handle
        self._abandon = abandon

    def __del__(self) -> None:
        self._abandon(self.handle)


@dataclass(frozen=True, slots=True)
class StandIn:
    """Some tensor of a type, as the argument of an op."""

    shape: tuple[int | None, ...]
    dtype: str
    sparse: bool


# It is not frozen, though nothing changes it, since that would double the time that an op call takes.
@dataclass(eq=False, repr=False, slots=True)
class OpCall:
    op: str
    """As `Node.op` spells it."""
    args: tuple[object, ...]
    kwargs: Mapping[str, object]
    inputs: tuple["Term", ...]
    """The terms that it depends on, wherever they are among the arguments."""
    remote: RemoteSession | None
    """None for a graph of constants alone."""
    body: Body | None = None
    example: "OpCall | None" = None
    """For a call that reads a parameter: a tensor of its type, to be described in its place while the body is open."""


Term: TypeAlias = Reference | OpCall


class Handle:
    """Whatever stands for something in a session."""

    __slots__ = ("__weakref__", "_term")
    _term: Term

    def when_unused(self, callback: Callable[[], object]) -> None:
        """For a handle with a name: has a finalizer call back once neither it nor any graph in this process is left."""
        finalizer: Any = weakref.finalize(self._term, callback)
        finalizer.atexit = False


class _HasArray(Protocol):
    def __array__(self) -> Any: ...


class _SciPySparse(Protocol):
    def tocoo(self) -> Any: ...


Operand: TypeAlias = Handle | float | _HasArray | _SciPySparse | SparseArray | Sequence[Any]
"""A tensor, or what can be made one. Where a session's method takes this, a string is expression text."""
Argument: TypeAlias = Operand | slice | EllipsisType | None
"""What an op takes."""


def _frozen(value: object, inputs: list[Term], depth: int = 0) -> object:
    """A copy that only terms, payloads and Python's own types are left in. Its terms are added to `inputs`."""
    if isinstance(value, Handle):
        inputs.append(value._term)
        return value._term
    if type(value) in _PLAIN_TYPES or (type(value) is int and -(2**63) <= value < 2**64):
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return _frozen(float(value) if value.dtype.kind == "f" else value.item(), inputs)
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise InvalidArgumentError(f"the integer {value} does not fit in 64 bits; make it a float")
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, np.dtype | type):
        return dtype_name(value)
    if is_array(value):
        return payload_of(value).copy()
    if depth >= _DEEPEST_LIST:
        raise InvalidArgumentError(f"lists nest at most {_DEEPEST_LIST} deep")
    if isinstance(value, Subgraph):
        return Subgraph(value.body, value.parameter_count, _frozen(value.result, inputs, depth + 1))
    if isinstance(value, slice):
        return slice(*(_frozen(bound, inputs, depth + 1) for bound in (value.start, value.stop, value.step)))
    if isinstance(value, list | tuple | range):
        items = [_frozen(item, inputs, depth + 1) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    raise TypeError(f"an op takes tensors, arrays, numbers, strings and lists of them, not a {type(value).__name__}")


def call_term(op: str, args: Sequence[object], kwargs: Mapping[str, object], owner: Term | None = None) -> OpCall:
    """`owner` binds the call to a session and a generation without being an argument."""
    inputs = [] if owner is None else [owner]
    frozen_args = tuple([_frozen(value, inputs) for value in args])
    frozen_kwargs = {name: _frozen(value, inputs) for name, value in kwargs.items()} if kwargs else kwargs
    remote = None
    for term in inputs:
        remote = remote or term.remote
    bodies = _BODIES.outermost_first()
    return OpCall(op, frozen_args, frozen_kwargs, tuple(inputs), remote, bodies[-1] if bodies else None)


def parameter_term(body: Body, op: str, args: tuple[object, ...], example: OpCall) -> OpCall:
    return OpCall(f"ops.{op}", args, {}, (), example.remote, body, example)


def op_call(op: str, /, *args: object, **kwargs: object) -> OpCall:
    return call_term(f"ops.{op}", args, kwargs)  # A function of the session may have the bare name.


def is_tensor_like(value: object) -> bool:
    """Whether the value, as an item of a list, is a tensor of its own rather than a part of one."""
    return isinstance(value, Handle | str) or (is_array(value) and not isinstance(value, np.generic))
