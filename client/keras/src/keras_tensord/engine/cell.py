"""Where a variable's value is."""

import weakref
from collections.abc import Container, Iterable, Mapping
from typing import Any

import tensord
from keras_tensord.engine.connection import connection
from keras_tensord.engine.frames import THREAD, Trace, open_frames
from keras_tensord.engine.lazy import settle
from keras_tensord.engine.tensor import Tensor


class FunctionTrace(Trace):
    """The trace of a function that the server keeps, and that reads and updates variables there."""

    def __init__(self, *, may_build: bool) -> None:
        super().__init__()
        self.may_build = may_build
        """Whether a variable that is made in it may last. If not, it is made anew at every call."""
        self.reads: dict[Cell, Tensor] = {}


class Cell:
    """At first it only refers to a tensor. Once a traced function uses it, it also has a variable on the server.

    From then on the value is on the server alone, but between an assignment and the next `synchronize`.
    """

    def __init__(self, value: Tensor, trainable: bool = True) -> None:
        self.type = value.type
        self._trainable = trainable
        self._remote: tensord.Variable | None = None
        self._value: Tensor | None = value  # None while the server's variable has it.
        self._fallback: Tensor | None = value  # The same from before the assignments that may yet fail.
        self._between: list[tensord.Tensor] = []  # Their values but the last, which nobody else needs computed.
        for frame in open_frames():
            if isinstance(frame, Trace):
                frame.created.add(self)
        if value.trace:
            self.write(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Cell, (self.read(), self._trainable)

    def read(self) -> Tensor:
        if THREAD.frame is not None:
            for frame in open_frames():
                if self in frame.values:
                    value: Tensor = frame.values[self]
                    return value
                if isinstance(frame, FunctionTrace):
                    if self not in frame.reads:
                        frame.reads[self] = Tensor(self.type, self.remote(), frame)
                    return frame.reads[self]
        self._check()
        return self._value if self._value is not None else Tensor(self.type, self._remote)

    def write(self, value: Tensor) -> None:
        for frame in open_frames():
            if isinstance(frame, FunctionTrace):
                is_new = frame.may_build and self in frame.created and self not in frame.reads
                if not (is_new and self._try_to_initialize(value)):
                    frame.values[self] = value
                return
            if isinstance(frame, Trace) and (value.trace or self not in frame.created):
                frame.values[self] = value
                return
            frame.values.pop(self, None)
        self._check()
        if value.is_settled:
            self._rest_on(value)
        elif self._value is not None and self._value is not self._fallback:
            self._between.append(self._value.graph())
        self._value = value
        if self._remote is not None:
            _ahead_of_server[id(self)] = self

    def remote(self) -> tensord.Variable:
        """Its variable on the server, which is up to date after `synchronize`."""
        if self._remote is None:
            self._check()
            assert self._value is not None
            return self._initialize_remote(self._value)
        return self._remote

    def _initialize_remote(self, value: Tensor) -> tensord.Variable:
        graph = value.graph()
        with connection().calling() as session:
            if self._remote is None:
                self._remote = session.variable(graph, trainable=self._trainable)
                connection().release_when_unused(self._remote)
            else:
                self._remote.assign(graph)
        self._rest_on(None)
        return self._remote

    def _try_to_initialize(self, value: Tensor) -> bool:
        """Code that builds during a trace, as an optimizer may, gives first values by assigning them."""
        try:
            self._initialize_remote(value)
        except tensord.FailedPreconditionError:  # It depends on the function's inputs.
            return False
        return True

    def _rest_on(self, value: Tensor | None) -> None:
        self._value = self._fallback = value
        self._between.clear()

    def _check(self) -> None:
        """An assignment that could not be computed is undone, as if its op had failed at once."""
        value = self._value
        if value is None or value is self._fallback:
            return
        if value.is_settled:
            self._rest_on(value)
        elif failure := value.failure:
            while value.failure and self._between:
                value = Tensor(self.type, self._between.pop())
                settle()
            self._value = self._fallback if value.failure else value
            if not failure.is_reported:
                raise failure.report()


_ahead_of_server: weakref.WeakValueDictionary[int, Cell] = weakref.WeakValueDictionary()


def unsent(cells: Iterable[Cell]) -> dict[Cell, Tensor]:
    """The values of those that the server has yet to see."""
    settle()
    return {cell: value for cell in cells if (value := cell._value) is not None and value.is_settled}


def note_sent(values: Mapping[Cell, Tensor | None]) -> None:
    for cell, value in values.items():
        if cell._value is value:
            cell._rest_on(None)
            _ahead_of_server.pop(id(cell), None)


def synchronize(but: Container[Cell] = ()) -> None:
    """Lets a function on the server see all assignments so far, and make its own without changing any tensor."""
    settle()
    cells = [cell for reference in _ahead_of_server.valuerefs() if (cell := reference()) and cell not in but]
    for cell in cells:
        cell._check()
    values = {cell: cell._value for cell in cells}
    # A call of its own, which reads no variable and so may be repeated after Ctrl-C.
    if updates := {cell.remote(): value.graph() for cell, value in values.items() if value is not None}:
        connection().keep([], updates)
    note_sent(values)
