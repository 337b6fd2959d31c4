"""Does what a page tells its reader to, against a real server, and compares the output with what the page shows.

In a `console` block each command is followed by its output, and in Python and C++ the comments give it.
An `sh` block shows no output, so its commands only have to succeed.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from pages import ROOT, blocks
from running_server import plain_environment, running_server

SHOWN_ADDRESS = "127.0.0.1:50051"
STEP_SECONDS = 120

# A shell command, which goes on while a line ends in a backslash.
COMMAND = r"(?:.*\\\n)*.+"


@dataclass(frozen=True)
class Step:
    language: str
    code: str
    output: str | None

    @property
    def fails(self) -> bool:
        return self.output is not None and self.output.startswith("tensorctl: ")


def steps(page: Path) -> Iterator[Step]:
    for block in blocks(page):
        if block.language == "console":
            for command, shown in re.findall(rf"^\$ ({COMMAND})\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE):
                yield Step("sh", command, shown)
        elif block.language == "sh":
            yield from (Step("sh", command, None) for command in re.findall(COMMAND, block.text))
        else:
            yield Step(block.language, block.text, "".join(re.findall(r"  (?:#|//) (.*\n)", block.text)))


class Reader:
    """Has a folder that stands for the project's root, and a server once a page has started one."""

    def __init__(self, folder: Path, programs: Path, cpp_example: Path | None) -> None:
        self.server = ExitStack()
        self._folder = folder
        self._cpp_example = cpp_example and cpp_example.resolve()
        self._programs = folder / "build/bin"
        self._address: str | None = None
        self._programs.parent.mkdir()
        self._programs.symlink_to(programs.resolve())
        (folder / "tests").symlink_to(ROOT / "tests")

    def follow(self, step: Step) -> None:
        if step.code.startswith("./dev "):
            self._dev(*shlex.split(step.code, comments=True)[1:])
            return
        done = self._run(step)
        if (done.returncode != 0) != step.fails or step.output not in (None, done.stdout):
            sys.exit(f"{step.code}\nexited with {done.returncode} and printed:\n{done.stdout}\nand not:\n{step.output}")

    def _dev(self, command: str, *flags: str) -> None:
        """The other commands build or test, which is what has led here, so they only have to exist."""
        if command == "serve":
            self.server.close()
            server = running_server(self._programs / "tensord", flags, self._folder)
            self._address = self.server.enter_context(server).grpc
        elif f"\n  {command} " not in subprocess.check_output([ROOT / "dev", "help"], text=True):
            sys.exit(f"./dev has no command {command}")

    def _run(self, step: Step) -> subprocess.CompletedProcess[str]:
        if self._address is None:
            sys.exit(f"the page has not started a server before:\n{step.code}")
        code = step.code.replace(SHOWN_ADDRESS, self._address)
        command = {
            "sh": ["bash", "-e", "-o", "pipefail", "-c", code],
            "python": [sys.executable, "-B", "-c", code],
            "cpp": [str(self._cpp_example), self._address],
        }[step.language]
        environment = plain_environment() | {
            "PATH": f"{self._programs}:{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT / "client/python/src"),
            "TENSORD_SERVER": self._address,
        }
        return subprocess.run(
            command,
            cwd=self._folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=STEP_SECONDS,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--programs", type=Path, required=True, help="the folder of tensord and tensorctl")
    parser.add_argument("--cpp-example", type=Path, help="the page's C++, built; it takes the server's address")
    parser.add_argument("--without", metavar="TOOL", nargs="*", default=[], help="leave out the steps that need these")
    arguments = parser.parse_args()

    chosen = [step for step in steps(arguments.page) if not any(tool in step.code for tool in arguments.without)]
    if not any(step.output for step in chosen):
        sys.exit(f"{arguments.page} shows no output to compare")
    with tempfile.TemporaryDirectory() as folder:
        reader = Reader(Path(folder), arguments.programs, arguments.cpp_example)
        with reader.server:
            for step in chosen:
                reader.follow(step)
    print(f"{arguments.page}: followed {len(chosen)} steps")


if __name__ == "__main__":
    main()
