"""A case for each op of the registry, at a small and a large size and along each axis."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from op_arguments import ALONG_ONE_AXIS, BY_PARAMETER, Draw, arguments_of

import tensord

SIDES = {"small": 64, "large": 1024}  # An operand has about the square of this in elements.


def find_op(library: ModuleType, name: str) -> Callable[..., Any]:
    """In `tensord.ops`, or in Keras."""
    if library is not tensord.ops and not name.startswith("random."):
        library = library.ops
    return functools.reduce(getattr, name.split("."), library)


def first_result(results: object) -> np.ndarray:
    return np.asarray(results[0] if isinstance(results, list | tuple) else results)


def map_arrays(function: Callable[[np.ndarray], object], value: object) -> object:
    if isinstance(value, dict):
        return {key: map_arrays(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map_arrays(function, item) for item in value)
    return function(value) if isinstance(value, np.ndarray) else value


@dataclass(frozen=True)
class Case:
    op: str
    size: str
    variant: str = ""  # An axis, or a key of the op's arguments.

    @staticmethod
    def named(name: str) -> "Case":
        return Case(*name.split("/"))

    @property
    def name(self) -> str:
        return f"{self.op}/{self.size}/{self.variant}"

    @functools.cached_property
    def arguments(self) -> dict[str, object]:
        draw = Draw(SIDES[self.size])
        given = dict(arguments_of(self.op)[self.variant if not self.variant.isdigit() else ""](draw))
        for name, parameter in parameters_of(self.op).items():
            if name == "axis" and self.variant.isdigit():
                given[name] = int(self.variant)
            elif name not in given and parameter.default is parameter.empty and "*" not in given:
                given[name] = BY_PARAMETER.get(name, Draw.normal)(draw)
        return given

    def arrays(self) -> list[np.ndarray]:
        arrays: list[np.ndarray] = []
        map_arrays(arrays.append, self.arguments)
        return arrays

    def apply(self, library: ModuleType, operands: Sequence[object]) -> Any:  # noqa: ANN401
        """Calls the op with `operands` in the places of the arrays."""
        remaining = iter(operands)
        keywords = map_arrays(lambda _: next(remaining), self.arguments)
        return find_op(library, self.op)(*keywords.pop("*", ()), **keywords)


def parameters_of(op: str) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(find_op(tensord.ops, op)).parameters)


def cases_of(op: str, size: str) -> Iterator[Case]:
    for variant in arguments_of(op):
        has_axes = not variant and "axis" in parameters_of(op) and op not in ALONG_ONE_AXIS
        yield from (Case(op, size, name) for name in (("0", "1") if has_axes else (variant,)))
