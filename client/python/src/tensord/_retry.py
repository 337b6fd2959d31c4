"""Whether a call that failed is repeated, and when."""

import enum
import math
import random
import time
from dataclasses import dataclass

from tensord._errors import Error, InvalidArgumentError

_LONGEST_DOUBT = 300.0  # Half the time for which a server remembers a request id.
_JITTER = random.SystemRandom()  # The shared generator may be seeded, and is the program's own.


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    """How a client repeats calls that meet a broken connection or an overloaded server. Times are in seconds."""

    max_wait: float = 3.0
    """The most that the pauses of one call add up to. Zero turns retries off."""
    initial_backoff: float = 0.05
    """Each pause is drawn from the upper half of a bound that doubles from this to `max_backoff`."""
    max_backoff: float = 1.0
    generate_request_ids: bool = True
    """Gives each write an id, without which it is not repeated after a broken connection."""

    def __post_init__(self) -> None:
        if not self.max_wait >= 0:
            raise InvalidArgumentError(f"max_wait is {self.max_wait}; give zero to turn retries off")
        if not 0 < self.initial_backoff <= self.max_backoff < math.inf:
            raise InvalidArgumentError(
                f"the backoff goes from {self.initial_backoff} to {self.max_backoff} s; "
                "start above zero, and end finite and no lower"
            )


class Effect(enum.Enum):
    """How often a request changes its session when it is sent again and again."""

    NONE = enum.auto()
    ONCE = enum.auto()
    EACH_TIME = enum.auto()


class RetryableError(Exception):
    """Carries a failure to the retry loop, which users' callbacks therefore cannot set off."""

    def __init__(self, error: Error) -> None:
        self.error = error


class Backoff:
    """The pauses between the attempts of one call."""

    def __init__(self, policy: RetryPolicy, effect: Effect, timeout: float) -> None:
        self._policy = policy
        self._effect = effect
        self._timeout = timeout
        self.restart()

    def restart(self) -> None:
        self._wait_left = min(self._policy.max_wait, self._timeout)
        self._bound = self._policy.initial_backoff
        self._doubted_since: float | None = None

    @property
    def in_doubt(self) -> bool:
        """Whether an attempt that failed may have been applied."""
        return self._doubted_since is not None

    def pause_after(self, error: Error) -> float | None:
        """None if there is to be no further attempt."""
        now = time.monotonic()
        if self._effect is not Effect.NONE and error.retry_after is None and not self.in_doubt:
            self._doubted_since = now
        least = error.retry_after or 0.0
        if self._wait_left <= least:
            return None
        pause = min(max(_JITTER.uniform(self._bound / 2, self._bound), least), self._wait_left)
        if self._doubted_since is not None and (
            self._effect is Effect.EACH_TIME or now + pause - self._doubted_since > _LONGEST_DOUBT
        ):
            return None
        self._wait_left -= pause
        self._bound = min(self._bound * 2, self._policy.max_backoff)
        return pause
