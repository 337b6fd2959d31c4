"""Single attempts at RPCs. This is where gRPC's calls and failures become ours."""

import queue
import re
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from tensord._credentials import Access, Credentials
from tensord._errors import (
    DeadlineExceededError,
    FailedPreconditionError,
    InvalidArgumentError,
    ResourceExhaustedError,
    UnavailableError,
    make_error,
)
from tensord._retry import RetryableError

Response = TypeVar("Response", bound=Message)

LARGEST_MESSAGE = 2**31 - 1  # The limit of Protocol Buffers.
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


class Channel:
    """A connection. On a stream, a timeout limits each wait and not the whole.

    A failure is raised as an `Error`, inside a `RetryableError` if it is an outage or an overload.
    """

    def __init__(self, address: str, credentials: Credentials) -> None:
        if not address or address.startswith(("http://", "https://")):
            raise InvalidArgumentError(f"the server's address is {address!r}; give HOST:PORT")
        self.address = address
        self.access = Access(credentials, address)
        self._channel = self.access.open_channel(_CHANNEL_OPTIONS)
        self._closed = False

    def close(self) -> None:
        self._closed = True
        self._channel.close()

    def call(self, request: Message, response_type: type[Response], session: str, timeout: float) -> Response:
        metadata = self._metadata(session)
        rpc: Any = self._channel.unary_unary(_path_of(response_type))
        try:
            return response_type.FromString(rpc(_serialize(request), timeout=_limit(timeout), metadata=metadata))
        except grpc.RpcError as failure:
            raise self._translated(failure, timeout) from None

    def send(
        self, requests: Iterable[Message], response_type: type[Response], session: str, timeout: float
    ) -> Response:
        """Streams the requests, which are made on this thread so that whatever they raise reaches the caller."""
        outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        room = threading.Semaphore(2)

        def drain() -> Iterator[bytes]:
            while (data := outbox.get()) is not None:
                yield data
                room.release()

        metadata = self._metadata(session)
        rpc: Any = self._channel.stream_unary(_path_of(response_type))
        call = rpc.future(drain(), metadata=metadata)
        call.add_done_callback(lambda _: room.release())
        try:
            for request in requests:
                if not room.acquire(timeout=_limit(timeout)):
                    raise self._timed_out(timeout)
                if call.done():
                    break
                outbox.put(_serialize(request))
            outbox.put(None)
            return response_type.FromString(call.result(_limit(timeout)))
        except grpc.FutureTimeoutError:
            raise self._timed_out(timeout) from None
        except grpc.RpcError as failure:
            raise self._translated(failure, timeout) from None
        finally:
            call.cancel()
            outbox.put(None)

    def receive(
        self, request: Message, response_type: type[Response], session: str, timeout: float
    ) -> Generator[Response, None, None]:
        """Streams the responses. Closing the generator cancels the call."""
        metadata = self._metadata(session)
        rpc: Any = self._channel.unary_stream(_path_of(response_type))
        call = rpc(_serialize(request), metadata=metadata)
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            call.cancel()

        try:
            while True:
                alarm = threading.Timer(min(timeout, _LONGEST_TIMEOUT), expire)
                try:
                    alarm.start()
                    data = next(call, None)
                finally:
                    alarm.cancel()
                if data is None:
                    return
                yield response_type.FromString(data)
        except grpc.RpcError as failure:
            raise self._timed_out(timeout) if expired.is_set() else self._translated(failure, timeout) from None
        finally:
            call.cancel()

    def pause(self, seconds: float) -> None:
        """Sleeps, and lets gRPC reconnect meanwhile, which it does promptly only while a call waits for that."""
        end = time.monotonic() + seconds
        check: Any = self._channel.unary_unary("/grpc.health.v1.Health/Check")
        with suppress(grpc.RpcError):
            check(b"", timeout=seconds, wait_for_ready=True)
        time.sleep(max(end - time.monotonic(), 0))

    def _metadata(self, session: str) -> tuple[tuple[str, str], ...]:
        if self._closed:
            raise FailedPreconditionError(f"the connection to {self.address} is closed; get values before it closes")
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
