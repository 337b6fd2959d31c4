"""Tells how far a transfer has come, to a callback or to the terminal."""

import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


@dataclass(frozen=True)
class Progress:
    """How far a transfer has come. It never goes back, even if the transfer starts over."""

    done_bytes: int
    total_bytes: int | None
    """None if it is not known."""


ProgressOption = bool | Literal["auto"] | Callable[[Progress], object]


def is_shown(setting: object) -> bool:
    return bool(sys.stderr and sys.stderr.isatty()) if setting == "auto" else bool(setting)


class StatusLine:
    """A line of standard error that is written over."""

    def __init__(self) -> None:
        self._width = 0

    def show(self, text: str) -> None:
        print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
        self._width = len(text)

    def end(self) -> None:
        if self._width:
            print(file=sys.stderr, flush=True)
        self._width = 0


class Meter:
    """Adds up the parts of one transfer. As a context manager, it ends the line that it drew."""

    def __init__(self, setting: ProgressOption, label: str) -> None:
        self._setting = setting
        self._label = label
        self._sizes: dict[Hashable, int] = {}
        self._done: dict[Hashable, int] = {}
        self._line = StatusLine()
        self._drawn = False
        self._next_drawing = time.monotonic() + (_QUIET_SECONDS if setting == "auto" else 0)

    def __enter__(self) -> "Meter":
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            self._draw()
        self._line.end()

    def expect(self, part: Hashable, size: int) -> None:
        self._sizes[part] = size

    def track(self, part: Hashable, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Passes the chunks on. A part that is tracked again counts only what goes beyond the last time."""
        done = 0
        for chunk in chunks:
            yield chunk
            done += len(chunk)
            if done > self._done.get(part, 0):
                self._done[part] = done
                self._report()

    def _progress(self) -> Progress:
        return Progress(sum(self._done.values()), sum(self._sizes.values()) or None)

    def _report(self) -> None:
        if callable(self._setting):
            self._setting(self._progress())
        elif time.monotonic() >= self._next_drawing and is_shown(self._setting):
            self._draw()

    def _draw(self) -> None:
        progress = self._progress()
        done, total = progress.done_bytes / 2**20, (progress.total_bytes or 0) / 2**20
        amount = f"{done:.1f} of {total:.1f} MiB ({done / total:.0%})" if total else f"{done:.1f} MiB"
        self._line.show(f"{self._label}: {amount}")
        self._drawn = True
        self._next_drawing = time.monotonic() + _REDRAW_SECONDS
