"""This process's session on a server."""

import atexit
import functools
import math
import os
import queue
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import tensord

INLINE_BYTES = 256  # A value this small travels with each call, and needs no handle.
_MOST_RELEASED_AT_ONCE = 256
_IDLE_TIMEOUT = 10  # For the session of a process that was killed. The holder keeps it in use until then.


class Connection:
    """Keras's `clear_session` leaves it alone, since live tensors outlast that."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._client = tensord.connect_from_environment(timeout=math.inf, progress=False)
        self.session = self._client.create_session(ephemeral=True, idle_timeout=_IDLE_TIMEOUT)
        self._holder = self.session.holder()
        self._unused_names: queue.SimpleQueue[str] = queue.SimpleQueue()
        threading.Thread(target=self._release_unused_names, name="tensord releases", daemon=True).start()
        self._loss: str | None = None

    @property
    def is_inherited(self) -> bool:
        """A forked process, such as a worker of a dataset, computes in its parent's session, but changes nothing."""
        return os.getpid() != self._process

    @contextmanager
    def calling(self) -> Iterator[tensord.Session]:
        """For a block that makes calls."""
        if self._loss is None:
            try:
                yield self.session
                return
            except (tensord.UnavailableError, tensord.NotFoundError) as error:
                if not self._is_lost():
                    raise
                self._loss = (
                    f"the tensord server at {self._client.address} was lost, and with it the tensors and variables of "
                    f"this process; restart the program, and load what you saved ({error})"
                )
        raise tensord.UnavailableError(self._loss) from None

    def keep(self, outputs: list[Any], updates: dict[Any, Any] | None = None) -> list[Any]:
        """Computes, and gives an array for each small result and a held tensor for each other."""
        with self.calling():
            return self._compute(outputs, updates)

    def call(self, function: tensord.Function, args: Sequence[Any]) -> list[Any]:
        """Gives arrays. Going by the holder, it first frees the values that nothing refers to."""
        with self.calling():
            return self._holder.call(function, *args, inline_bytes=sys.maxsize)

    def release_when_unused(self, named: tensord.Tensor | tensord.Function | tensord.Layer) -> None:
        """Another thread does it, since a finalizer must make no call."""
        named.when_unused(functools.partial(self._unused_names.put, named.name or ""))

    def _compute(self, outputs: list[Any], updates: dict[Any, Any] | None) -> list[Any]:
        if self.is_inherited:
            return list(self.session.eval(outputs))
        return self._holder.eval(outputs, updates=updates, inline_bytes=INLINE_BYTES)

    def _release_unused_names(self) -> None:
        with suppress(ValueError):  # gRPC's, for a channel that has been closed.
            while True:
                names = [self._unused_names.get()]
                while not self._unused_names.empty() and len(names) < _MOST_RELEASED_AT_ONCE:
                    names.append(self._unused_names.get())
                with suppress(tensord.Error):  # The program's next call will tell of a lost server.
                    self.session.release(*names)

    def _is_lost(self) -> bool:
        try:
            with tensord.call_options(timeout=1):
                self._compute([0], None)
        except (tensord.UnavailableError, tensord.NotFoundError):
            return True
        except tensord.Error:
            pass
        return False

    def close(self) -> None:
        if not self.is_inherited:
            self.session.close()
            self._client.close()


_connection: Connection | None = None
_connecting = threading.Lock()


@atexit.register  # Now, so that the program's own handlers run before it.
def _close_at_exit() -> None:
    if _connection is not None:
        _connection.close()


def connection() -> Connection:
    """Connects at the first use, to `TENSORD_SERVER` or else to a private server."""
    global _connection
    if _connection is None:
        with _connecting:
            _connection = _connection or Connection()
    return _connection
