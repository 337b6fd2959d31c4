"""Arrays as tensors."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from keras_tensord.engine.dtypes import narrowed, numpy_dtype
from keras_tensord.engine.lazy import LARGEST_WAITING_ARRAY, Lazy

AnyLazy = TypeVar("AnyLazy", bound=Lazy)


def has_wide_ids(array: NDArray[Any]) -> bool:
    """Such an array alone keeps its 64 bits, since a lookup or a hash would otherwise take other ids."""
    return bool(array.dtype == np.int64 and array.size and (array.max() >= 1 << 31 or array.min() < -1 << 31))


def narrow_array(value: Any, dtype: str | None = None) -> tuple[NDArray[Any], str]:
    """It may share the value's memory."""
    if hasattr(value, "toarray"):  # One of SciPy's.
        value = value.toarray()
    array = np.asarray(value)
    if array.dtype == object and array.size and not isinstance(array.flat[0], str | bytes):
        array = np.array(array.tolist())  # Such as the columns of a table that has several dtypes.
        if array.dtype == object:
            raise ValueError(f"a tensor holds numbers or strings, but this {type(value).__name__} holds other objects")
    dtype = "int64" if dtype in (None, "int64") and has_wide_ids(array) else narrowed(dtype or array.dtype)
    return array.astype(numpy_dtype(dtype), copy=False), dtype


def from_array(kind: type[AnyLazy], value: Any, dtype: str | None = None) -> AnyLazy:
    """Later changes to the value do not reach the tensor."""
    array, dtype = narrow_array(value, dtype)
    is_large = array.nbytes > LARGEST_WAITING_ARRAY
    tensor: AnyLazy = kind.of_array(array if is_large else array.copy(), dtype)
    if is_large:
        tensor.graph()  # Sending it now spares a copy.
    return tensor
