"""The ops for which Keras expects something of Python: another structure, or no tensor at all."""

from collections.abc import Callable
from typing import Any

import numpy as np
from keras.src import tree
from keras.src.backend.common import KerasVariable
from keras.src.backend.common.backend_utils import vectorize_impl
from numpy.typing import NDArray

from keras_tensord.engine.lazy import settle
from keras_tensord.engine.parameters import as_plain
from keras_tensord.engine.tensor import Tensor, as_tensor, op
from keras_tensord.src.control_flow import vectorized_map

__all__ = [
    "_get_complex_tensor_from_tuple",
    "array",
    "bartlett",
    "blackman",
    "cast",
    "cholesky",
    "convert_to_numpy",
    "convert_to_tensor",
    "einsum",
    "hamming",
    "hanning",
    "is_tensor",
    "kaiser",
    "ndim",
    "rot90",
    "shape",
    "size",
    "stop_gradient",
    "vectorize",
]


def convert_to_tensor(x: Any, dtype: Any = None, sparse: bool | None = None, ragged: bool | None = None) -> Tensor:
    if sparse or ragged:
        raise ValueError(f"`{'sparse' if sparse else 'ragged'}=True` is not supported with the tensord backend")
    return as_tensor(x, dtype)


def array(x: Any, dtype: Any = None) -> Tensor:
    return as_tensor(x, dtype)


def cast(x: Any, dtype: Any) -> Tensor:
    return as_tensor(x, dtype)


def convert_to_numpy(x: Any) -> NDArray[Any]:
    return as_tensor(x).numpy() if isinstance(x, Tensor | KerasVariable) else np.array(x)


def is_tensor(x: object) -> bool:
    return isinstance(x, Tensor)


def shape(x: Any) -> tuple[Any, ...]:
    """A size that is not known until a traced function is called is a scalar tensor."""
    sizes = tuple(x.shape) if hasattr(x, "shape") else as_tensor(x).shape
    if None not in sizes:
        return sizes
    vector = op("shape")(x)
    return tuple(vector[axis] if size is None else size for axis, size in enumerate(sizes))


def ndim(x: Any) -> int:
    return len(x.shape) if hasattr(x, "shape") else as_tensor(x).ndim


def size(x: Any) -> Any:
    return as_tensor(x).size


def stop_gradient(variable: Any) -> Any:
    return tree.map_structure(lambda x: x if x is None else op("stop_gradient")(x), variable)


def _mapped(function: Callable[..., Any], axes: tuple[int | None, ...]) -> Callable[..., Any]:
    """An argument whose axis is None goes whole to each call."""

    def apply(*args: Any) -> Any:
        sequences = {place: args[place] for place, axis in enumerate(axes) if axis is not None}
        return vectorized_map(lambda each: function(*(each.get(place, x) for place, x in enumerate(args))), sequences)

    return apply


def vectorize(pyfunc: Callable[..., Any], *, excluded: Any = None, signature: str | None = None) -> Any:
    return vectorize_impl(pyfunc, _mapped, excluded=excluded, signature=signature)


def cholesky(x: Any, upper: bool = False) -> Any:
    """It does not wait, since programs catch its error to learn that a matrix is not positive definite."""
    factor = op("cholesky")(x, upper)
    if not factor.trace:
        settle()
        factor.graph()
    return factor


def einsum(subscripts: str, *operands: Any, **kwargs: Any) -> Any:
    """The options are hints on the order of products, except for the dtype that they are summed in."""
    dtype = kwargs.get("preferred_element_type")
    if dtype is None:
        return op("einsum")(subscripts, *operands)
    return as_tensor(op("einsum")(subscripts, *(as_tensor(x, dtype) for x in operands)), dtype)


def rot90(array: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    return op("rot90")(array, k, axes)


def _length(x: Any) -> Any:
    """Keras takes that of a window in any dtype."""
    return as_plain(as_tensor(x, "int32"))


def _window(name: str) -> Callable[[Any], Any]:
    return lambda x: op(name)(_length(x))


bartlett, blackman, hamming, hanning = map(_window, ["bartlett", "blackman", "hamming", "hanning"])


def kaiser(x: Any, beta: Any) -> Any:
    return op("kaiser")(_length(x), beta)


def _get_complex_tensor_from_tuple(x: Any) -> Any:
    raise NotImplementedError("the tensord backend has no complex dtypes; keep the two parts apart, as ops.fft does")
