"""What `with` blocks make current, for each thread and task."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Scopes(Generic[Item]):
    """A stack, whose scopes may end in any order."""

    def __init__(self, name: str) -> None:
        self._open: ContextVar[tuple[Item, ...]] = ContextVar(name, default=())

    def outermost_first(self) -> tuple[Item, ...]:
        return self._open.get()

    def enter(self, item: Item) -> None:
        self._open.set((*self._open.get(), item))

    def leave(self, item: Item) -> None:
        items = self._open.get()
        if places := [place for place, other in enumerate(items) if other is item]:
            self._open.set(items[: places[-1]] + items[places[-1] + 1 :])

    @contextmanager
    def of(self, item: Item) -> Iterator[Item]:
        self.enter(item)
        try:
            yield item
        finally:
            self.leave(item)
