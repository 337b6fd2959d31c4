"""Gets a request's values to the server and its results back, whatever their size."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensord import v1
from tensord._errors import DataLossError, NotFoundError, ResourceExhaustedError
from tensord._remote import RemoteSession
from tensord._retry import Effect
from tensord._transport import CHUNK_BYTES, Result
from tensord._values import Payload

LARGEST_INLINE_VALUE = (4 << 20) - 1024  # With the other fields, this stays within what gRPC accepts by default.
_MOST_INLINE = 128 << 20
_SMALLEST_STAGED = 256  # A smaller value takes hardly more room in a request than its handle would.
# A call misses what was staged if the server has restarted, or if it reached another replica. A balancer that takes
# turns soon comes back to the right one, so not every miss is worth staging again.
_MISSES_PER_STAGING = 8
_MOST_MISSES = 16 * _MISSES_PER_STAGING


def is_request_too_large(error: ResourceExhaustedError) -> bool:
    return "message larger than max" in str(error)  # Only its words tell this refusal from a lack of memory.


def _chunks(payload: Payload) -> Iterator[bytes]:
    for buffer in payload.buffers():
        for start in range(0, len(buffer), CHUNK_BYTES):
            yield buffer[start : start + CHUNK_BYTES].tobytes()


def upload(remote: RemoteSession, header: v1.UploadHeader, payload: Payload) -> v1.TensorInfo:
    header.session = remote.name
    header.tensor.CopyFrom(payload.header())

    with remote.transport.meter("uploading a tensor") as meter:
        meter.expect(0, payload.nbytes)
        first = v1.UploadRequest(header=header)
        return remote.transport.upload(first, lambda: meter.track(0, _chunks(payload)), v1.UploadResponse).tensor


def download(remote: RemoteSession, request: v1.DownloadRequest) -> list[Payload]:
    def consume(parts: Iterator[v1.DownloadResponse]) -> list[Payload]:
        payloads: list[Payload] = []
        for part in parts:
            if not part.HasField("header"):
                raise DataLossError("the download has more bytes than its headers say")
            payload = Payload.allocate(part.header)
            meter.expect(len(payloads), payload.nbytes)
            _fill(payload.buffers(), meter.track(len(payloads), _take(parts, payload.nbytes)))
            payloads.append(payload)
        return payloads

    with remote.transport.meter("downloading tensors") as meter:
        return remote.transport.download(request, v1.DownloadResponse, consume)


def _take(parts: Iterator[v1.DownloadResponse], size: int) -> Iterator[bytes]:
    while size > 0:
        chunk = next(parts, v1.DownloadResponse()).data
        if not 0 < len(chunk) <= size:
            raise DataLossError("the download does not match its headers")
        size -= len(chunk)
        yield chunk


def _fill(buffers: Iterator[NDArray[np.uint8]], chunks: Iterator[bytes]) -> None:
    room: NDArray[Any] = np.empty(0, np.uint8)
    for chunk in chunks:
        rest: NDArray[Any] = np.frombuffer(chunk, np.uint8)
        while rest.size:
            if not room.size:
                room = next(buffers)
            count = min(room.size, rest.size)
            room[:count] = rest[:count]
            room, rest = room[count:], rest[count:]


class Courier:
    """Fills in the values of one request.

    One that does not fit is staged: the server holds it for as long as a stream of this call is open.
    """

    def __init__(self, remote: RemoteSession) -> None:
        self._remote = remote
        self._parcels: list[tuple[Payload, v1.Tensor]] = []
        self.room = _MOST_INLINE

    def place(self, payload: Payload, slot: v1.Tensor) -> None:
        """Has `slot`, a part of the request, stand for `payload` once it is delivered."""
        self._parcels.append((payload, slot))

    def deliver(self, send: Callable[[], Result]) -> Result:
        """`send` is called again if the server finds the request too large, or lacks what was staged."""
        with ExitStack() as staging:
            handles = self._pack(staging)
            misses = 0
            while True:
                try:
                    return send()
                except ResourceExhaustedError as error:
                    if not (self.room and self._may_fit_if_staged(error)):
                        raise
                    self.room = 0
                except NotFoundError as error:
                    if misses == _MOST_MISSES or not any(handle in str(error) for handle in handles):
                        raise
                    misses += 1
                    if misses % _MISSES_PER_STAGING != 1:
                        continue
                staging.close()  # There may be no room for both.
                handles = self._pack(staging)

    def _may_fit_if_staged(self, error: ResourceExhaustedError) -> bool:
        """A server needs room for three copies of what comes inline, and for one of what is staged."""
        sizes = [payload.nbytes for payload, slot in self._parcels if not slot.handle]
        if is_request_too_large(error):
            return bool(sizes)
        return "out of memory" in str(error) and max(sizes, default=0) > LARGEST_INLINE_VALUE

    def _pack(self, staging: ExitStack) -> list[str]:
        """Gives the handles of what it staged, which last until `staging` closes."""
        room = self.room
        large: dict[Payload, list[v1.Tensor]] = {}
        # The smallest go inline first, so that the fewest are staged.
        for payload, slot in sorted(self._parcels, key=lambda parcel: parcel[0].nbytes):
            room -= payload.nbytes
            slot.Clear()
            if room >= 0 or payload.nbytes < _SMALLEST_STAGED:
                payload.write(slot)
            else:
                large.setdefault(payload, []).append(slot)
        handles = self._stage(list(large), staging) if large else []
        for handle, slots in zip(handles, large.values(), strict=True):
            for slot in slots:
                slot.handle = handle
        return handles

    def _stage(self, payloads: list[Payload], staging: ExitStack) -> list[str]:
        transport, session = self._remote.transport, self._remote.name

        def attempt(_: object) -> list[str]:
            with ExitStack() as opened:
                stream = opened.enter_context(transport.channel.converse(v1.HoldResponse, session, transport.timeout))
                handles = []
                for payload in payloads:
                    stream.write(v1.HoldRequest(session=session, tensor=payload.header()))
                    for chunk in meter.track(payload, _chunks(payload)):
                        stream.write(v1.HoldRequest(data=chunk))
                    handles.append(stream.read().handle)
                staging.push(opened.pop_all())
                return handles

        with transport.meter("uploading a tensor") as meter:
            for payload in payloads:
                meter.expect(payload, payload.nbytes)
            return transport.retry(Effect.NONE, attempt)
