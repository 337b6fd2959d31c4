"""The process of a private server: finding the program, starting it, and knowing how it ended."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from tensord._errors import FailedPreconditionError, UnavailableError

_LAST_LINES = 10
_LONGEST_STOP = 10.0


def _find_program() -> str:
    if named := os.environ.get("TENSORD_PROGRAM"):
        if program := shutil.which(named):
            return program
        raise FailedPreconditionError(f"TENSORD_PROGRAM is {named!r}, which is not a program; correct it or unset it")
    if (package := importlib.util.find_spec("tensord_server")) and package.origin:
        return str(Path(package.origin).parent / "bin/tensord")
    if program := shutil.which("tensord"):
        return program
    raise FailedPreconditionError(
        "there is no tensord program to start; install the tensord_server wheel or the .deb, which `./dev package` "
        "makes, or set TENSORD_PROGRAM to the program's path, or TENSORD_SERVER to the address of a running server"
    )


def _locked_file() -> int:
    """The server ends when this process loses the lock, by closing the descriptor or by ending in whatever way."""
    with tempfile.TemporaryFile() as file:
        descriptor = os.dup(file.fileno())
    try:
        os.lockf(descriptor, os.F_LOCK, 0)  # Only now, since closing any descriptor of a file drops its lock.
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _describe_status(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    if status == -signal.SIGKILL:
        return "was killed by SIGKILL, which is also how the system ends a process when memory runs out"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


class _Watcher(threading.Thread):
    """Reads the server's log until it ends, and then tidies up. It does not keep the `ServerProcess` alive."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        super().__init__(name="tensord server", daemon=True)
        self._process = process
        self._owner = os.getpid()
        self._shows_log = bool(os.environ.get("TENSORD_LOG_LEVEL"))
        self.folder: Path | None = None
        self.ending: str | None = None

    def run(self) -> None:
        last_lines: deque[str] = deque(maxlen=_LAST_LINES)
        with cast("IO[bytes]", self._process.stderr) as log:
            for line in log:
                last_lines.append(line.decode(errors="replace").rstrip())
                if self._shows_log:
                    with suppress(OSError, ValueError):  # The server would block if the log were no longer read.
                        print(last_lines[-1], file=sys.stderr)
        ending = _describe_status(self._process.wait())
        self.ending = "\n".join([f"{ending}. Its last words:", *last_lines]) if last_lines else ending
        self.remove_folder()

    def remove_folder(self) -> None:
        if self.folder and os.getpid() == self._owner:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder = None


class ServerProcess:
    """A `tensord --private`, which serves from construction until this is stopped or collected, or the process ends."""

    def __init__(self) -> None:
        program = _find_program()
        lock = _locked_file()
        self._release = weakref.finalize(self, os.close, lock)
        self._release.atexit = False  # Exit handlers may still make calls.
        try:
            self._process = subprocess.Popen(
                [program, "--private"],
                bufsize=0,  # A buffer has a lock, which a fork could inherit while the watcher holds it.
                stdin=lock,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | {"TMPDIR": tempfile.gettempdir()},
                start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
            )
            self._watcher = _Watcher(self._process)
            self._watcher.start()
            with cast("IO[bytes]", self._process.stdout) as output:
                address, folder = (os.fsdecode(output.readline()).removesuffix("\n") for _ in range(2))
            if not (address.startswith("unix:") and folder):
                raise UnavailableError(f"{program} did not start: it {self.ending(_LONGEST_STOP) or 'gave no address'}")
        except BaseException:
            self._release()
            raise
        self.address = address
        self._watcher.folder = Path(folder)
        # The server removes it too, but a moment after this process has ended. Connections do without it.
        weakref.finalize(self, self._watcher.remove_folder)

    def ending(self, patience: float = 0) -> str | None:
        """How the server ended, if it has or does so within `patience` seconds."""
        if patience:
            self._watcher.join(patience)
        return self._watcher.ending

    def stop(self) -> None:
        """In a fork, this leaves the server alone: there the lock is not held, and the watcher has ended."""
        self._release()
        self._watcher.join(_LONGEST_STOP)
        if self._watcher.is_alive():
            self._process.kill()
            self._watcher.join(_LONGEST_STOP)
