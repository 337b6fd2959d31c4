"""Values that are computed once one of them is needed, all in one call."""

import contextvars
import os
import re
import threading
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tensord
from keras_tensord.engine.connection import INLINE_BYTES, connection
from keras_tensord.engine.dtypes import TensorType, numpy_dtype
from keras_tensord.engine.frames import THREAD, Trace

LARGEST_WAITING_ARRAY = 64 << 10
_MOST_WAITING = 4096
_MOST_SENT_BYTES = 64 << 20  # Graphs that wait keep the arrays that they read.
_BAD_WORK = (tensord.InvalidArgumentError, tensord.ResourceExhaustedError)


class NoValueError(TypeError):
    """Python asked for the value of a tensor that has none while it is traced."""


@dataclass(eq=False)
class Failure:
    """Why some tensors could not be computed."""

    error: tensord.Error
    is_reported: bool = False

    def report(self) -> tensord.Error:
        self.is_reported = True
        return type(self.error)(str(self.error))


class Lazy:
    """A value that never changes. It is an array here, or a graph, which becomes a handle once it is computed."""

    __slots__ = ("__weakref__", "_array", "_graph", "_is_waiting", "failure", "trace", "type")

    def __init__(self, type: TensorType, graph: tensord.Tensor | None, trace: Trace | None = None) -> None:
        self.type = type
        self.trace = trace
        """The trace whose inputs it depends on."""
        self.failure: Failure | None = None
        self._array: NDArray[Any] | None = None
        self._graph = graph
        self._is_waiting = False
        if graph is not None and trace is None:
            self.await_turn()

    @classmethod
    def of_array(cls: "type[Any]", array: NDArray[Any], dtype: str) -> Any:
        """Takes the array over. Nobody else may change it until `graph` has been asked for."""
        lazy = cls(TensorType(array.shape, dtype), None)
        lazy._array = array.astype(numpy_dtype(dtype), copy=False)
        return lazy

    @property
    def is_settled(self) -> bool:
        """Whether it is known to have a value."""
        return not (self._is_waiting or self.failure or self.trace)

    def graph(self) -> tensord.Tensor:
        """What ops are called on."""
        if self._graph is None:
            return self._send_array()
        if self.failure:
            raise self.failure.report()
        if self.trace and not self.trace.is_open:
            raise NoValueError(
                f"this tensor of {self.type} was made while a function was traced, and has no value outside it; "
                "return it from there, or assign it to a variable"
            )
        return self._graph

    def array(self) -> NDArray[Any]:
        """The value, which the caller must not change."""
        if self.trace:
            self.graph()
            raise NoValueError(
                f"this tensor of {self.type} has no value while its function is traced; use ops.cond or ops.where in "
                "place of Python's conditions and keras.ops in place of NumPy, or compile with run_eagerly=True"
            )
        if self._array is None and self._is_waiting:
            settle()
        array = self._array
        if array is None:
            graph = self.graph()
            with connection().calling() as session:
                array = np.asarray(session.eval(graph), numpy_dtype(self.type.dtype))
            if self._is_waiting:  # In a frame, where it has to keep its graph as well.
                self._array = array
        return array

    def argument(self) -> Any:
        """What a function of the server is called on. It has to be settled."""
        array = self._array
        return self.graph() if array is None else array

    def find_sizes(self) -> None:
        """Computes it, for the sizes that depend on data."""
        if self._is_waiting:
            settle()
        if None in self.type.shape:
            self.type = TensorType(self.array().shape, self.type.dtype)

    def await_turn(self) -> None:
        """Has it computed with the next batch, if it is still alive by then."""
        self._is_waiting = True
        frame = THREAD.frame
        if frame is not None:
            frame.made.append(weakref.ref(self))
            return
        _waiting.append(weakref.ref(self))
        if len(_waiting) >= _MOST_WAITING:
            settle()

    def spell_out(self) -> None:
        """Makes a number a part of the plans that read it, and not an input, so that the compiler can see it."""
        self._graph = outside_functions(_literal, self._array)

    def _send_array(self) -> tensord.Tensor:
        array = self._array
        assert array is not None
        if array.nbytes > LARGEST_WAITING_ARRAY and not connection().is_inherited:
            _make_room_for(array)
            self._become(*outside_functions(connection().keep, [array]))
        else:
            self._graph = outside_functions(connection().session.constant, array)
            if array.nbytes > INLINE_BYTES:
                self.await_turn()
        return self.graph()

    def _become(self, result: tensord.Tensor | NDArray[Any]) -> None:
        if None in self.type.shape:
            self.type = TensorType(result.shape, self.type.dtype)
        if isinstance(result, tensord.Tensor):
            self._graph, self._array = result, None
        else:
            self._array, self._graph = result.astype(numpy_dtype(self.type.dtype), copy=False), None
        self._is_waiting = False


_waiting: list[weakref.ref[Lazy]] = []
_settling = threading.RLock()
_sent_bytes = 0


def _make_room_for(array: NDArray[Any]) -> None:
    global _sent_bytes
    if _sent_bytes > _MOST_SENT_BYTES:
        _sent_bytes = 0
        settle()
    _sent_bytes += array.nbytes


def _unlock_in_fork() -> None:
    global _settling
    _settling = threading.RLock()


os.register_at_fork(after_in_child=_unlock_in_fork)


def outside_functions(make: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Calls `make` so that its ops are no part of a function that `tensord.ops` is tracing, and can outlive that."""
    return contextvars.Context().run(make, *args, **kwargs)


def _literal(number: NDArray[Any]) -> tensord.Tensor:
    with connection().session.as_default():
        return tensord.ops.array(number.item(), number.dtype.name)


def without_place(error: tensord.Error) -> tensord.Error:
    """Where a call stood in its request means nothing to a user of Keras."""
    return type(error)(re.sub(r"^((output|node) \d+: )+", "", str(error)))


def settle() -> None:
    """Computes every live tensor that waits.

    Afterwards no graph outside a frame reads a variable of the server, which is therefore free to change.
    """
    with _settling:
        taken = _waiting[:]
        if tensors := [tensor for reference in taken if (tensor := reference()) is not None and tensor._is_waiting]:
            _compute(tensors, {})
        del _waiting[: len(taken)]


def _compute(tensors: list[Lazy], failures: dict[str, Failure]) -> None:
    """Finds by halves any that fail, so that the others keep their values."""
    try:
        results = connection().keep([tensor.graph() for tensor in tensors])
    except _BAD_WORK as error:
        cause = without_place(error)
    else:
        for tensor, result in zip(tensors, results, strict=True):
            tensor._become(result)
        return
    if middle := len(tensors) // 2:
        _compute(tensors[:middle], failures)
        _compute(tensors[middle:], failures)
    else:
        tensors[0].failure = failures.setdefault(str(cause), Failure(cause))
        tensors[0]._is_waiting = False
