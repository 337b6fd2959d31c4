"""The engines, each in a process of its own."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from workloads import Workload

HERE = Path(__file__).parent


class Process:
    """Answers a line with a line. It is stopped in between, so that its spinning threads slow no other engine."""

    def __init__(self, name: str, command: list[str | Path]) -> None:
        self.name = name
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, text=True
        )

    def ask(self, line: str | None = None) -> str:
        assert self._child.stdin is not None and self._child.stdout is not None
        self._child.send_signal(signal.SIGCONT)
        if line is not None:
            print(line, file=self._child.stdin, flush=True)
        answer: str = self._child.stdout.readline()
        if not answer:
            self._log.seek(0)
            sys.exit(f"{self.name} failed:\n{self._log.read()}")
        self._child.send_signal(signal.SIGSTOP)
        return answer

    def time_calls(self, seconds: float) -> list[float]:
        return [float(word) for word in self.ask(str(seconds)).split()]

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        self._log.close()


def start_peer(engine: str, folder: Path, flags: list[str]) -> Process:
    return Process(engine, [sys.executable, HERE / "peer.py", engine, folder, *flags])


def start_tensord(build: Path, workload: Workload, folder: Path, flags: list[str]) -> Process:
    files = [workload.keras_file(folder), *workload.sample_files(folder)]
    worker = build / "tests/bin/tensord_worker"
    return Process("tensord", [worker, *files, "--serve", *(["--train"] if workload.trains else []), *flags])
