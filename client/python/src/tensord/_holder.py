"""Values that stay on the server between calls."""

import math
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

from tensord import v1
from tensord._channel import LARGEST_MESSAGE, Conversation
from tensord._compute import Feeds, Updates, add_computation, add_feeds
from tensord._errors import Error
from tensord._function import Function, call_request
from tensord._remote import RemoteSession
from tensord._request import Request
from tensord._retry import Effect, RetryableError
from tensord._tensor import Tensor
from tensord._terms import Held, OpCall, Operand, Reference
from tensord._values import Payload, Value

_PERIOD = 1.0


class Holder:
    """Owns values in the server's memory, which no store sees. As a context manager, it closes.

    A held value is a tensor that ops, feeds and `Function.call` take. It goes once nothing refers to it, or when the
    holder closes, its connection breaks or this process ends, however that happens.
    """

    def __init__(self, remote: RemoteSession) -> None:
        self._remote = remote
        self._owner = Reference("", remote)
        self._abandoned: deque[str] = deque()
        self._closing = threading.Event()
        self._id, stream, opened = remote.transport.retry(Effect.NONE, lambda _: self._open())
        self._thread = threading.Thread(target=self._keep_up, args=(stream, opened), name="tensord holder", daemon=True)
        self._thread.start()

    def __enter__(self) -> "Holder":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(self._remote.transport.timeout)

    def eval(
        self,
        outputs: Sequence[Operand],
        feeds: Feeds | None = None,
        updates: Updates | None = None,
        *,
        inline_bytes: int = 0,
    ) -> list[Any]:
        """As `Session.eval`, but gives a held tensor for each result of over `inline_bytes`."""
        request = Request(self._remote, v1.EvalRequest())
        add_computation(request, outputs, updates)
        add_feeds(request, feeds)
        return self._send(request, v1.EvalResponse, inline_bytes, writes=bool(updates)) if outputs or updates else []

    def call(self, function: Function, *args: Value, inline_bytes: int = 0) -> list[Any]:
        """The same for the outputs of a function."""
        request = call_request(function, args, {}, "")
        return self._send(request, v1.CallResponse, inline_bytes, writes=bool(function.info.updates))

    def _open(self) -> tuple[str, Conversation[v1.HoldResponse], ExitStack]:
        session = self._remote.name
        self._remote.call(v1.GetConfigRequest(), v1.GetConfigResponse)  # This has a timeout, as the stream must not.
        with ExitStack() as opened:
            stream = opened.enter_context(self._remote.transport.channel.converse(v1.HoldResponse, session, math.inf))
            stream.write(v1.HoldRequest(session=session, upkeep={}))
            return stream.read().holder, stream, opened.pop_all()

    def _keep_up(self, stream: Conversation[v1.HoldResponse], opened: ExitStack) -> None:
        # The next call will tell of a failure. The last is gRPC's for a channel that has been closed.
        with suppress(Error, RetryableError, ValueError), opened:
            while not self._closing.wait(_PERIOD):
                stream.write(v1.HoldRequest(upkeep={"release": self._take_abandoned()}))
                stream.read()

    def _take_abandoned(self) -> list[str]:
        handles = []
        with suppress(IndexError):
            while True:
                handles.append(self._abandoned.popleft())
        return handles

    def _send(
        self,
        request: Request[Any],
        response_type: type[v1.EvalResponse | v1.CallResponse],
        inline_bytes: int,
        *,
        writes: bool,
    ) -> list[Any]:
        released = self._take_abandoned()
        request.fields.raw = True
        request.fields.max_response_bytes = LARGEST_MESSAGE
        request.fields.keep.CopyFrom(v1.Keep(holder=self._id, inline_bytes=inline_bytes, release=released))
        try:
            response = request.deliver(lambda: self._remote.call(request.fields, response_type, reads_only=not writes))
        except BaseException:
            self._abandoned.extend(released)  # They may not have arrived.
            raise
        return [self._held(value) if value.handle else Payload.read(value).value() for value in response.values]

    def _held(self, value: v1.Tensor) -> Tensor:
        term = OpCall("ops.copy", (Held(value.handle, self._abandoned.append),), {}, (self._owner,), self._remote)
        return Tensor(term, v1.TensorInfo(dtype=value.dtype, shape=value.shape, sparse=value.sparse))
