"""The settings that a client has, and that a block of code can override."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tensord._errors import InvalidArgumentError
from tensord._progress import ProgressOption


@dataclasses.dataclass(frozen=True)
class CallOptions:
    timeout: float = 60.0
    progress: ProgressOption = "auto"

    def __post_init__(self) -> None:
        if self.timeout is None or not self.timeout > 0:
            raise InvalidArgumentError(f"the timeout is {self.timeout}; give seconds above zero, or math.inf for none")
        if self.progress not in (True, False, "auto") and not callable(self.progress):
            raise TypeError(f"progress is {self.progress!r}; give True, False, 'auto' or a function")

    def in_this_context(self) -> "CallOptions":
        overrides = _OVERRIDES.get()
        return dataclasses.replace(self, **overrides) if overrides else self


_OVERRIDES: ContextVar[dict[str, Any] | None] = ContextVar("tensord_call_options", default=None)


@contextmanager
def call_options(*, timeout: float | None = None, progress: ProgressOption | None = None) -> Iterator[None]:
    """Overrides every client's `timeout` or `progress`, for the calls that this thread or task makes in the block."""
    given: dict[str, Any] = {"timeout": timeout, "progress": progress}
    given = {name: value for name, value in given.items() if value is not None}
    CallOptions(**given)  # Refuses bad values here, rather than in some later call.
    token = _OVERRIDES.set({**(_OVERRIDES.get() or {}), **given})
    try:
        yield
    finally:
        _OVERRIDES.reset(token)
