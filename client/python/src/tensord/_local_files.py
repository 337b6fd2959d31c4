"""Files on this machine that appear whole or not at all."""

import errno
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

if sys.platform != "win32":
    import fcntl

PathLike: TypeAlias = str | os.PathLike[str]


def size_of(file: IO[bytes]) -> int:
    """Zero for a pipe or a device."""
    return os.fstat(file.fileno()).st_size if file.seekable() else 0


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Makes the threads and processes that use a folder take turns, C++ clients too, where the system has locks."""
    if sys.platform == "win32":
        yield
        return
    with _opened(folder) as descriptor:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


class Draft:
    """The next version of a file, kept beside it. At the end of `with` it is removed, unless it was committed."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path)
        if self._path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
        self._target = self._path.resolve()  # A link stays, and the file behind it is replaced.
        self._is_device = self._path.exists() and not self._path.is_file()
        folder = Path(tempfile.gettempdir()) if self._is_device else self._target.parent
        self._draft = folder / f".tensord-{secrets.token_hex(8)}.tmp"
        try:
            self._draft.touch(0o600 if self._is_device else 0o666, exist_ok=False)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None

    def __enter__(self) -> "Draft":
        return self

    def __exit__(self, *_: object) -> None:
        self._draft.unlink(missing_ok=True)

    def fill(self, chunks: Iterable[bytes]) -> int:
        """Replaces what it holds, puts that on the disk, and gives its size."""
        with self._draft.open("wb") as file:
            if self._target.is_file():
                shutil.copymode(self._target, self._draft)
            for chunk in chunks:
                file.write(chunk)
            file.flush()
            os.fsync(file.fileno())
            return file.tell()

    def commit(self) -> None:
        if self._is_device:
            with self._draft.open("rb") as source, self._path.open("wb") as sink:
                shutil.copyfileobj(source, sink)
            return
        _rename(self._draft, self._target)

    def commit_with(self, second: "Draft") -> None:
        """A crash leaves both old files, or new ones that `finish_commit` puts in place. Needs the folder's lock."""
        finish_commit(self._path, second._path)
        for draft in (self, second):
            if self._is_device or second._is_device or not second._path.exists():
                draft.commit()
            else:
                _rename(draft._draft, _next_version(draft._path))
        finish_commit(self._path, second._path)


def finish_commit(first: PathLike, second: PathLike) -> None:
    """Does what is left of a `commit_with`, or of the C++ client's, if anything. Needs the folder's lock."""
    if _next_version(second).exists():
        for path in (first, second):
            with suppress(FileNotFoundError):
                _rename(_next_version(path), Path(path).resolve())


def _next_version(path: PathLike) -> Path:
    return Path(f"{Path(path).resolve()}.next")


def _rename(source: Path, target: Path) -> None:
    source.replace(target)
    with suppress(OSError), _opened(target.parent) as folder:  # Not every system can sync a folder.
        os.fsync(folder)
