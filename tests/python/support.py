"""What the tests share."""

import os
import time
from pathlib import Path

from running_server import running_server

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TENSORD_TEST_SERVER", ROOT / "build/bin/tensord")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def serve(*flags):
    """A real server, on a free loopback port, for the length of a `with`."""
    return running_server(Path(PROGRAM), ["--store=memory", *flags])
