"""What `with` blocks make current, for each thread and task."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Generic, TypeVar

from tensord._errors import FailedPreconditionError

if TYPE_CHECKING:
    from tensord._session import Session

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


SESSIONS: "Scopes[Session]" = Scopes("tensord_sessions")


def get_session() -> "Session":
    """The session of the innermost `with session:` or `with session.as_default():`."""
    if sessions := SESSIONS.outermost_first():
        return sessions[-1]
    raise FailedPreconditionError(
        "no session is current, and a tensor of constants alone has none of its own; "
        "use `with session.as_default():`, or pass the tensor to session.eval"
    )
