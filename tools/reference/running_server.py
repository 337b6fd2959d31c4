"""Runs a server on free loopback ports, for the programs that write and check the manual."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

START_SECONDS = 60


@dataclass(frozen=True)
class Addresses:
    grpc: str
    metrics: str
    pid: int


def plain_environment() -> dict[str, str]:
    """Without the variables that would turn a program to the user's own store, session or credentials."""
    return {name: value for name, value in os.environ.items() if not name.startswith("TENSORD_")}


@contextmanager
def running_server(
    program: Path, flags: Sequence[str], folder: Path | None = None, listen: str = "127.0.0.1:0"
) -> Iterator[Addresses]:
    """Starts `program` in `folder`, and stops it afterwards."""
    # setpriv ends the server even if this process is killed.
    command = ["setpriv", "--pdeathsig=KILL", str(program), *flags]
    command += [f"--listen={listen}", "--metrics-listen=127.0.0.1:0"]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, cwd=folder, env=plain_environment(), stderr=log) as server,
    ):
        try:
            yield _wait_for(server, Path(log.name))
        finally:
            server.terminate()


def _wait_for(server: subprocess.Popen[bytes], log: Path) -> Addresses:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        served = dict(re.findall(r"serving (gRPC|metrics) on (\S+)\n", log.read_text()))
        if len(served) == 2:
            return Addresses(served["gRPC"], served["metrics"], server.pid)
        time.sleep(0.02)
    raise RuntimeError(f"the server did not start:\n{log.read_text()}")
