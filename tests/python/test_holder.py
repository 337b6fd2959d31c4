"""Results that stay on the server, and the stand-ins that give types without values."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import pytest
from support import doomed_client, eventually, hold, metric, serve, serve_folder, size_of

import tensord
from tensord import ops, v1

MIB = 1 << 20
EIGHT_MIB = f"ones((2, {MIB}))"


@pytest.fixture(scope="module")
def small_server():
    with serve("--memory-limit=32MiB", "--max-message-size=1100KiB") as running:
        yield running


@pytest.fixture
def small(small_server):
    """A session that has the small server to itself, and leaves it empty."""
    with tensord.Client(small_server.grpc) as client, closing(client.create_session()) as session:
        yield session
    eventually(lambda: used(small_server) < 1)


def used(server):
    return metric(server, "tensord_memory_used_bytes") / MIB


@contextmanager
def bare_holder(s):
    """Gives its id."""
    with hold(s) as stream:
        stream.write(v1.HoldRequest(session=s.name, upkeep={}))
        yield stream.read().holder


def send(s, **fields):
    return s._remote.call(v1.EvalRequest(**fields), v1.EvalResponse).values


def read(s, kept):
    return send(s, outputs=["a"], feeds={"a": v1.Tensor(handle=kept.handle)})[0].values


def test_results_stay_and_feed_later_calls(s):
    w, x = s.variable([1.0, 2.0]), s.placeholder((2,))
    step = s.function([x], x * w, updates={w: w + x})
    with s.holder() as holder:
        (a,) = holder.eval([w * x], {x: [3, 3]}, {w: w + 1})
        (b,) = holder.call(step, a)
        calls = s._remote.call_count
        assert (b.shape, b.dtype, s._remote.call_count) == ((2,), "float32", calls)
        assert (b - a).numpy().tolist() == [3, 12]
        assert (x + 1).numpy({x: a}).tolist() == [4, 7]
        assert step.call([b]).tolist() == [30, 162]
        s.clear_session()
        assert a.numpy().tolist() == [3, 6]
    with pytest.raises(tensord.NotFoundError, match="holds no value"):
        a.numpy()
    with pytest.raises(tensord.NotFoundError, match="no holder"):
        holder.eval([1])


def test_small_results_come_inline(s):
    with s.holder() as holder:
        small, large = holder.eval(["ones(4)", "ones(5)"], inline_bytes=16)
        assert isinstance(large, tensord.Tensor)
        assert small.tolist() == [1] * 4


def test_sparse_tensors_and_strings(s):
    with s.holder() as holder:
        sparse, text = holder.eval([tensord.SparseArray([[1, 0, 2]], [5.0], (2, 1, 3)), np.array(["a", "grün"])])
        assert (sparse.sparse, sparse.shape, text.dtype) == (True, (2, 1, 3), "string")
        assert sparse.eval().indices.tolist() == [[1, 0, 2]]
        assert (text == "grün").numpy().tolist() == [False, True]


def test_a_value_may_be_larger_than_a_message(s):
    with s.holder() as holder:
        (large,) = holder.eval([f"arange({17 * MIB})"])
        assert np.array_equal(large.numpy(), np.arange(17 * MIB, dtype="int32"))


def test_nothing_is_stored(tmp_path):
    with serve_folder(tmp_path) as server, tensord.connect(server.grpc) as s, s.holder() as holder:
        count = s.variable(0)
        noise = ops.random.normal((2, MIB))
        before = size_of(tmp_path)
        held = holder.eval([noise])
        assert size_of(tmp_path) == before
        held += holder.eval([noise], updates={count: count + 1})
        assert used(server) > 16
        assert size_of(tmp_path) < before + MIB


def test_memory_returns_with_a_tensor_and_with_its_holder(small_server, small):
    with tensord.call_options(timeout=math.inf), small.holder() as holder:
        held = holder.eval([EIGHT_MIB, f"{EIGHT_MIB} + 1"])
        total = ops.sum(held.pop())
        holder.eval([1])
        assert used(small_server) > 16
        assert float(total) == 4 * MIB
        del total
        eventually(lambda: 8 < used(small_server) < 9)
    assert used(small_server) < 1


def test_a_holder_lives_as_long_as_its_tensors(small_server, small):
    holder = small.holder()
    held, thread = holder.eval([EIGHT_MIB, f"{EIGHT_MIB} + 1"]), holder._thread
    del holder, held[1]
    eventually(lambda: used(small_server) < 9)
    assert float(ops.sum(held.pop())) == 2 * MIB
    eventually(lambda: not thread.is_alive())


def test_memory_returns_when_the_owner_is_killed(small_server):
    with doomed_client(small_server, f"held = s.holder().eval(['{EIGHT_MIB}'])\nprint()\ntime.sleep(600)"):
        assert used(small_server) > 8
    eventually(lambda: used(small_server) < 1)


def test_memory_returns_when_the_session_is_deleted(small_server, small):
    (held,) = small.holder().eval([EIGHT_MIB])
    small.delete()
    small.client.create_session(small.name).detach()
    eventually(lambda: used(small_server) < 1)
    with pytest.raises(tensord.NotFoundError):
        held.numpy()


def test_a_call_has_the_room_of_what_was_dropped_and_does_not_wait_for_the_rest(small):
    with small.holder() as holder:
        for _ in range(3):
            holder.eval([f"ones((5, {MIB}))"])
        (held,) = holder.eval([f"ones((5, {MIB}))"])
        with pytest.raises(tensord.ResourceExhaustedError, match="out of memory"):
            holder.eval([held + 1])


def test_nothing_waits_for_what_an_open_stream_of_calls_has_kept(small):
    function = small.function([], f"ones((5, {MIB}))")
    calls = small._remote.transport.channel.converse(v1.CallStreamResponse, small.name, 60)
    with bare_holder(small) as holder, calls as stream:
        stream.write(
            v1.CallStreamRequest(call={"session": small.name, "function": function.name, "keep": {"holder": holder}})
        )
        assert stream.read().result.values[0].handle
        with pytest.raises(tensord.ResourceExhaustedError, match="out of memory"):
            small.eval("sum(x)", {"x": np.ones(4 * MIB, "float32")})


def test_calls_that_wait_for_memory_keep_each_result_once(small_server, small):
    def largest(start):
        (held,) = holder.eval([f"sort(-arange({start}, {start + MIB // 4}))"])
        return held

    with small.holder() as holder, ThreadPoolExecutor(8) as pool:
        results = list(pool.map(largest, range(8)))
        assert 8 < used(small_server) < 9
        assert [int(held[-1]) for held in results] == [-start for start in range(8)]


def test_more_handles_are_dropped_at_once_than_a_request_could_name():
    with serve("--max-message-size=64KiB") as server, tensord.connect(server.grpc) as s, s.holder() as holder:
        one = s.variable(1.0, name="v")
        last, *many = (tensor for _ in range(6) for tensor in holder.eval([one] * 1000))
        assert used(server) > 5
        del many
        eventually(lambda: used(server) < 1)
        assert float(last) == 1


def test_an_interrupted_call_leaves_nothing(small_server, small, monkeypatch):
    call = small._remote.call

    def interrupted(*args, **kwargs):
        call(*args, **kwargs)
        raise KeyboardInterrupt

    with small.holder() as holder, monkeypatch.context() as patch:
        (earlier,) = holder.eval([7])
        patch.setattr(small._remote, "call", interrupted)
        with pytest.raises(KeyboardInterrupt):
            holder.eval([EIGHT_MIB])
        patch.undo()
        eventually(lambda: used(small_server) < 1)
        assert int(earlier) == 7


def test_a_call_that_fails_keeps_nothing(small_server, small):
    count = small.variable(0, name="n")
    with bare_holder(small) as holder:
        with pytest.raises(tensord.ResourceExhaustedError, match="keep fewer results"):
            send(small, outputs=[EIGHT_MIB], updates={"n": "n + 1"}, keep={"holder": holder}, max_response_bytes=8)
        assert used(small_server) < 1
        assert int(count) == 0


def test_a_repeat_leaves_nothing_over(small_server, small):
    small.variable(0.0, name="n")
    with bare_holder(small) as holder:
        for _ in range(2):
            (kept,) = send(small, outputs=[EIGHT_MIB], keep={"holder": holder, "group": "read"})
        assert 8 < used(small_server) < 9
        write = {"outputs": ["n + 5"], "updates": {"n": "n + 1"}, "request_id": "once"}
        first, again = (send(small, **write, keep={"holder": holder, "group": "r"})[0] for _ in range(2))
        assert first == again
        assert read(small, again) == [5]
        send(small, outputs=["1"], keep={"holder": holder, "release": ["", "r", "unknown"]})
        assert used(small_server) > 8
        with pytest.raises(tensord.NotFoundError):
            read(small, again)
        send(small, outputs=["1"], keep={"holder": holder, "release": [kept.handle]})
        assert used(small_server) < 1


def test_a_call_stream_keeps_results(s):
    x = s.placeholder(())
    double, value = s.function([x], x * 2), v1.Tensor(values=[1])
    calls = s._remote.transport.channel.converse(v1.CallStreamResponse, s.name, 60)
    with bare_holder(s) as holder:
        with calls as stream:
            for _ in range(3):
                call = v1.CallRequest(session=s.name, function=double.name, args=[value], keep={"holder": holder})
                stream.write(v1.CallStreamRequest(call=call))
                value = v1.Tensor(handle=stream.read().result.values[0].handle)
        assert read(s, value) == [8]


def test_a_reader_may_keep_and_another_tenant_reaches_nothing(tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("reader acme read-only\nother zeta read-write\n")
    with serve(f"--tokens-file={tokens}") as server:
        reader, other = (
            tensord.connect(server.grpc, credentials=tensord.Credentials(token=token)) for token in ("reader", "other")
        )
        with closing(reader), closing(other), bare_holder(reader) as holder, bare_holder(other) as own:
            (kept,) = send(reader, outputs=["7.0"], keep={"holder": holder})
            with pytest.raises(tensord.NotFoundError, match="holds no value"):
                read(other, kept)
            with pytest.raises(tensord.NotFoundError, match="no holder"):
                send(other, outputs=["1"], keep={"holder": holder, "release": [kept.handle]})
            send(other, outputs=["1"], keep={"holder": own, "release": [kept.handle]})
            assert read(reader, kept) == [7]


def test_bad_requests_say_why(client, s):
    with pytest.raises(tensord.NotFoundError, match="no holder"):
        send(s, outputs=["1"], keep={})
    with bare_holder(s) as holder:
        for group in "a/b", "a" * 33:
            with pytest.raises(tensord.InvalidArgumentError, match="at most 32 bytes"):
                send(s, outputs=["1"], keep={"holder": holder, "group": group})
    x = s.placeholder((2,))
    identity = s.function([x], x)
    with s.holder() as holder, closing(client.create_session()) as elsewhere:
        (held,) = holder.eval(["ones(3)"])
        with pytest.raises(tensord.InvalidArgumentError, match=r"\(3,\)"):
            holder.call(identity, held)
        with pytest.raises(TypeError, match="a value is wanted"):
            holder.call(identity, held[:2])
        with pytest.raises(tensord.InvalidArgumentError, match="cannot be used in"):
            elsewhere.eval(held)


def test_stand_ins_give_types_in_one_call(s):
    calls = s._remote.call_count
    product = s.stand_in((None, 3), "float16") @ s.stand_in((3, 2))
    infos = s.infer([product, s.stand_in((4, 4), sparse=True), s.stand_in((), "string")])
    assert s._remote.call_count == calls + 1
    assert [(list(info.shape), info.dtype, info.sparse) for info in infos] == [
        ([-1, 2], "float32", False),
        ([4, 4], "float32", True),
        ([], "string", False),
    ]
    for bad, complaint in (((-2,), "float32"), "negative"), (((2,), "string", True), "cannot be sparse"):
        with pytest.raises(tensord.InvalidArgumentError, match=complaint):
            s.infer(s.stand_in(*bad))


def test_a_stand_in_is_refused_outside_describe(s):
    x, w = s.stand_in((2,)) + 1, s.variable([1.0, 2.0])
    for use in s.eval, s.define, s.variable, w.assign, lambda x: s.function([], x):
        with pytest.raises(tensord.InvalidArgumentError, match="only Describe"):
            use(x)


def test_a_layer_that_a_stand_in_builds_keeps_nothing_of_it(tmp_path):
    with serve_folder(tmp_path) as server, tensord.connect(server.grpc) as s:
        layer = s.layer("LSTM", units=2, stateful=True, name="l")
        assert list(s.infer(layer(s.stand_in((1, None, 3))))[0].shape) == [1, 2]
    with serve_folder(tmp_path) as server, tensord.connect(server.grpc) as s:
        assert not s.describe().tensors
        assert s["l"].count_params() == 48
        assert s.eval("l(ones((1, 4, 3)))").shape == (1, 2)
