"""Moves checkpoints between this machine and temporary files of the session."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tensord import v1
from tensord._errors import Error, InvalidArgumentError, NotFoundError
from tensord._file_transfer import download_file, list_files, upload_file
from tensord._local_checkpoints import INDEX, find_checkpoint, record_checkpoint, shard_suffixes
from tensord._local_files import Draft, PathLike, finish_commit, folder_lock, size_of
from tensord._remote import RemoteSession, cleaning_up
from tensord._request import Request
from tensord._state_file import STATE_FILE_NAME, read_state

_ONLY_SHARD = ".data-00000-of-00001"


@contextmanager
def _staging(remote: RemoteSession, local: str) -> Iterator[str]:
    """Gives a prefix among the session's files to stand in for a local one, which errors then name instead."""
    directory = remote.keeper.new_name("")
    prefix = f"{directory}/ckpt"  # It is short, since errors cut what they quote.
    try:
        yield prefix
    except Error as error:
        shard = re.search(re.escape(prefix) + r"(\.data-\d+-of-\d+)", str(error))
        if shard and isinstance(error, NotFoundError):
            raise FileNotFoundError(f"the checkpoint lacks {local}{shard[1]}; put it beside the index") from None
        error.args = (str(error).replace(prefix, local),)
        raise
    finally:
        remote.keeper.forget(directory)
        remote.keeper.end_if_idle()
        with cleaning_up():
            if names := list_files(remote, f"{directory}/"):
                remote.call(v1.DeleteFilesRequest(names=list(names)), v1.DeleteFilesResponse)


@contextmanager
def on_server(remote: RemoteSession, prefix: PathLike, in_session: bool) -> Iterator[tuple[str, bytes]]:
    """Gives the prefix by which the server can read a checkpoint in the block, and what it should call that."""
    if in_session or not prefix:
        yield os.fspath(prefix), b""
        return
    local = find_checkpoint(os.fspath(prefix))
    with _staging(remote, local) as staged:
        with ExitStack() as stack, remote.transport.meter(f"uploading {local}") as meter:
            with folder_lock(Path(local).parent):  # Opened together, the files are of one save.
                finish_commit(local + _ONLY_SHARD, local + INDEX)
                suffixes = (INDEX, *shard_suffixes(local))
                files = {suffix: stack.enter_context(open(local + suffix, "rb")) for suffix in suffixes}
            for file in files.values():
                meter.expect(file, size_of(file))
            for suffix, file in files.items():
                upload_file(remote, file, staged + suffix, meter)
        yield staged, os.fsencode(local)


def save_locally(request: Request[v1.SaveCheckpointRequest]) -> str:
    """Saves as the request says, but to this machine. Gives the prefix, with its number if it has one."""
    fields, remote = request.fields, request.remote
    local = fields.prefix
    folder = _prepare_folder(local, fields.numbered)
    with _staging(remote, local) as staged:
        fields.prefix = staged
        saved = request.send(v1.SaveCheckpointResponse).prefix
        written = local + saved.removeprefix(staged)
        with (
            Draft(written + _ONLY_SHARD) as data,
            Draft(written + INDEX) as index,
            remote.transport.meter(f"saving {written}") as meter,
        ):
            for name, size in list_files(remote, saved + ".").items():
                meter.expect(name, size)
            download_file(remote, saved + _ONLY_SHARD, data, meter)
            download_file(remote, saved + INDEX, index, meter)
            with folder_lock(folder):
                data.commit_with(index)
                for stale in set(shard_suffixes(written)) - {_ONLY_SHARD}:
                    os.remove(written + stale)
                if fields.numbered:
                    record_checkpoint(written, fields.max_to_keep)
    return written


def _prepare_folder(prefix: str, numbered: bool) -> Path:
    """A numbered save uses up its number, so whatever can be known to fail should do so first."""
    if os.path.basename(prefix) in ("", ".", ".."):
        example = os.path.join(prefix, "ckpt")
        raise InvalidArgumentError(f"'{prefix}' is no prefix for files; end it with a name, as in '{example}'")
    folder = Path(prefix).parent
    folder.mkdir(parents=True, exist_ok=True)
    if numbered:
        with Draft(folder / STATE_FILE_NAME):
            read_state(folder)
    return folder
