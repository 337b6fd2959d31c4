"""The blocks in which a thread builds a graph, and must not have it replaced by values."""

import threading
import weakref
from collections.abc import Iterator
from types import FrameType
from typing import Any, Self


class Frame:
    """A block whose tensors keep their history until it ends, for gradients. They still have values."""

    def __init__(self) -> None:
        self.parent: Frame | None = None
        self.trace: Trace | None = None
        """The innermost, which may be this."""
        self.is_open = False
        self.values: dict[Any, Any] = {}
        """What variables read as within it, by their cells."""
        self.made: list[weakref.ref[Any]] = []

    def __enter__(self) -> Self:
        self.parent, THREAD.frame = THREAD.frame, self
        self.trace = self if isinstance(self, Trace) else None if self.parent is None else self.parent.trace
        self.is_open = True
        return self

    def __exit__(self, *exception: object) -> None:
        THREAD.frame = self.parent
        self.is_open = False
        made, self.made, self.values = self.made, [], {}
        for reference in made:
            if (tensor := reference()) is not None:
                tensor.await_turn()


class Trace(Frame):
    """A block whose inputs have no values yet. What is assigned in it reaches no variable, but stays in `values`."""

    def __init__(self) -> None:
        super().__init__()
        self.created: set[Any] = set()
        """The cells of the variables that were made in it."""


class SizeHooks:
    """A block in which an export has a say in what Python code learns of unknown sizes."""

    def __enter__(self) -> Self:
        THREAD.size_hooks = self
        return self

    def __exit__(self, *exception: object) -> None:
        THREAD.size_hooks = None

    def shape(self, x: Any, reader: FrameType) -> tuple[Any, ...]:
        """What that code reads as a shape that has unknown sizes."""
        return tuple(x.type.shape)

    def truth(self, reader: FrameType) -> bool | None:
        """What it may take a traced condition to be, if anything."""
        return None

    def reshaped(self, result: Any, sizes: Any) -> Any:
        return result


class _Thread(threading.local):
    frame: Frame | None = None
    size_hooks: SizeHooks | None = None


THREAD = _Thread()


def open_frames() -> Iterator[Frame]:
    """From the innermost out."""
    frame = THREAD.frame
    while frame is not None:
        yield frame
        frame = frame.parent


def current_trace() -> Trace | None:
    return None if THREAD.frame is None else THREAD.frame.trace
