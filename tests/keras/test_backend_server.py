"""The backend on a server that it shares with others."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import tensord

sys.path[:0] = [str(Path(__file__).resolve().parents[2] / folder) for folder in ("tests/python", "tools/reference")]
from support import eventually, metric, serve_folder, size_of  # noqa: E402

MIB = 1 << 20
PROGRAM = """
import gc, keras, numpy as np, tensord
model = keras.Sequential([keras.Input((1024,)), keras.layers.Dense(4096)])
model.compile("sgd", "mse")
model.train_on_batch(np.ones((1, 1024)), np.ones((1, 4096)))
tensor = keras.ops.ones((2048, 2048))
print(float(tensor[0, 0]))
while line := input():
    try:
        exec(line)
        print("done")
    except tensord.Error as error:
        print(type(error).__name__, error)
"""


@contextmanager
def keras_program(server):
    """It holds a weight and a tensor of 16 MiB each. Gives the process, and a function that runs a line in it."""

    def run(line):
        print(line, file=process.stdin, flush=True)
        return process.stdout.readline().strip()

    environment = {**os.environ, "TENSORD_SERVER": server.grpc}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-uc", PROGRAM], env=environment, **pipes) as process:
        try:
            assert process.stdout.readline() == "1.0\n"
            yield process, run
        finally:
            process.kill()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr("support.PROGRAM", os.environ["TENSORD_PROGRAM"])
    with serve_folder(tmp_path) as running:
        yield running


def used(server):
    return metric(server, "tensord_memory_used_bytes") / MIB


def session_names(server):
    with tensord.Client(server.grpc) as client:
        return {session.name for session in client.list_sessions()} - {"default"}


def test_values_are_never_stored_and_go_when_they_are_dropped(server, tmp_path):
    with keras_program(server) as (process, run):
        assert used(server) > 32
        assert size_of(tmp_path) < MIB
        assert run("del tensor") == "done"
        eventually(lambda: used(server) < 18)
        assert run("del model; keras.backend.clear_session(); gc.collect()") == "done"
        eventually(lambda: used(server) < 1)
        run("")
        assert process.wait() == 0
        assert not session_names(server)


def test_arrays_do_not_pile_up_behind_a_value_that_nobody_reads(server):
    with keras_program(server) as (_, run):
        assert run("mean = keras.metrics.Mean()") == "done"
        assert run("for _ in range(75): mean.update_state(np.ones(1 << 20, 'float32'))") == "done"
        assert used(server) < 200


def test_all_goes_when_the_process_is_killed(server):
    with keras_program(server):
        assert len(session_names(server)) == 1
    eventually(lambda: used(server) < 1 and not session_names(server))


def test_a_lost_server_gives_one_clear_error(server):
    with keras_program(server) as (_, run):
        os.kill(server.pid, signal.SIGKILL)
        errors = {run(line) for line in ("tensor.numpy()", "model.predict(np.ones((1, 1024)))", "model.get_weights()")}
    (error,) = errors
    assert error.startswith(f"UnavailableError the tensord server at {server.grpc} was lost")
