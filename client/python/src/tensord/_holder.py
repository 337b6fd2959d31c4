"""Values that stay on the server between calls."""

import itertools
import math
import threading
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

from tensord import v1
from tensord._channel import LARGEST_MESSAGE, LONGEST_CLEAN_UP, Conversation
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
_MOST_RELEASED_IN_CALL = 4096
_MOST_RELEASED_IN_UPKEEP = 256  # A server that is out of memory would refuse more, and so end the stream.


def _keep_up(
    stream: Conversation[v1.HoldResponse],
    opened: ExitStack,
    abandoned: set[str],
    closing: threading.Event,
    holder: "weakref.ref[Holder]",
) -> None:
    # The next call will tell of a failure. The last two are for a closed channel, and for a Python that is ending.
    with suppress(Error, RetryableError, ValueError, RuntimeError), opened:
        while not closing.wait(_PERIOD) and holder() is not None:
            handles = list(abandoned.copy())
            for start in range(0, len(handles) or 1, _MOST_RELEASED_IN_UPKEEP):
                released = handles[start : start + _MOST_RELEASED_IN_UPKEEP]
                stream.write(v1.HoldRequest(upkeep={"release": released}))
                stream.read()
                abandoned.difference_update(released)


class Holder:
    """Owns values in the server's memory, which no store sees. As a context manager, it closes.

    A held value is a tensor that ops, feeds and `Function.call` take. It goes once nothing refers to it, or when the
    holder closes, its connection breaks or this process ends, however that happens. A holder closes by itself once
    nothing refers to it or to its tensors.
    """

    def __init__(self, remote: RemoteSession) -> None:
        self._remote = remote
        self._owner = Reference("", remote)
        # Handles and groups, until the server has answered their release. A finalizer adds to it at any moment.
        self._abandoned: set[str] = set()
        self._groups = itertools.count()
        self._closing = threading.Event()
        self._id, stream, opened = remote.transport.retry(Effect.NONE, lambda _: self._open())
        arguments = stream, opened, self._abandoned, self._closing, weakref.ref(self)
        self._thread = threading.Thread(target=_keep_up, args=arguments, name="tensord holder", daemon=True)
        self._thread.start()

    def __enter__(self) -> "Holder":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(LONGEST_CLEAN_UP)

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
        writes = bool(request.fields.updates)
        return self._send(request, v1.EvalResponse, inline_bytes, writes=writes) if outputs or writes else []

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

    def _send(
        self,
        request: Request[Any],
        response_type: type[v1.EvalResponse | v1.CallResponse],
        inline_bytes: int,
        *,
        writes: bool,
    ) -> list[Any]:
        released = list(itertools.islice(self._abandoned.copy(), _MOST_RELEASED_IN_CALL))
        group = str(next(self._groups))
        request.fields.raw = True
        request.fields.max_response_bytes = LARGEST_MESSAGE
        request.fields.keep.CopyFrom(v1.Keep(holder=self._id, inline_bytes=inline_bytes, release=released, group=group))
        try:
            response = request.deliver(lambda: self._remote.call(request.fields, response_type, reads_only=not writes))
            self._abandoned.difference_update(released)
            return [self._held(value) if value.handle else Payload.read(value).value() for value in response.values]
        except BaseException:
            self._abandon(group)  # A timeout or Ctrl-C may have cost only the answer.
            raise

    def _held(self, value: v1.Tensor) -> Tensor:
        term = OpCall("ops.copy", (Held(value.handle, self._abandon),), {}, (self._owner,), self._remote)
        return Tensor(term, v1.TensorInfo(dtype=value.dtype, shape=value.shape, sparse=value.sparse))

    def _abandon(self, handle_or_group: str) -> None:
        """Each held value has this method, and so keeps its holder open."""
        self._abandoned.add(handle_or_group)
