"""The functions of control flow. What they assign to variables becomes further results, and is assigned afterwards."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from keras.src.backend.common import get_stateless_scope

import tensord
from keras_tensord.engine.dtypes import TensorType
from keras_tensord.engine.frames import Trace, current_trace
from keras_tensord.engine.settings import current_settings
from keras_tensord.engine.tensor import Tensor


class Body(Trace):
    """One tracing of such a function. It leaves a stateless scope around it as it was."""

    def __init__(self, assigned: dict[int, Any]) -> None:
        super().__init__()
        self.assignment_count = 0
        self._assigned = assigned
        self._scope = get_stateless_scope()
        self._mapping = self._scope and dict(self._scope.state_mapping)

    def __exit__(self, *exception: object) -> None:
        if self._scope:
            self._scope.state_mapping = self._mapping
        super().__exit__(*exception)

    def note_assignment(self, variable: Any) -> None:
        if get_stateless_scope() is self._scope and variable.cell is not None and variable.cell not in self.created:
            self.assignment_count += 1
            self._assigned.setdefault(id(variable), variable)

    def refuse_assignments(self, what: str) -> None:
        if self.assignment_count:
            raise ValueError(f"{what} cannot assign a variable or draw from a SeedGenerator; do that outside it")

    def parameters(self, graphs: Iterable[tensord.Tensor], types: Iterable[TensorType]) -> list[Tensor]:
        return [Tensor(type, graph, self) for graph, type in zip(graphs, types, strict=True)]


class TraceAgain(Exception):  # noqa: N818  It is no error.
    """The op has learnt something about its functions that it needed to know beforehand."""


class Effects:
    """The variables that the functions of one op assign."""

    def __init__(self) -> None:
        self._assigned: dict[int, Any] = {}
        self.variables: list[Any] = []

    def trace(self, call_op: Callable[[], Any]) -> Any:
        """Calls the op until all of the variables are known."""
        current_settings()
        while True:
            self.variables = list(self._assigned.values())
            try:
                return call_op()
            except TraceAgain:
                continue

    def body(self) -> Body:
        return Body(self._assigned)

    def values(self) -> list[Tensor]:
        if len(self._assigned) > len(self.variables):
            raise TraceAgain
        return [variable.current() for variable in self.variables]

    def assign(self, values: Sequence[Tensor]) -> None:
        for variable, value in zip(self.variables, values, strict=True):
            variable.assign(value)


def graphs_of(tensors: Iterable[Tensor]) -> tuple[tensord.Tensor, ...]:
    return tuple(tensor.graph() for tensor in tensors)


def results_of(graphs: Iterable[tensord.Tensor], types: Iterable[TensorType]) -> list[Tensor]:
    """The results of an op of control flow, which may have read anything of the trace around it."""
    trace = current_trace()
    results = [Tensor(type, graph, trace) for graph, type in zip(graphs, types, strict=True)]
    for result in results:
        if trace is None and None in result.shape:
            result.find_sizes()
    return results
