"""Finds the sizes that a model takes, and tries it at two of them."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Any

import tensord
from keras_tensord.exporting.errors import ExportError, place_of, summary
from keras_tensord.exporting.examples import example
from keras_tensord.exporting.readers import all_readers, direct_readers
from keras_tensord.exporting.rehearsal import Entry, Shape, Trial
from keras_tensord.exporting.signature import Spec, leaves, packed

# A first size and the step to that of the next axis. Later ones suit short tables, patches, pooling and audio.
_SIZES = (
    (5, 2),
    (37, 4),
    (11, 2),
    (4, 2),
    (3, 1),
    (16, 8),
    (32, 16),
    (64, 32),
    (96, 32),
    (224, 32),
    (448, 32),
    (4096, 512),
)
_MOST_ELEMENTS = 1 << 23
_BATCH_SIZES = (2, 3), (4, 8)
# Which unknown axes have one size, from the boldest guess on. Names such as `encoder_mask` tell.
_TIES: list[Callable[[Spec, int], Hashable]] = [
    lambda spec, axis: (spec.name, axis),
    lambda spec, axis: (spec.name.partition("_")[0], axis),
    lambda spec, axis: axis,
    lambda spec, axis: None,
]


def attempt(work: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Gives the error with which the model refuses, if it does."""
    try:
        return work(*args, **kwargs)
    except (tensord.UnavailableError, ExportError):
        raise
    except Exception as error:
        return error


def loosened(entry: Entry, *, batch_only: bool) -> Any:
    """The inputs, with those sizes unknown that were only one case among others that the model takes."""
    specs: list[Spec] = leaves(entry.inputs)
    groups: dict[int | None, list[tuple[int, int]]] = {}
    for place, spec in enumerate(specs):
        for axis, size in enumerate(spec.shape if spec.is_one_case else ()):
            is_channels = axis == len(spec.shape) - 1 and axis > 1 and "float" in spec.dtype
            if size and (axis == 0 or not (batch_only or is_channels or size == 1)):
                groups.setdefault(size if axis else None, []).append((place, axis))

    def changed(axes: list[tuple[int, int]], change: Callable[[int], int | None]) -> list[tuple[int | None, ...]]:
        return [
            tuple(change(size) if size and (place, axis) in axes else size for axis, size in enumerate(spec.shape))
            for place, spec in enumerate(specs)
        ]

    def takes(axes: list[tuple[int, int]], change: Callable[[int], int]) -> bool:
        shapes = [tuple(size or _SIZES[0][0] for size in shape) for shape in changed(axes, change)]
        return not isinstance(attempt(entry.trace, shapes, is_dry=True), Exception)

    if not groups or not takes([], int):  # That also builds the model, at the sizes that were meant.
        free = groups.get(None, [])
    else:
        changes: list[Callable[[int], int]] = [lambda size: size * 2, lambda size: size - 1 if size > 2 else 3]
        free = [axis for axes in groups.values() if any(takes(axes, each) for each in changes) for axis in axes]
    shapes = changed(free, lambda _: None)
    return packed(
        entry.inputs,
        (replace(spec, shape=shape, seen=spec.shape) for spec, shape in zip(specs, shapes, strict=True)),
    )


def _shapes(specs: list[Spec], batch: int, first: int, step: int, tie: Callable[[Spec, int], Hashable]) -> list[Shape]:
    sizes: dict[Hashable, int] = {}

    def size_of(spec: Spec, axis: int) -> int:
        return sizes.setdefault(tie(spec, axis), first + step * len(sizes)) if axis else batch

    return [tuple(size or size_of(spec, axis) for axis, size in enumerate(spec.shape)) for spec in specs]


def _candidates(specs: list[Spec], batch: int) -> Iterator[list[Shape]]:
    for first, step in _SIZES:
        for tie in _TIES:
            shapes = _shapes(specs, batch, first, step, tie)
            if first == _SIZES[0][0] or max(map(math.prod, shapes)) <= _MOST_ELEMENTS:
                yield shapes
    seen = [spec.seen or (spec.shape if spec.example is None else spec.example.shape) for spec in specs]
    for factor in 1, 2:
        yield [
            tuple(size or (factor * (was[axis] or 1) if axis else batch) for axis, size in enumerate(spec.shape))
            for spec, was in zip(specs, seen, strict=True)
        ]


def _all_vary(specs: list[Spec], first: Trial, shapes: list[Shape]) -> bool:
    return all(
        size is not None or before != now
        for spec, x, shape in zip(specs, first.inputs, shapes, strict=True)
        for size, before, now in zip(spec.shape, x.shape, shape, strict=True)
    )


def find_trials(model: Any, entry: Entry) -> list[Trial]:
    """Two, in which every unknown size differs unless the model takes no other."""
    specs: list[Spec] = leaves(entry.inputs)
    readers = [
        found or ([] if "float" in spec.dtype else all_readers(model))
        for spec, found in zip(specs, direct_readers(model, entry.inputs, entry.run), strict=True)
    ]
    refusals: dict[tuple[Shape, ...], Exception] = {}

    def first_taken(candidates: Iterator[list[Shape]]) -> Trial | None:
        for shapes in candidates:
            if tuple(shapes) not in refusals:
                outcome: Trial | Exception = attempt(entry.rehearse, list(map(example, specs, shapes, readers)))
                if isinstance(outcome, Trial):
                    return outcome
                refusals[tuple(shapes)] = outcome
        return None

    for batch, other_batch in _BATCH_SIZES:
        if first := first_taken(_candidates(specs, batch)):
            if all(None not in spec.shape for spec in specs):
                return [first]
            batches = other_batch, 2 * batch
            others = [shapes for size in batches for shapes in _candidates(specs, size)]
            varied = (shapes for shapes in others if _all_vary(specs, first, shapes))
            return [first, *filter(None, [first_taken(itertools.chain(varied, others))])]
    tried = tuple(_shapes(specs, _BATCH_SIZES[0][0], *_SIZES[0], _TIES[-1]))
    error = refusals[tried]
    inputs = ", ".join(f"{spec.name} {spec.dtype} {shape}" for spec, shape in zip(specs, tried, strict=True))
    raise ExportError(
        f"the model {model.name!r} fails{place_of(error)} on {inputs}, and at the other sizes that were tried: "
        f"{summary(error)}. If those inputs are wrong, give example arrays as input_signature"
    ) from error
