"""The types of a function's results, from those of its arguments."""

from collections.abc import Callable
from typing import Any

from keras.src import tree
from keras.src.backend.common import KerasTensor, StatelessScope, SymbolicScope

from keras_tensord.engine.connection import connection
from keras_tensord.engine.dtypes import TensorType, narrowed
from keras_tensord.engine.frames import Trace
from keras_tensord.engine.tensor import Tensor

# Python code computes with sizes, so unknown ones get two odd values in turn. What differs then is unknown.
_TRIAL_SIZES = 83, 89


def _specs_for(size: int, function: Callable[..., Any], arguments: Any) -> Any:
    def stand_in(x: Any) -> Any:
        if not isinstance(x, KerasTensor):
            return x
        type = TensorType(tuple(size if known is None else known for known in x.shape), narrowed(x.dtype))
        return Tensor(type, connection().session.stand_in(*type), frame)

    with Trace() as frame, StatelessScope():  # What one trial assigns must not reach the next.
        args, kwargs = tree.map_structure(stand_in, arguments)
        results = function(*args, **kwargs)
        return tree.map_structure(lambda y: KerasTensor(*y.type) if isinstance(y, Tensor) else y, results)


def _common_spec(first: Any, second: Any) -> Any:
    if not isinstance(first, KerasTensor):
        return first
    sizes = [size if size == other else None for size, other in zip(first.shape, second.shape, strict=True)]
    return KerasTensor(sizes, first.dtype)


def compute_output_spec(fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    arguments = args, kwargs
    with StatelessScope(), SymbolicScope():
        specs = _specs_for(_TRIAL_SIZES[0], fn, arguments)
        if any(isinstance(x, KerasTensor) and None in x.shape for x in tree.flatten(arguments)):
            specs = tree.map_structure(_common_spec, specs, _specs_for(_TRIAL_SIZES[1], fn, arguments))
    return specs
