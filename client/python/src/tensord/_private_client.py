"""Clients that bring their own server."""

import math
import os

import grpc

from tensord._channel import Channel
from tensord._client import Client
from tensord._credentials import Credentials
from tensord._errors import UnavailableError
from tensord._options import CallOptions
from tensord._progress import ProgressOption
from tensord._retry import RetryableError, RetryPolicy
from tensord._server_process import ServerProcess
from tensord._transport import Transport

_NEVER_MS = 2**31 - 1
_LONGEST_DYING = 2.0  # A process's sockets close a moment before its status is known.


class _PrivateChannel(Channel):
    """Knows whether its server runs, so it needs no pings, and does not retry in vain."""

    def __init__(self) -> None:
        self._server = ServerProcess()
        options: dict[str, int | str] = {"grpc.keepalive_time_ms": _NEVER_MS, "grpc.client_idle_timeout_ms": _NEVER_MS}
        super().__init__(self._server.address, Credentials(), options)

    def close(self) -> None:
        super().close()
        self._server.stop()

    def _metadata(self, session: str) -> tuple[tuple[str, str], ...]:
        metadata = super()._metadata(session)
        if loss := self._loss():  # By now its address could be someone else's.
            raise loss
        return metadata

    def _translated(self, failure: grpc.RpcError, timeout: float) -> Exception:
        translated = super()._translated(failure, timeout)
        is_outage = isinstance(translated, RetryableError) and isinstance(translated.error, UnavailableError)
        return (is_outage and self._loss(_LONGEST_DYING)) or translated

    def _loss(self, patience: float = 0) -> UnavailableError | None:
        if ending := self._server.ending(patience):
            return UnavailableError(f"the private tensord server is gone, with all that it held: it {ending}")
        return None


class _PrivateClient(Client):
    def __init__(self, retry: RetryPolicy, options: CallOptions) -> None:
        self._transport = Transport(_PrivateChannel(), retry, options)


def start_server(
    *, timeout: float = math.inf, retry: RetryPolicy | None = None, progress: ProgressOption = "auto"
) -> Client:
    """Starts a server that no other user can reach and that stores nothing, and gives a client of it.

    The server ends when the client is closed, when neither it nor anything made with it is left, or with this process.
    The options are those of `Client`.
    """
    # An id makes the server keep a write's answer for a repeat, and this connection breaks only with the server.
    return _PrivateClient(retry or RetryPolicy(generate_request_ids=False), CallOptions(timeout, progress))


def connect_from_environment(
    *, timeout: float | None = None, retry: RetryPolicy | None = None, progress: ProgressOption = "auto"
) -> Client:
    """A client of the server that TENSORD_SERVER names, with `Credentials.from_environment()`, or else `start_server`.

    By default `timeout` is that of `Client` in the first case, and none in the second.
    """
    if not (address := os.environ.get("TENSORD_SERVER")):
        return start_server(timeout=math.inf if timeout is None else timeout, retry=retry, progress=progress)
    timeout = CallOptions.timeout if timeout is None else timeout
    return Client(address, credentials=Credentials.from_environment(), timeout=timeout, retry=retry, progress=progress)
