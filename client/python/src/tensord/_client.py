"""A connection to a server, and the sessions that it opens."""

import dataclasses
import math
from contextlib import AbstractContextManager
from typing import cast

from tensord import v1
from tensord._channel import Channel
from tensord._credentials import Credentials
from tensord._current_session import SESSIONS, current_session
from tensord._errors import InvalidArgumentError
from tensord._options import CallOptions
from tensord._progress import ProgressOption
from tensord._remote import RemoteSession, cleaning_up, release_held_names
from tensord._retry import RetryPolicy
from tensord._session_contents import SessionContents
from tensord._transport import Transport, random_name

_DEFAULT_SESSION = "default"


class Session(SessionContents):
    """Tensors, models, objects, files and settings on a server. `connect` and `Client` make one.

    As a context manager it is the current session of the block, and is closed at its end.
    """

    def __init__(self, client: "Client", remote: RemoteSession) -> None:
        self.client = client
        self._remote = remote
        self._owns_client = False
        self._owned = False

    @property
    def name(self) -> str:
        return self._remote.name

    def __enter__(self) -> "Session":
        SESSIONS.enter(self)
        return self

    def __exit__(self, *_: object) -> None:
        SESSIONS.leave(self)
        self.close()

    def __repr__(self) -> str:
        return f"<tensord.Session '{self.name}' at {self.client.address}>"

    def as_default(self) -> AbstractContextManager["Session"]:
        """Makes it the current session of a block, without closing it."""
        return cast("AbstractContextManager[Session]", SESSIONS.of(self))

    def close(self) -> None:
        """Deletes a session from `create_session`, and closes the connection of one from `connect`.

        It does not report a server that is out of reach, as `delete` does.
        """
        if self._owned:
            with cleaning_up():
                self.delete()
        self._remote.release_held()
        if self._owns_client:
            self.client.close()

    def detach(self) -> None:
        """Lets a session from `create_session` outlive `close`."""
        self._owned = False

    def delete(self) -> None:
        """Drops the session with all that it holds. `default` can only be cleared."""
        self._remote.call(v1.DeleteSessionRequest(), v1.DeleteSessionResponse)
        self.detach()


class Client:
    """A connection, which is made at the first call and remade when it is lost. As a context manager, it closes it.

    `timeout` is in seconds, for each call or each chunk of a stream. `progress` says whether transfers are shown on
    standard error, by default long ones on a terminal, or is a function that gets a `Progress` after each chunk.
    """

    def __init__(
        self,
        address: str,
        *,
        credentials: Credentials | None = None,
        timeout: float = CallOptions.timeout,
        retry: RetryPolicy | None = None,
        progress: ProgressOption = "auto",
    ) -> None:
        options = CallOptions(timeout, progress)
        self._transport = Transport(Channel(address, credentials or Credentials()), retry or RetryPolicy(), options)

    @property
    def address(self) -> str:
        return self._transport.channel.address

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tensord.Client {self.address}>"

    def close(self) -> None:
        release_held_names(self._transport)
        self._transport.channel.close()

    def session(self, name: str = _DEFAULT_SESSION) -> Session:
        """A session that exists, and that outlives its `close`. This makes no call."""
        return self._attach(name or _DEFAULT_SESSION, wants_ids=True)

    def create_session(
        self, name: str | None = None, *, ephemeral: bool = False, idle_timeout: float | None = None
    ) -> Session:
        """A new session, which its `close` deletes.

        An `ephemeral` one is in the server's memory alone, which makes writes faster. With `idle_timeout` the server
        deletes it once no call has used it for so many seconds.
        """
        request = v1.CreateSessionRequest(session=name or random_name("session-"), ephemeral=ephemeral)
        if idle_timeout is not None:
            if not 0 < idle_timeout < math.inf:
                raise InvalidArgumentError(f"idle_timeout is {idle_timeout}; give seconds above zero, or None")
            request.idle_timeout.FromNanoseconds(math.ceil(idle_timeout * 1e9))
        dataclasses.replace(self._transport, session=request.session).call(request, v1.CreateSessionResponse)
        session = self._attach(request.session, wants_ids=not ephemeral)
        session._owned = True
        return session

    def list_sessions(self) -> list[v1.SessionInfo]:
        return list(self._transport.call(v1.ListSessionsRequest(), v1.ListSessionsResponse).sessions)

    def list_ops(self) -> list[v1.OpInfo]:
        return list(self._transport.call(v1.ListOpsRequest(), v1.ListOpsResponse).ops)

    def _attach(self, name: str, wants_ids: bool) -> Session:
        return Session(self, RemoteSession(dataclasses.replace(self._transport, session=name, wants_ids=wants_ids)))


def connect(
    address: str = "127.0.0.1:50051",
    session: str = _DEFAULT_SESSION,
    *,
    credentials: Credentials | None = None,
    timeout: float = CallOptions.timeout,
    retry: RetryPolicy | None = None,
    progress: ProgressOption = "auto",
) -> Session:
    """Gives a session that exists, on a connection of its own, or fails at once. The options are those of `Client`.

    Closing it closes the connection, and leaves the session on the server.
    """
    attached = Client(address, credentials=credentials, timeout=timeout, retry=retry, progress=progress).session(
        session
    )
    attached._owns_client = True
    try:
        attached.backend()
    except BaseException:
        attached.close()
        raise
    return attached


def get_session() -> Session:
    """The session of the innermost `with session:` or `with session.as_default():`."""
    return cast(Session, current_session())  # Only a Session makes itself current.
