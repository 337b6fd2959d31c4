"""Tells a server which names of a session this process holds, so that they go when it does."""

import threading
from contextlib import suppress

from tensord import v1
from tensord._errors import Error
from tensord._retry import RetryableError
from tensord._transport import Transport, random_name

_PERIOD = 1.0
_TIMEOUT = 5.0


class NameKeeper:
    """For as long as there are names, it has a thread and a Hold stream, which it opens again if it breaks."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._names: set[str] = set()
        self._changed = threading.Event()
        self._lock = threading.Lock()
        self._running = False

    def new_name(self, kind: str) -> str:
        """For a name or a directory of files. `kind` is a part of it, for people."""
        name = random_name(f"_tensord_held_{kind}", 12)
        with self._lock:
            self._names.add(name)
            if not self._running:
                threading.Thread(target=self._run, name="tensord names", daemon=True).start()
                self._running = True
        self._changed.set()
        return name

    def forget(self, name: str) -> None:
        """Takes no lock, and so suits a finalizer."""
        self._names.discard(name)

    def end_if_idle(self) -> None:
        if not self._names:
            self._changed.set()

    def _run(self) -> None:
        while True:
            # There is no one to tell of a failure, and the names have a lease that outlasts a few attempts.
            with suppress(Error, RetryableError, ValueError):  # The last is gRPC's for a channel that has been closed.
                self._tell()
            with self._lock:
                self._running = bool(self._names) and not self._transport.channel.closed
                if not self._running:
                    return
            with suppress(ValueError):
                self._transport.channel.pause(_PERIOD)

    def _tell(self) -> None:
        session = self._transport.session
        with self._transport.channel.converse(v1.HoldResponse, session, _TIMEOUT) as stream:
            while names := self._names.copy():
                stream.write(v1.HoldRequest(session=session, names=names))
                self._changed.wait(_PERIOD)
                self._changed.clear()
