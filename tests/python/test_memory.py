"""Under a tight --memory-limit, calls that would each fit wait their turn, and resident memory stays near the limit."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support import serve

import tensord

MIB = 1 << 20
FLOATS_PER_MIB = MIB // 4


@contextmanager
def limited(mebibytes, *flags):
    """A client that never retries. Checks the server's peak resident memory at the end."""
    with (
        serve(f"--memory-limit={mebibytes}MiB", *flags) as server,
        tensord.Client(server.grpc, retry=tensord.RetryPolicy(max_wait=0)) as client,
    ):
        yield client
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{server.pid}/status").read_text())
        os.kill(server.pid, signal.SIGKILL)  # After large answers, gRPC takes 10 s to stop.
        assert int(peak[1]) // 1024 <= mebibytes + 128


def burst(count, call):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(call, range(count)))


def heavy(mebibytes):
    """Text that gives 1, and has two tensors of half that size in memory at once."""
    return f"mean(cumsum(cumsum(zeros(({mebibytes * 128}, 1024)) + one, 1), 1)[:, 0])"


def with_one(client, **options):
    session = client.create_session(**options)
    session.variable(1.0, name="one")
    return session


def test_a_burst_of_large_calls_queues():
    with limited(256) as client:
        s = with_one(client)
        assert burst(40, lambda _: s.eval(heavy(60))) == [1] * 40


@pytest.mark.parametrize("flag", ["--tenant-memory-limit=64MiB", "--session-memory-limit=64MiB"])
def test_the_limits_of_a_tenant_and_of_a_session_queue_too(flag):
    with limited(256, flag) as client:
        s = with_one(client)
        assert burst(12, lambda _: s.eval(heavy(40))) == [1] * 12


def test_a_burst_of_attention_queues():
    with limited(256) as client:
        s = client.create_session()
        s.variable(np.ones((4, 1024, 4, 8), "float32"), name="q")
        results = burst(16, lambda i: s.eval(f"mean(dot_product_attention(q[:, {i}:], q, q))"))
        np.testing.assert_allclose(results, 1, rtol=1e-4)


def test_calls_that_need_more_than_their_plans_show_queue():
    with limited(256) as client:
        s = client.create_session()
        s.variable(np.arange(4 * FLOATS_PER_MIB, 0, -1, "float32"), name="x")
        assert burst(24, lambda i: s.eval(f"sort(x)[{i}]")) == list(range(1, 25))


def test_a_burst_of_large_answers_queues():
    with limited(256) as client:
        s = with_one(client)
        sums = burst(24, lambda i: s.eval(f"ones({24 * FLOATS_PER_MIB}) * one * {i}")[-1])
        assert sums == list(range(24))


def test_a_burst_of_large_requests_queues():
    x = np.ones(12 * FLOATS_PER_MIB, "float32")
    with limited(256) as client:
        s = with_one(client)
        assert burst(24, lambda _: s.eval(f"x[-1] + {heavy(100)}", {"x": x})) == [2] * 24


def test_a_burst_of_large_writes_to_one_session_queues():
    x = np.ones(8 * FLOATS_PER_MIB, "float32")
    with limited(256) as client:
        s = with_one(client)
        s.variable(0.0, name="count")
        burst(32, lambda _: s.eval("one", {"x": x}, updates={"count": f"count + x[-1] * {heavy(100)}"}))
        assert s.eval("count") == 32


def test_a_burst_of_uploads_queues():
    value = np.ones(40 * FLOATS_PER_MIB, "float32")
    with limited(256) as client:
        w = client.create_session().variable(value * 0)
        burst(16, lambda _: w.assign(value))
        assert float(w[-1]) == 1


def test_a_call_that_can_never_fit_is_refused_in_a_burst_and_spoils_no_other():
    with limited(256) as client:
        s = with_one(client)
        s.variable(f"ones({100 * FLOATS_PER_MIB})")

        def call(i):
            if i % 4:
                return s.eval(heavy(60))
            with pytest.raises(tensord.ResourceExhaustedError, match="--memory-limit"):
                s.eval(heavy(200))
            return 1

        assert burst(16, call) == [1] * 16


def test_adam_on_large_layers_stays_near_the_limit():
    with limited(700) as client:
        s = client.create_session()
        model = s.sequential([s.placeholder((None, 2400)), *(s.layer("Dense", units=2400) for _ in range(4))])
        model.compile(tensord.KerasObject("Adam", learning_rate=1e-5), "mse")
        x = np.random.default_rng(0).normal(size=(32, 2400)).astype("float32")
        losses = [model.train_on_batch(x, x)["loss"] for _ in range(6)]
        assert losses == sorted(losses, reverse=True)


def test_packed_weights_make_way():
    with limited(256) as client:
        s = with_one(client)
        s.variable("ones((3600, 3600))", name="w")
        for _ in range(3):
            assert s.eval("(ones((2, 3600)) @ w)[0, 0]") == 3600
        assert s.eval(heavy(190)) == 1


def test_idle_stored_sessions_make_way(tmp_path):
    with limited(256, "--store=sqlite", f"--data-dir={tmp_path}") as client:
        sessions = [with_one(client) for _ in range(16)]
        for number, session in enumerate(sessions):
            session.variable(f"full({20 * FLOATS_PER_MIB}, {number}.0)", name="w")
        assert burst(16, lambda i: sessions[i].eval(f"w[-1] * {heavy(40)}")) == list(range(16))
        assert sessions[0].eval(heavy(200)) == 1


def test_ephemeral_sessions_never_make_way(tmp_path):
    with limited(256, "--store=sqlite", f"--data-dir={tmp_path}") as client:
        kept, other = with_one(client, ephemeral=True), with_one(client)
        kept.variable(f"ones({200 * FLOATS_PER_MIB})", name="w")
        with pytest.raises(tensord.ResourceExhaustedError):
            other.eval(heavy(100))
        assert kept.eval("w[-1]") == 1


def test_a_burst_of_saved_models_queues(tmp_path):
    with limited(128) as client:
        s = client.create_session()
        model = s.sequential([s.placeholder((None, 2048)), s.layer("Dense", units=2048)])
        burst(16, lambda i: model.save(tmp_path / f"{i}.keras"))
        assert min(file.stat().st_size for file in tmp_path.iterdir()) > 16 * MIB
