"""Gets a request's values to the server and its results back, whatever their size."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensord import v1
from tensord._errors import DataLossError, ResourceExhaustedError
from tensord._remote import RemoteSession
from tensord._transport import CHUNK_BYTES, Result, random_name
from tensord._values import Payload

LARGEST_INLINE_VALUE = (4 << 20) - 1024  # With the other fields, this stays within what gRPC accepts by default.
_MOST_INLINE = 128 << 20
_SMALLEST_STAGED = 256  # A smaller value takes hardly more room in a request than its name would.


def is_request_too_large(error: ResourceExhaustedError) -> bool:
    return "message larger than max" in str(error)  # Only its words tell this refusal from a lack of memory.


def upload(remote: RemoteSession, header: v1.UploadHeader, payload: Payload) -> v1.TensorInfo:
    header.session = remote.name
    header.tensor.CopyFrom(payload.header())

    def chunks() -> Iterator[bytes]:
        for buffer in payload.buffers():
            for start in range(0, len(buffer), CHUNK_BYTES):
                yield buffer[start : start + CHUNK_BYTES].tobytes()

    with remote.transport.meter("uploading a tensor") as meter:
        meter.expect(0, payload.nbytes)
        first = v1.UploadRequest(header=header)
        return remote.transport.upload(first, lambda: meter.track(0, chunks()), v1.UploadResponse).tensor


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

    One that does not fit is staged: uploaded as a temporary variable, which the request then names.
    """

    def __init__(self, remote: RemoteSession) -> None:
        self._remote = remote
        self._parcels: list[tuple[Payload, v1.Tensor]] = []
        self._staged: dict[Payload, str] = {}
        self.room = _MOST_INLINE

    def place(self, payload: Payload, slot: v1.Tensor) -> None:
        """Has `slot`, a part of the request, stand for `payload` once it is delivered."""
        self._parcels.append((payload, slot))

    def deliver(self, generation: int, send: Callable[[], Result]) -> Result:
        """`send` is called once more, with everything staged, if the server finds the request too large."""
        try:
            self._pack(generation, self.room)
            try:
                return send()
            except ResourceExhaustedError as error:
                if not self._parcels or not is_request_too_large(error):
                    raise
            self._pack(generation, 0)
            return send()
        finally:
            if self._staged:
                self._remote.release_quietly(self._staged.values())

    def _pack(self, generation: int, room: int) -> None:
        # The smallest go inline first, so that the fewest are staged.
        for payload, slot in sorted(self._parcels, key=lambda parcel: parcel[0].nbytes):
            room -= payload.nbytes
            slot.Clear()
            if room >= 0 or payload.nbytes < _SMALLEST_STAGED:
                payload.write(slot)
            else:
                slot.variable = self._stage(payload, generation)

    def _stage(self, payload: Payload, generation: int) -> str:
        if payload not in self._staged:
            name = self._staged[payload] = random_name("_tensord_staged_")
            upload(self._remote, v1.UploadHeader(generation=generation, name=name, trainable=False), payload)
        return self._staged[payload]
