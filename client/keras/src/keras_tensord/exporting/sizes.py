"""Lets Python code that was written for known sizes, as on JAX and PyTorch, run with unknown ones."""

import ast
import functools
import linecache
import sys
from collections import defaultdict
from types import FrameType
from typing import Any

from keras_tensord.engine.frames import SizeHooks
from keras_tensord.engine.tensor import Tensor, op
from keras_tensord.exporting.errors import is_library
from keras_tensord.src.adapted_ops import shape as shape_of

_Site = tuple[tuple[Any, int], ...]


def _site() -> _Site:
    """The lines of Python that are calling `reshape`."""
    lines = []
    frame: FrameType | None = sys._getframe()
    while frame and not frame.f_globals.get("__name__", "").startswith("keras_tensord.engine.function"):
        if not frame.f_globals.get("__name__", "").startswith("keras_tensord."):
            lines.append((frame.f_code, frame.f_lasti))
        frame = frame.f_back
    return tuple(lines)


def _open_axis(sizes: Any) -> int | None:
    each = sizes if isinstance(sizes, list | tuple) else []
    return next((axis for axis, size in enumerate(each) if type(size) is int and size == -1), None)


class ReshapeLog(SizeHooks):
    """What each -1 of a `reshape` comes to when all sizes are known."""

    def __init__(self) -> None:
        self.sizes: dict[_Site, list[int | None]] = defaultdict(list)

    def reshaped(self, result: Tensor, sizes: Any) -> Tensor:
        if (axis := _open_axis(sizes)) is not None:
            self.sizes[_site()].append(result.type.shape[axis])
        return result


class _Size(Tensor):
    """An unknown size. That two are equal, as in `x.shape == y.shape`, is a guess which the file's check tests."""

    __slots__ = ()
    __hash__ = Tensor.__hash__

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> Any:
        return isinstance(other, _Size) or super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return not isinstance(other, _Size) and super().__ne__(other)


class SizeReading(SizeHooks):
    """The user's code reads an unknown size as a scalar tensor, so it cannot decide by it. Keras's own expects None."""

    def __init__(self, logs: list[ReshapeLog]) -> None:
        self._logs = logs

    def _expects_none(self, module: str) -> bool:
        return is_library(module)

    def shape(self, x: Tensor, reader: FrameType) -> tuple[Any, ...]:
        # CompileLoss weighs each output's loss by the batch size, and would take None for "no weight".
        if self._expects_none(reader.f_globals.get("__name__", "")) and reader.f_code.co_qualname != "CompileLoss.call":
            return x.type.shape
        return tuple(_Size(n.type, n.graph(), n.trace) if isinstance(n, Tensor) else n for n in shape_of(x))

    def truth(self, reader: FrameType) -> bool | None:
        return _checks_in(reader.f_code.co_filename).get(reader.f_lineno)


class _FixedReshapes(SizeReading):
    """A -1 that came to the same size in all trials is that size. Were it ever another, the reshape would fail."""

    def __init__(self, logs: list[ReshapeLog]) -> None:
        super().__init__(logs)
        self._counts: dict[_Site, int] = defaultdict(int)

    def reshaped(self, result: Tensor, sizes: Any) -> Tensor:
        axis = _open_axis(sizes)
        if axis is None:
            return result
        site = _site()
        turn = self._counts[site]
        self._counts[site] += 1
        seen = {log.sizes[site][turn % len(log.sizes[site])] if log.sizes[site] else None for log in self._logs}
        if result.type.shape[axis] is not None or len(seen) != 1 or None in seen:
            return result
        fixed: Tensor = op("reshape")(result, [*sizes[:axis], *seen, *sizes[axis + 1 :]])
        return fixed


class _AlsoForKerasHub(_FixedReshapes):
    """Some of its models were written for known sizes too."""

    def _expects_none(self, module: str) -> bool:
        return is_library(module) and not module.startswith("keras_hub.")


SIZE_READINGS = SizeReading, _FixedReshapes, _AlsoForKerasHub


@functools.lru_cache(maxsize=16)
def _checks_in(file: str) -> dict[int, bool]:
    """By line, the outcome that lets code go on past an `assert`, or an `if` that only raises."""
    try:
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(file)))))
    except SyntaxError:
        return {}
    outcomes = {}
    for node in nodes:
        only_raises = isinstance(node, ast.If) and not node.orelse and isinstance(node.body[0], ast.Raise)
        if isinstance(node, ast.Assert | ast.If) and (only_raises or isinstance(node, ast.Assert)):
            is_negated = isinstance(node.test, ast.UnaryOp)
            for line in range(node.lineno, (node.test.end_lineno or node.lineno) + 1):
                outcomes[line] = only_raises == is_negated
    return outcomes
