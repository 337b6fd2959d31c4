"""Running programs, waiting for them, and reading the project's files."""

import functools
import re
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import yaml

ROOT = Path(__file__).resolve().parents[2]
DEPLOY = ROOT / "deploy"
BIN = ROOT / "build/bin"

Json = dict[str, Any]
T = TypeVar("T")

# Servers here listen on the manifests' own addresses and ports.
if re.findall(r"^\S+", subprocess.getoutput("ip -brief link show up"), re.MULTILINE) != ["lo"]:
    raise RuntimeError("these tests need a network of their own; run them with ./dev check-deploy")


def attempt(*command: str | Path, stdin: str = "", cwd: Path = ROOT) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, text=True, timeout=120, check=False)


def run(*command: str | Path, stdin: str = "", cwd: Path = ROOT) -> str:
    """The output of a command that must succeed."""
    result = attempt(*command, stdin=stdin, cwd=cwd)
    assert result.returncode == 0, f"{command} exited with {result.returncode}:\n{result.stdout}{result.stderr}"
    return result.stdout


@contextmanager
def running(*command: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(what: str, condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return result


def fetch(url: str) -> str | None:
    """The page, or None unless the server answers with success."""
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10) as response:
            return str(response.read().decode())
    except OSError:
        return None


def read_yaml(path: Path) -> Json:
    return dict(yaml.safe_load(path.read_text()))


def documented_commands(heading: str) -> str:
    """The first block of shell commands under a heading of docs/deployment.md."""
    page = (ROOT / "docs/deployment.md").read_text()
    found = re.search(rf"^#+ {re.escape(heading)}\n.*?^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert found, f"docs/deployment.md has no commands under {heading!r}"
    return found[1]


class Manifests:
    """What a folder of deploy/kubernetes renders to."""

    def __init__(self, folder: str) -> None:
        self.objects: list[Json] = list(yaml.safe_load_all(run("kubectl", "kustomize", DEPLOY / "kubernetes" / folder)))

    def all(self, *kinds: str) -> list[Json]:
        return [item for item in self.objects if item["kind"] in kinds]

    def get(self, kind: str, name: str) -> Json:
        (found,) = (item for item in self.all(kind) if item["metadata"]["name"] == name)
        return found

    def templates(self) -> dict[str, Json]:
        """The pod template of each workload, by the workload's name."""
        workloads = self.all("StatefulSet", "Deployment", "Job")
        return {item["metadata"]["name"]: item["spec"]["template"] for item in workloads}

    def selected(self, labels: dict[str, str]) -> set[str]:
        """The workloads whose pods have all those labels."""
        return {name for name, pod in self.templates().items() if labels.items() <= pod["metadata"]["labels"].items()}


render = functools.cache(Manifests)
