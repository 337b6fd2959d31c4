"""Between local files and a session's, one chunk at a time."""

from collections.abc import Iterator
from typing import IO

from google.protobuf.message import Message

from tensord import v1
from tensord._channel import Response
from tensord._errors import DataLossError, UnavailableError
from tensord._local_files import Draft
from tensord._progress import Meter
from tensord._remote import RemoteSession
from tensord._transport import CHUNK_BYTES


def stream_file(
    remote: RemoteSession, first: Message, file: IO[bytes], meter: Meter, response_type: type[Response]
) -> Response:
    started = False

    def chunks() -> Iterator[bytes]:
        nonlocal started
        if started and not file.seekable():
            raise UnavailableError("the upload was cut off, and a pipe cannot be read again")
        if started:
            file.seek(0)
        started = True
        return meter.track(file, iter(lambda: file.read(CHUNK_BYTES), b""))

    return remote.transport.upload(first, chunks, response_type)


def upload_file(remote: RemoteSession, file: IO[bytes], name: str, meter: Meter) -> v1.FileEntry:
    first = v1.UploadFileRequest(header=v1.UploadFileHeader(session=remote.name, name=name))
    return stream_file(remote, first, file, meter, v1.UploadFileResponse).file


def download_file(remote: RemoteSession, name: str, draft: Draft, meter: Meter) -> v1.FileEntry:
    """Fills the draft with one version of the file. The caller commits it."""

    def consume(parts: Iterator[v1.DownloadFileResponse]) -> v1.FileEntry:
        info = next(parts, v1.DownloadFileResponse()).file
        meter.expect(name, info.size)
        size = draft.fill(meter.track(name, (part.data for part in parts)))
        if size != info.size:
            raise DataLossError(f"the download of '{name}' gave {size} of {info.size} bytes; try again")
        return info

    request = v1.DownloadFileRequest(session=remote.name, name=name)
    return remote.transport.download(request, v1.DownloadFileResponse, consume)


def list_files(remote: RemoteSession, prefix: str) -> dict[str, int]:
    files = remote.call(v1.ListFilesRequest(prefix=prefix), v1.ListFilesResponse).files
    return {file.name: file.size for file in files}
