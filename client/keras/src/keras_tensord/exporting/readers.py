"""The layers that read a model's inputs as ids or tokens. They tell which values, and which dtypes, make sense."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import keras
from keras import layers

from keras_tensord.exporting.rehearsal import Entry
from keras_tensord.exporting.signature import Spec, leaves, packed

_DTYPES = {
    layers.TextVectorization: "string",
    layers.StringLookup: "string",
    layers.IntegerLookup: "int64",
    layers.Embedding: "int32",
    layers.CategoryEncoding: "int32",
}


def _dtype_for(layer: Any) -> str | None:
    dtype = next((dtype for kind, dtype in _DTYPES.items() if isinstance(layer, kind)), None)
    return "int64" if dtype and getattr(layer, "invert", False) else dtype


def all_readers(model: Any) -> list[Any]:
    return [layer for layer in model._flatten_layers() if _dtype_for(layer)]


@contextmanager
def _watching(watched: list[Any], note: Callable[[Any, Any], None]) -> Iterator[None]:
    def spy_on(layer: Any) -> Callable[..., Any]:
        def dispatch(*args: Any, **kwargs: Any) -> Any:
            note(layer, args[0] if args else None)
            return type(layer)._dispatch_call(layer, *args, **kwargs)

        return dispatch

    for layer in watched:
        vars(layer)["_dispatch_call"] = spy_on(layer)
    try:
        yield
    finally:
        for layer in watched:
            del vars(layer)["_dispatch_call"]


def direct_readers(model: Any, specs: Any, run: Callable[[Any], Any]) -> list[list[Any]]:
    """For each input, those that get it as it is. The model need not run to its end."""
    found: list[list[Any]] = [[] for _ in leaves(specs)]
    tensors: list[Any] = []

    def note(layer: Any, argument: Any) -> None:
        for readers, tensor in zip(found, tensors, strict=True):
            if tensor is argument:
                readers.append(layer)

    def watched_run(inputs: Any) -> Any:
        tensors[:] = leaves(inputs)
        return run(inputs)

    if watched := all_readers(model):
        shapes = [tuple(size or 2 for size in spec.shape) for spec in leaves(specs)]
        with _watching(watched, note), suppress(Exception):
            Entry(specs, watched_run).trace(shapes, is_dry=True)
    return found


def with_dtypes(model: Any, specs: Any, run: Callable[[Any], Any]) -> Any:
    """Keras keeps only the shapes that a subclassed model was built with. An input is a float unless it is read."""
    flat: list[Spec] = leaves(specs)

    def completed() -> Any:
        return packed(specs, (replace(spec, dtype=spec.dtype or keras.config.floatx()) for spec in flat))

    while open_places := [place for place, spec in enumerate(flat) if not spec.dtype]:
        found = direct_readers(model, completed(), run)
        if not any(found[place] for place in open_places):
            break
        for place in open_places:
            if found[place]:
                flat[place] = replace(flat[place], dtype=_dtype_for(found[place][0]) or "")
    return completed()
