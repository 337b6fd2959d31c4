"""Keras's dtypes. On an outside backend it asks for none of 64 bits."""

import functools
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
import numpy as np
from keras.src.backend.common import dtypes

from tensord import v1


class TensorType(NamedTuple):
    shape: tuple[int | None, ...]
    dtype: str

    @classmethod
    def of(cls, info: v1.TensorInfo) -> "TensorType":
        return cls(tuple(None if size < 0 else size for size in info.shape), info.dtype)

    def __str__(self) -> str:
        return f"{self.dtype} {self.shape}"


@functools.lru_cache(maxsize=256)
def narrowed(dtype: Any) -> str:
    """The name of the dtype that stands for this one."""
    if isinstance(dtype, np.dtype) and dtype.kind in "OSUT":
        return "string"
    name: str = dtypes.canonicalize_dtype(dtype)
    return name


@functools.cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(object if name == "string" else name)
