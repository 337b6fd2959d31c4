"""Python functions that are traced once for each kind of input, and then run on the server in one call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from keras.src import tree
from keras.src.backend.common import KerasVariable, global_state, in_stateless_scope
from keras.src.random.seed_generator import GLOBAL_SEED_GENERATOR

import tensord
from keras_tensord.engine.cell import Cell, FunctionTrace, note_sent, synchronize, unsent
from keras_tensord.engine.connection import connection
from keras_tensord.engine.conversion import narrow_array
from keras_tensord.engine.dtypes import TensorType
from keras_tensord.engine.frames import THREAD
from keras_tensord.engine.lazy import settle
from keras_tensord.engine.settings import current_settings
from keras_tensord.engine.tensor import Tensor, as_tensor

_MOST_TRACES = 64


@dataclass(eq=False)
class Traced:
    """A function on the server, which goes with this."""

    function: tensord.Function
    result: Any
    """What the Python function gave, with an `Output` in place of each tensor."""
    reads: list[Cell]
    writes: list[Cell]

    def run(self, values: Sequence[Any], carried: Mapping[Cell, Tensor] = MappingProxyType({})) -> Any:
        """It was traced to assign those `carried` first, from further inputs."""
        synchronize(but=carried)
        outputs = iter(connection().call(self.function, [*values, *(value.argument() for value in carried.values())]))
        note_sent(carried)
        return _map_leaves(
            lambda leaf: Tensor.of_array(next(outputs), leaf.type.dtype) if isinstance(leaf, Output) else leaf,
            self.result,
        )


@dataclass(frozen=True)
class Output:
    type: TensorType


def _map_leaves(change: Callable[[Any], Any], structure: Any) -> Any:
    """Visits the keys of a dict in sorted order, but keeps their own."""
    if type(structure) is dict:
        changed = {key: _map_leaves(change, structure[key]) for key in sorted(structure)}
        return {key: changed[key] for key in structure}
    return change(structure) if isinstance(structure, Output) else tree.map_structure(change, structure)


def trace(function: Callable[..., Any], types: Sequence[TensorType]) -> Traced:
    """Makes a function on the server of what `function` does with tensors of those types, and with variables."""
    synchronize()
    current_settings()
    with connection().calling() as session:
        inputs = [session.placeholder(*type) for type in types]
    for placeholder in inputs:
        connection().release_when_unused(placeholder)
    for may_build in True, False:
        if traced := _trace_once(function, inputs, types, may_build=may_build):
            break
    assert traced is not None
    return traced


def _trace_once(
    function: Callable[..., Any], inputs: list[tensord.Tensor], types: Sequence[TensorType], *, may_build: bool
) -> Traced | None:
    """Gives nothing if it made variables, since what it did then is not what it does at every call."""
    outputs: list[tensord.Tensor] = []

    def take(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor | KerasVariable):
            return leaf
        tensor = as_tensor(leaf)
        outputs.append(tensor.graph())
        return Output(tensor.type)

    with FunctionTrace(may_build=may_build) as frame:
        result = _map_leaves(take, function(*(Tensor(type, x, frame) for type, x in zip(types, inputs, strict=True))))
        if frame.created and may_build:
            return None
        writes = [cell for cell in frame.values if cell not in frame.created]
        updates = {cell.remote(): frame.values[cell].graph() for cell in writes}
        with connection().calling() as session:
            remote = session.function(inputs, outputs or [0], updates)
        connection().release_when_unused(remote)
        return Traced(remote, result, list(frame.reads), writes)


def _outline(structure: Any, leaves: list[Any]) -> Any:
    """Equal for structures that are alike. Collects their leaves, in the order of Keras's `tree`."""
    if structure is None:
        return None
    if type(structure) in (tuple, list):
        return type(structure), *(_outline(item, leaves) for item in structure)
    if type(structure) is dict:
        return dict, *((key, _outline(structure[key], leaves)) for key in sorted(structure))
    if isinstance(structure, np.ndarray | Tensor) or not tree.is_nested(structure):
        leaves.append(structure)
        return ...
    leaves.extend(leaf for leaf in tree.flatten(structure) if leaf is not None)
    return repr(tree.map_structure(lambda leaf: leaf is None, structure))


def eagerly(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Takes what `Compiled` does, but runs the Python code each time."""

    def run(data: Any) -> Any:
        results = function(tree.map_structure(lambda leaf: leaf if leaf is None else as_tensor(leaf), data))
        if THREAD.frame is None:
            settle()
            for leaf in tree.flatten(results):
                if isinstance(leaf, Tensor) and leaf.failure:  # Keras would swallow it, in converting the logs.
                    raise leaf.failure.report()
        return results

    return run


def _global_seed() -> Cell | None:
    generator = global_state.get_global_attribute(GLOBAL_SEED_GENERATOR)
    return None if generator is None else generator.state.cell


class Compiled:
    """Takes a structure of arrays or tensors."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self._traces: dict[Any, Traced] = {}
        self._global_seed: Cell | None = None  # The one that they read, if any does.

    def __call__(self, data: Any, just_assigned: Iterable[Cell] = ()) -> Any:
        """The values `just_assigned` go in the same call. Each choice of them has a trace of its own."""
        # In none of these may the variables on the server change.
        if THREAD.frame is not None or in_stateless_scope() or connection().is_inherited:
            return eagerly(self._function)(data)
        carried = unsent(just_assigned)
        leaves: list[Any] = []
        outline = _outline(data, leaves)
        values, types = [], []
        for leaf in leaves:
            value, dtype = self._value_of(leaf)
            values.append(value)
            types.append(TensorType(tuple(leaf.shape if isinstance(leaf, Tensor) else value.shape), dtype))
        types += [cell.type for cell in carried]
        key = (outline, *types, *carried)
        if self._global_seed is not None and self._global_seed is not _global_seed():  # Keras was seeded anew.
            self._traces, self._global_seed = {}, None
        traced = self._traces.pop(key, None)
        if traced is None:
            traced = trace(lambda *tensors: self._call_on(data, list(carried), tensors), types)
            if _global_seed() in traced.reads:
                self._global_seed = _global_seed()
        self._traces[key] = traced  # Last, as the most recently used.
        if len(self._traces) > _MOST_TRACES:
            del self._traces[next(iter(self._traces))]
        return traced.run(values, carried)

    @staticmethod
    def _value_of(leaf: Any) -> tuple[Any, str]:
        if not isinstance(leaf, Tensor | KerasVariable):
            return narrow_array(leaf)
        tensor = as_tensor(leaf)
        synchronize()
        return tensor.argument(), tensor.type.dtype

    def _call_on(self, data: Any, carried: list[Cell], tensors: Sequence[Tensor]) -> Any:
        for cell, value in zip(carried, tensors[len(tensors) - len(carried) :], strict=True):
            cell.write(value)
        inputs = iter(tensors)
        return self._function(
            tree.pack_sequence_as(data, [leaf if leaf is None else next(inputs) for leaf in tree.flatten(data)])
        )
