"""Single attempts at RPCs. This is where gRPC's calls and failures become ours."""

import os
import queue
import re
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.message import Message

from tensord._credentials import Access, Credentials
from tensord._errors import (
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    ResourceExhaustedError,
    UnavailableError,
    make_error,
)
from tensord._forks import ask_parent, serve_forks
from tensord._retry import RetryableError

Response = TypeVar("Response", bound=Message)

LARGEST_MESSAGE = 2**31 - 1  # The limit of Protocol Buffers.
LONGEST_CLEAN_UP = 5.0  # A server that has stopped answering should not hold up the end of a program for long.
_LONGEST_TIMEOUT = 30 * 86400.0  # Much more would overflow the timers of some platforms.
_CHANNEL_OPTIONS: dict[str, int | str] = {
    "grpc.max_receive_message_length": -1,
    "grpc.use_local_subchannel_pool": 1,  # Or all clients of an address would share one socket.
    # While gRPC waits to reconnect, calls fail without trying. Its own wait grows to two minutes.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 500,
    "grpc.keepalive_time_ms": 30_000,
    "grpc.http2.max_pings_without_data": 0,  # A long call is silent.
}
# A proxy that loses its server resets the stream, which gRPC reports under these codes.
_CODES_OF_RESETS = (
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
)


def _path_of(response_type: Any) -> str:
    """Each RPC has a response type of its own."""
    descriptor = response_type.DESCRIPTOR
    (service,) = descriptor.file.services_by_name.values()
    return f"/{service.full_name}/{descriptor.name.removesuffix('Response')}"


def _serialize(request: Message) -> bytes:
    data = request.SerializeToString()
    if len(data) > LARGEST_MESSAGE:
        raise ResourceExhaustedError(f"a request holds less than 2 GiB, not {len(data)} bytes; send less at once")
    return data


def _limit(timeout: float) -> float | None:
    return timeout if timeout <= _LONGEST_TIMEOUT else None


class _Outbox:
    """Hands requests to gRPC's thread. They are made on the caller's, so that whatever they raise reaches it."""

    def __init__(self, start: Callable[[Iterator[bytes]], Any]) -> None:
        self._queue: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._room = room = threading.Semaphore(2)
        self.call = start(self._drain())
        self.call.add_done_callback(lambda _: room.release())

    def put(self, request: Message, timeout: float) -> bool:
        """False if the call has ended. Raises FutureTimeoutError."""
        if not self._room.acquire(timeout=_limit(timeout)):
            raise grpc.FutureTimeoutError
        if self.call.done():
            return False
        self._queue.put(_serialize(request))
        return True

    def finish(self) -> None:
        self._queue.put(None)

    def cancel(self) -> None:
        self.call.cancel()
        self.finish()

    def _drain(self) -> Iterator[bytes]:
        while (data := self._queue.get()) is not None:
            yield data
            self._room.release()


@dataclass(frozen=True)
class Conversation(Generic[Response]):
    """A two-way stream."""

    write: Callable[[Message], None]
    read: Callable[[], Response]


class Channel:
    """A connection. On a stream, a timeout limits each wait and not the whole.

    A failure is raised as an `Error`, inside a `RetryableError` if it is an outage or an overload.
    """

    def __init__(self, address: str, credentials: Credentials, options: dict[str, int | str] | None = None) -> None:
        if not address or address.startswith(("http://", "https://")):
            raise InvalidArgumentError(f"the server's address is {address!r}; give HOST:PORT or unix:PATH")
        self.address = address
        self.access = Access(credentials, address)
        self._channel = self.access.open_channel(_CHANNEL_OPTIONS | (options or {}))
        self.closed = False
        self._unary_rpcs: dict[type, Any] = {}
        self._process = os.getpid()
        serve_forks(self)

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a fork of the one that connected."""
        return os.getpid() != self._process

    def close(self) -> None:
        self.closed = True
        if not self.is_inherited:
            self._channel.close()

    def call(self, request: Message, response_type: type[Response], session: str, timeout: float) -> Response:
        if self.is_inherited and not self.closed:
            try:
                response: Response = ask_parent(self.call, request, response_type, session, timeout)
            except (EOFError, ConnectionError, KeyError):
                raise UnavailableError(f"the parent of this process has left {self.address}; connect anew") from None
            return response
        metadata = self._metadata(session)
        rpc = self._unary_rpcs.get(response_type)
        if rpc is None:
            rpc = self._unary_rpcs[response_type] = self._channel.unary_unary(_path_of(response_type))
        try:
            return response_type.FromString(rpc(_serialize(request), timeout=_limit(timeout), metadata=metadata))
        except grpc.RpcError as failure:
            raise self._translated(failure, timeout) from None

    def send(
        self, requests: Iterable[Message], response_type: type[Response], session: str, timeout: float
    ) -> Response:
        """Streams the requests."""
        metadata = self._metadata(session)
        rpc: Any = self._channel.stream_unary(_path_of(response_type))
        outbox = _Outbox(lambda messages: rpc.future(messages, metadata=metadata))
        try:
            for request in requests:
                if not outbox.put(request, timeout):
                    break
            outbox.finish()
            return response_type.FromString(outbox.call.result(_limit(timeout)))
        except grpc.FutureTimeoutError:
            raise self._timed_out(timeout) from None
        except grpc.RpcError as failure:
            raise self._translated(failure, timeout) from None
        finally:
            outbox.cancel()

    def receive(
        self, request: Message, response_type: type[Response], session: str, timeout: float
    ) -> Generator[Response, None, None]:
        """Streams the responses. Closing the generator cancels the call."""
        metadata = self._metadata(session)
        rpc: Any = self._channel.unary_stream(_path_of(response_type))
        call = rpc(_serialize(request), metadata=metadata)
        try:
            while (data := self._next_response(call, timeout)) is not None:
                yield response_type.FromString(data)
        finally:
            call.cancel()

    @contextmanager
    def converse(self, response_type: type[Response], session: str, timeout: float) -> Iterator[Conversation[Response]]:
        """Keeps a two-way stream open for the block. It ends in good order, unless the block raises."""
        metadata = self._metadata(session)
        rpc: Any = self._channel.stream_stream(_path_of(response_type))
        outbox = _Outbox(lambda messages: rpc(messages, metadata=metadata))

        def read() -> Response:
            if (data := self._next_response(outbox.call, timeout)) is None:
                raise make_error(grpc.StatusCode.INTERNAL, f"{self.address} ended a stream without answering")
            return response_type.FromString(data)

        def write(request: Message) -> None:
            try:
                while not outbox.put(request, timeout):
                    read()  # It raises the reason.
            except grpc.FutureTimeoutError:
                raise self._timed_out(timeout) from None

        try:
            yield Conversation(write, read)
            outbox.finish()
            with suppress(Error, RetryableError):
                self._next_response(outbox.call, LONGEST_CLEAN_UP)
        finally:
            outbox.cancel()

    def pause(self, seconds: float) -> None:
        """Sleeps, and lets gRPC reconnect meanwhile, which it does promptly only while a call waits for that."""
        end = time.monotonic() + seconds
        if not self.is_inherited:
            check: Any = self._channel.unary_unary("/grpc.health.v1.Health/Check")
            with suppress(grpc.RpcError):
                check(b"", timeout=seconds, wait_for_ready=True)
        time.sleep(max(end - time.monotonic(), 0))

    def _next_response(self, call: Iterator[bytes], timeout: float) -> bytes | None:
        """None once the call has ended well."""
        stream: Any = call
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            stream.cancel()

        alarm = threading.Timer(min(timeout, _LONGEST_TIMEOUT), expire)
        try:
            alarm.start()
            return next(call, None)
        except grpc.RpcError as failure:
            raise self._timed_out(timeout) if expired.is_set() else self._translated(failure, timeout) from None
        finally:
            alarm.cancel()

    def _metadata(self, session: str) -> tuple[tuple[str, str], ...]:
        if self.closed:
            raise FailedPreconditionError(f"the connection to {self.address} is closed; get values before it closes")
        if self.is_inherited:
            raise FailedPreconditionError(
                "a forked process cannot stream on its parent's connection; start it with multiprocessing's 'spawn'"
            )
        entries = self.access.metadata()
        # Metadata must be printable. No session has another name, and the server will say so.
        if re.fullmatch(r"[!-~]{1,128}", session):
            entries["tensord-session"] = session
        return tuple(entries.items())

    def _timed_out(self, timeout: float) -> DeadlineExceededError:
        return DeadlineExceededError(
            f"{self.address} did not answer within {timeout:.3g} s; raise the timeout or ask for less"
        )

    def _translated(self, failure: grpc.RpcError, timeout: float) -> Exception:
        code, message = failure.code(), failure.details() or ""
        trailers: dict[str, Any] = dict(failure.trailing_metadata() or ())  # type: ignore[arg-type]
        # The second is how gRPC answers a call that reaches a server just as it stops.
        if code in _CODES_OF_RESETS and (re.search("RST_STREAM|^Stream removed", message) or message == "CANCELLED"):
            return RetryableError(UnavailableError(f"the connection to {self.address} broke in the call ({message})"))
        if "x-request-id" not in trailers:  # Then it is gRPC that speaks, and does not say what to do.
            if code is grpc.StatusCode.DEADLINE_EXCEEDED:
                return self._timed_out(timeout)
            if code is grpc.StatusCode.UNAVAILABLE:
                message = f"no connection to {self.address}: {self.access.advice_on(message)} ({message})"
            if code is grpc.StatusCode.UNIMPLEMENTED:
                message = f"the server at {self.address} lacks this call; check that it is a tensord as new as this"
        error = make_error(code, message)
        if (hint := trailers.get("grpc-retry-pushback-ms", "")).isdecimal():
            error.retry_after = int(hint) / 1000
        is_overload = code is grpc.StatusCode.RESOURCE_EXHAUSTED and error.retry_after is not None
        return RetryableError(error) if is_overload or code is grpc.StatusCode.UNAVAILABLE else error
