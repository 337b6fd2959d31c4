"""The engines, each in a process of its own, and their turns on the same cores."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).parent


class CannotRunError(Exception):
    pass


class Engine:
    """A runner.py. It is stopped between requests, so that its spinning threads slow no other engine."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._scratch = tempfile.TemporaryDirectory()
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        command = [sys.executable, "-B", HERE / "runner.py", name, folder]
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log, text=True)

    def load(self, name: str) -> tuple[np.ndarray, dict[str, float]]:
        """Gives its answer, and the facts that it knows."""
        answer = Path(self._scratch.name) / "answer.npy"
        facts = self._ask({"load": name, "answer": str(answer)})
        if "error" in facts:
            raise CannotRunError(f"{name} on {self.name}: {facts['error']}")
        return np.load(answer, allow_pickle=True), facts

    def time_calls(self, seconds: float) -> dict[str, list[float]]:
        return self._ask({"seconds": seconds})

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        self._log.close()
        self._scratch.cleanup()

    def _ask(self, request: dict[str, object]) -> dict[str, Any]:
        assert self._child.stdin is not None and self._child.stdout is not None
        self._child.send_signal(signal.SIGCONT)
        print(json.dumps(request), file=self._child.stdin, flush=True)
        reply = self._child.stdout.readline()
        if not reply:
            self._log.seek(0)
            sys.exit(f"{self.name} failed at {request}:\n{self._log.read()}")
        # A holder that is stopped for long loses its values, and a client has no thread that spins.
        if not self.name.startswith("tensord"):
            self._child.send_signal(signal.SIGSTOP)
        return json.loads(reply)


@contextmanager
def running(names: Iterable[str], folder: Path, threads: int) -> Iterator[dict[str, Engine]]:
    """The engines, and this process meanwhile, are held to that many cores."""
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        os.sched_setaffinity(0, sorted(cores)[-threads:])
        stack.callback(os.sched_setaffinity, 0, cores)
        yield {name: stack.enter_context(closing(Engine(name, folder))) for name in names}


def take_turns(engines: list[Engine], rounds: int, seconds: float) -> dict[str, dict[str, float]]:
    """Median milliseconds, by engine and way."""
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for engine in engines:
            for way, values in engine.time_calls(seconds).items():
                times[engine.name][way] += values
    return {name: {way: statistics.median(values) for way, values in ways.items()} for name, ways in times.items()}


def run_script(name: str, *arguments: object, **environment: str) -> None:
    """What it prints is shown only if it fails."""
    print(f"==> running {name}", *arguments, file=sys.stderr)
    command = [sys.executable, "-B", str(HERE / name), *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)


def describe_machine(packages: Iterable[str]) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), os.uname().machine)
    return f"Median milliseconds on {processor}, with {', '.join(f'{name} {version(name)}' for name in packages)}."
