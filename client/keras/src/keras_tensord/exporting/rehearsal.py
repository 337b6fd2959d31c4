"""Runs of the live model, at known sizes, that leave it as it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

import tensord
from keras_tensord.engine.cell import Cell, synchronize
from keras_tensord.engine.connection import connection
from keras_tensord.engine.dtypes import TensorType, narrowed
from keras_tensord.engine.frames import current_trace
from keras_tensord.engine.function import Traced, trace
from keras_tensord.engine.tensor import Tensor, as_tensor, op
from keras_tensord.exporting.signature import leaves, packed
from keras_tensord.exporting.sizes import ReshapeLog
from keras_tensord.src.layer import reads_wide_ids

Shape = tuple[int, ...]
Run = Callable[[Any], dict[str, Any]]


@dataclass
class Trial:
    """What the live model makes of some inputs."""

    inputs: list[NDArray[Any]]
    outputs: dict[str, NDArray[Any]]
    changes: dict[Cell, float]
    """For each variable that it would assign, its `distance`."""
    reshapes: ReshapeLog


@dataclass
class Entry:
    """A function of the file."""

    inputs: Any
    """A structure of `Spec`."""
    run: Run
    """From such a structure of tensors to the outputs by name."""
    trials: list[Trial] = field(default_factory=list)

    def trace(self, shapes: Sequence[tuple[int | None, ...]], *, is_dry: bool = False) -> tuple[Traced, list[str]]:
        """Also gives the names of the outputs. A dry one updates nothing, and gives the distances after those."""
        names: list[str] = []
        assigned: list[Cell] = []

        def function(*tensors: Tensor) -> list[Tensor]:
            outputs = self.run(packed(self.inputs, tensors))
            names[:] = outputs
            results = [as_tensor(output) for output in outputs.values()]
            frame = current_trace()
            if is_dry and frame:
                assigned[:] = [cell for cell in frame.values if cell not in frame.created]
                for cell in assigned:
                    value = frame.values[cell]
                    results.append(Tensor(TensorType((), "float32"), distance(value.graph(), cell.remote()), frame))
                frame.values.clear()
            return results

        specs = leaves(self.inputs)
        traced = trace(function, [TensorType(shape, spec.dtype) for shape, spec in zip(shapes, specs, strict=True)])
        traced.writes = traced.writes or assigned
        return traced, names

    def rehearse(self, inputs: list[NDArray[Any]]) -> Trial:
        with ReshapeLog() as reshapes:
            traced, names = self.trace([x.shape for x in inputs], is_dry=True)
        results = call(traced.function, inputs)
        changes = dict(zip(traced.writes, map(float, results[len(names) :]), strict=True))
        return Trial(inputs, dict(zip(names, results, strict=False)), changes, reshapes)


def distance(new: tensord.Tensor, old: tensord.Tensor) -> tensord.Tensor:
    """How far a variable has moved. One number spares copying all weights to compare them."""
    ops = tensord.ops
    return ops.cast(ops.sum(ops.absolute(ops.cast(new, "float32") - ops.cast(old, "float32"))), "float32")


def call(function: tensord.Function, inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    synchronize()
    with connection().calling():
        results = function.call(inputs)
    return results if isinstance(results, list) else [results]


def narrowing(model: Any, run: Run) -> Run:
    """The file takes the declared dtypes. Keras computes with 32 bits, but a lookup or a hash needs all of an id."""
    kept = "int64" if reads_wide_ids(model) else ""

    def narrow(x: Tensor) -> Any:
        dtype = x.type.dtype
        return x if dtype in (kept, narrowed(dtype)) else op("cast")(x, dtype)

    return lambda inputs: run(packed(inputs, map(narrow, leaves(inputs))))
