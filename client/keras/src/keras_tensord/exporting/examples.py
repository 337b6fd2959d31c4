"""Values to try a model on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from keras_tensord.engine.dtypes import numpy_dtype
from keras_tensord.exporting.rehearsal import Shape
from keras_tensord.exporting.signature import Spec

_MOST_TOKENS = 64


def _tokens_of(readers: list[Any], is_text: bool) -> list[Any]:
    tokens: list[Any] = []
    for layer in readers:
        if hasattr(layer, "get_vocabulary") and not getattr(layer, "invert", False):
            known = layer.get_vocabulary(include_special_tokens=False)[:_MOST_TOKENS]
            if known and isinstance(known[0], str) == is_text:
                if hasattr(layer, "_standardize") and layer._split:
                    known = [" ".join(known[start : start + 1 + start % 4]) for start in range(len(known))]
                tokens += known
    return tokens


def _id_limit(readers: list[Any]) -> int:
    limits = (getattr(layer, "input_dim", None) or getattr(layer, "num_tokens", None) for layer in readers)
    return min(filter(None, limits), default=0)


def example(spec: Spec, shape: Shape, readers: list[Any], classes: int = 2) -> NDArray[Any]:
    """Valid for the layers that read it. Other integers are below `classes`."""
    random = np.random.default_rng([*shape, *spec.name.encode()])
    values: NDArray[Any]
    if spec.example is not None:
        rows = (np.arange(size) % have for size, have in zip(shape, spec.example.shape, strict=True))
        values = spec.example[np.ix_(*rows)] if shape else spec.example
    elif "mask" in spec.name.lower() and len(shape) == 2 and spec.dtype != "string":
        lengths = random.integers(1, max(shape[1], 2), (shape[0], 1))  # Padding follows, as a tokenizer gives it.
        values = np.arange(shape[1]) < lengths
    elif spec.dtype == "string":
        values = random.choice(np.array(_tokens_of(readers, True) or ["a", "b c", "d"], object), shape)
    elif spec.dtype == "bool":
        values = random.random(shape) < 0.7
    elif tokens := _tokens_of(readers, False):
        values = random.choice(tokens, shape)
    elif limit := _id_limit(readers) or ("int" in spec.dtype and classes):
        values = random.integers(0, limit, shape)
    else:
        values = random.uniform(0.1, 0.9, shape)  # Where logarithms and roots have values.
    return np.asarray(values, numpy_dtype(spec.dtype))
