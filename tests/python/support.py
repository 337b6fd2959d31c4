"""What the tests share."""

import os
import re
import runpy
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from signal import SIGKILL

from running_server import running_server

from tensord import v1

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TENSORD_TEST_SERVER", ROOT / "build/bin/tensord")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


@contextmanager
def serve_until_killed(*flags):
    """As `serve`, but it ends at once and tidies nothing."""
    with serve(*flags) as server:
        try:
            yield server
        finally:
            os.kill(server.pid, SIGKILL)


def serve(*flags):
    """A real server, on a free loopback port, for the length of a `with`."""
    return running_server(Path(PROGRAM), ["--store=memory", *flags])


def serve_folder(folder, *flags, listen="127.0.0.1:0"):
    """The same with a store in `folder`."""
    return running_server(Path(PROGRAM), [f"--data-dir={folder}", *flags], listen=listen)


def inference_messages(folder):
    """Those of the Open Inference Protocol by name, compiled into `folder`."""
    command = ["protoc", f"--proto_path={ROOT / 'proto/inference'}", f"--python_out={folder}", "inference.proto"]
    subprocess.run(command, check=True)
    return runpy.run_path(folder / "inference_pb2.py")


def metric(server, series):
    """The sum of the series that start so."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{server.metrics}/metrics") as page:
        return sum(map(float, re.findall(rf"^{re.escape(series)}.* (\S+)$", page.read().decode(), re.MULTILINE)))


def size_of(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


@contextmanager
def doomed_client(server, program):
    """Runs a program until it prints a line, and kills it after the block."""
    program = f"import time, numpy as np, tensord\ns = tensord.connect('{server.grpc}')\n{program}"
    with subprocess.Popen([sys.executable, "-uc", program], stdout=subprocess.PIPE) as client:
        try:
            assert client.stdout.readline()
            yield
        finally:
            client.kill()


def hold(s):
    return s._remote.transport.channel.converse(v1.HoldResponse, s.name, 60)
