"""Whether a file computes what its model does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def tolerance_for(model: Any) -> float:
    """Relative to the largest value. Other sizes may take other kernels, which round in other ways."""
    dtypes = {layer.compute_dtype for layer in model._flatten_layers()}
    return 5e-2 if dtypes & {"float16", "bfloat16"} else 1e-3


def difference(name: str, found: NDArray[Any], wanted: NDArray[Any], tolerance: float) -> str | None:
    """In words, or None if there is none to speak of."""
    if found.shape != wanted.shape:
        return f"{name} has the shape {found.shape} in place of {wanted.shape}"
    if "float" not in wanted.dtype.name:
        return None if np.array_equal(found.astype(wanted.dtype), wanted) else f"{name} has other values"
    found, wanted = found.astype("float64"), wanted.astype("float64")
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-3)
    is_close = np.isclose(found, wanted, rtol=0, atol=tolerance * scale, equal_nan=True)
    return None if is_close.all() else f"{name} is off by {np.abs(found[~is_close] - wanted[~is_close]).max():.3g}"


def shapes_of(inputs: Sequence[NDArray[Any]]) -> str:
    return ", ".join(str(x.shape) for x in inputs)
