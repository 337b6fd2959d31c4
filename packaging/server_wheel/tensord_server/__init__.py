"""The commands that run the programs in `bin`. `tensord.start_server` looks for the server there too."""

import os
import signal
import sys
from typing import NoReturn


def _become(name: str) -> NoReturn:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", name), [name, *sys.argv[1:]])


def tensord() -> NoReturn:
    _become("tensord")


def tensorctl() -> NoReturn:
    _become("tensorctl")
