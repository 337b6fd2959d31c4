"""Where a session is, and the names that this process keeps in it for its own purposes."""

import atexit
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from google.protobuf.message import Message

from tensord import v1
from tensord._channel import LONGEST_CLEAN_UP, Response
from tensord._errors import Error, NotFoundError
from tensord._name_keeper import NameKeeper
from tensord._options import call_options
from tensord._transport import Transport

_HOLDING_NAMES: set["RemoteSession"] = set()


@contextmanager
def cleaning_up() -> Iterator[None]:
    """For calls whose failure there is no one to tell of. A timeout that cut the work short does not cut them."""
    with suppress(Error), call_options(timeout=LONGEST_CLEAN_UP):
        yield


class RemoteSession:
    """What handles know of their session."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.name = transport.session
        self.call_count = 0
        self.keeper = NameKeeper(transport)
        self._held: dict[str, Callable[[], None] | None] = {}
        self._abandoned: deque[str] = deque()

    def __str__(self) -> str:
        return f"session '{self.name}' at {self.transport.channel.address}"

    def is_same(self, other: "RemoteSession") -> bool:
        """Under other credentials, the name may mean another tenant's session."""
        return other is self or (
            str(other) == str(self)
            and other.transport.channel.access.credentials == self.transport.channel.access.credentials
        )

    def call(self, request: Message, response_type: type[Response], *, reads_only: bool = False) -> Response:
        if self._abandoned:
            self._release_abandoned()
        self.call_count += 1
        fields: Any = request
        fields.session = self.name
        return self.transport.call(request, response_type, reads_only=reads_only)

    @contextmanager
    def new_name(self, kind: str) -> Iterator[str]:
        """For something that the block makes. It is released at the end, unless the block has called `hold`."""
        name = self.keeper.new_name(kind)
        try:
            yield name
        finally:
            if name not in self._held:
                self._release_quietly([name])

    def hold(self, name: str, owner: object, before_release: Callable[[], None] | None = None) -> None:
        """Has `name` released once `owner` is collected: by the next call, since a finalizer must make none."""
        self._held[name] = before_release
        _HOLDING_NAMES.add(self)
        weakref.finalize(owner, self._abandoned.append, name)
        if before_release is None:  # Then the server need not wait for a next call.
            weakref.finalize(owner, self.keeper.forget, name)

    def release_held(self) -> None:
        self._abandoned.extend(self._held.copy())
        self._release_abandoned()

    def _release_abandoned(self) -> None:
        names = set()
        with suppress(IndexError):
            while True:
                names.add(self._abandoned.popleft())
        held = {name: self._held.pop(name, None) for name in names if name in self._held}
        if not self._held:
            _HOLDING_NAMES.discard(self)
        try:
            for before_release in filter(None, held.values()):
                before_release()
        finally:
            self._release_quietly(list(held))

    def _release_quietly(self, names: list[str]) -> None:
        for name in names:
            self.keeper.forget(name)
        self.keeper.end_if_idle()
        with cleaning_up():
            for name in names:
                with suppress(NotFoundError):  # It was never made, has lapsed, or the session was cleared.
                    self.transport.call(v1.ReleaseRequest(session=self.name, names=[name]), v1.ReleaseResponse)


def release_held_names(transport: Transport | None = None) -> None:
    """Does so for every session on the connection of `transport`, or on any."""
    for remote in _HOLDING_NAMES.copy():
        if transport is None or remote.transport.channel is transport.channel:
            remote.release_held()


atexit.register(release_held_names)
