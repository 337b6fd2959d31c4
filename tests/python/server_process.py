"""A real server for the tests, on a free loopback port."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TENSORD_TEST_SERVER", ROOT / "build/bin/tensord")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Server:
    def __init__(self, *flags):
        self._flags = flags

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile()
        # setpriv ends the server even if the tests are killed.
        command = [
            "setpriv",
            "--pdeathsig=KILL",
            PROGRAM,
            "--listen=127.0.0.1:0",
            "--metrics-listen=",
            "--store=memory",
        ]
        self._process = subprocess.Popen([*command, *self._flags], stderr=self._log)
        self.address = eventually(self._announced_address)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._log.close()

    def _announced_address(self):
        log = Path(self._log.name).read_text()
        assert self._process.poll() is None, log
        found = re.search(r"serving gRPC on (\S+)\n", log)
        return found and found[1]
