"""What a call stages, or a client holds under a hidden name, goes with that call or client."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import numpy as np
import pytest
from support import doomed_client, eventually, hold, metric, serve, serve_folder, size_of

import tensord
from tensord import v1

MIB = 1 << 20
SMALL_MESSAGES = "--max-message-size=1100KiB"
PATIENT = tensord.RetryPolicy(max_wait=60)


def linear_model(s):
    model = s.sequential([s.placeholder((None, 1024)), s.layer("Dense", units=1)], name="m")
    model.compile("sgd", "mse")
    return model


def data(mebibytes):
    return np.random.default_rng(0).random((256 * mebibytes, 1024), "float32") / 32


def hidden(s):
    described = s.describe()
    names = [*described.objects, *(info.name for info in described.tensors), *s.list_files()]
    return [name for name in names if name.startswith(("_tensord", ".tmp"))]


def test_a_client_that_is_killed_in_fit_leaves_nothing(tmp_path):
    program = """
x = np.zeros((4096, 1024), "float32")
s["m"].fit(x, x[:, :1], len(x), epochs=10**9, callback=lambda _: print() or time.sleep(600))
"""
    with serve_folder(tmp_path, SMALL_MESSAGES) as server, tensord.connect(server.grpc) as s:
        linear_model(s)
        with doomed_client(server, program):
            assert metric(server, "tensord_memory_used_bytes") > 16 * MIB
        assert hidden(s) == []
        eventually(lambda: metric(server, "tensord_memory_used_bytes") < MIB)
    assert size_of(tmp_path) < 8 * MIB


def test_staged_data_is_not_stored_unless_a_graph_keeps_it(tmp_path):
    x = data(40)
    with serve_folder(tmp_path, SMALL_MESSAGES) as server, tensord.connect(server.grpc) as s:
        model = linear_model(s)
        model.fit(x, x[:, :1], batch_size=len(x))
        model.evaluate(x, model.predict(x), batch_size=len(x))
        assert size_of(tmp_path) < 2 * MIB
        assert metric(server, "tensord_memory_used_bytes") < MIB
        s.define(tensord.ops.negative(x[:1024]), name="kept")
    with serve_folder(tmp_path) as server, tensord.connect(server.grpc) as s:
        assert np.array_equal(s["kept"].numpy(), -x[:1024])


def test_a_burst_of_calls_that_stage_takes_turns():
    x = data(12)
    with serve(SMALL_MESSAGES, "--memory-limit=64MiB") as server, tensord.connect(server.grpc) as s:
        model = linear_model(s)
        expected = model.predict(x)
        with ThreadPoolExecutor(12) as pool:
            assert all(np.array_equal(result, expected) for result in pool.map(model.predict, [x] * 12))


def test_what_fits_only_once_is_staged():
    x = data(10)
    with serve("--memory-limit=16MiB") as server, tensord.connect(server.grpc) as s:
        assert linear_model(s).predict(x).shape == (len(x), 1)


def test_a_reader_may_stage_and_sees_no_other_tenants_values(tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("owner acme read-write\nreader acme read-only\nother zeta read-write\n")
    x = data(2)
    with serve(SMALL_MESSAGES, f"--tokens-file={tokens}") as server:
        owner, reader, other = (
            tensord.connect(server.grpc, credentials=tensord.Credentials(token=token))
            for token in ("owner", "reader", "other")
        )
        with closing(owner), closing(reader), closing(other):
            expected = linear_model(owner).predict(x)
            assert np.array_equal(reader["m"].predict(x), expected)
            with hold(owner) as stream:
                stream.write(v1.HoldRequest(tensor=v1.TensorHeader(dtype="uint8"), data=b"\7"))
                request = v1.EvalRequest(outputs=["a"], feeds={"a": v1.Tensor(handle=stream.read().handle)})
                assert reader._remote.call(request, v1.EvalResponse).values[0].int_values == [7]
                with pytest.raises(tensord.NotFoundError, match="handle"):
                    other._remote.call(request, v1.EvalResponse)
            with pytest.raises(tensord.NotFoundError, match="keep its Hold stream open"):
                owner._remote.call(request, v1.EvalResponse)


@pytest.mark.parametrize(
    ("requests", "complaint"),
    [
        ([{"data": b"1"}], "outside any value"),
        ([{"names": ["w"]}], "starts with _tensord_held_"),
        ([{"tensor": {"dtype": "uint8"}, "data": b"12"}], "more bytes"),
        ([{"tensor": {"dtype": "int16"}, "data": b"1"}, {"tensor": {}}], "1 bytes early"),
        ([{"tensor": {"shape": [-1]}}], "unknown size"),
        ([{"tensor": {}, "names": ["_tensord_held_a"]}], "send them apart"),
        ([{"upkeep": {}, "tensor": {}}], "send them apart"),
        ([{"upkeep": {}, "names": ["_tensord_held_a"]}], "send them apart"),
        ([{"tensor": {"dtype": "int16"}, "data": b"1"}, {"upkeep": {}}], "1 bytes early"),
    ],
)
def test_a_bad_hold_says_why(s, requests, complaint):
    with hold(s) as stream:
        for fields in requests:
            stream.write(v1.HoldRequest(session=s.name, **fields))
        with pytest.raises(tensord.InvalidArgumentError, match=complaint):
            stream.read()


def test_a_fit_keeps_its_data_when_the_stream_that_staged_it_ends(s):
    linear_model(s)
    request = v1.FitRequest(session=s.name, model="m", data=v1.Dataset(x=["x"], y=["x[:, :1]"]), epochs=10**9)
    with s._remote.transport.responses(request, v1.FitResponse) as reports:
        with hold(s) as stream:
            stream.write(v1.HoldRequest(session=s.name, tensor=v1.TensorHeader(shape=[1, 1024]), data=bytes(4096)))
            request.feeds["x"].handle = stream.read().handle
            next(reports)
        made = int(s["m"]["optimizer"]["iterations"])
        assert any(report.epoch > made + 1 for report in reports)


def test_hidden_names_go_with_their_clients_and_not_with_the_server(tmp_path):
    program = f"""
root = s["root"]
status, saver = root.read(None), tensord.frozen_saver(root)
with tensord.call_options(progress=lambda _: print() or time.sleep(600)):
    root.write("{tmp_path}/doomed")
"""
    store, x = tmp_path / "store", data(2)
    with serve_folder(store, SMALL_MESSAGES) as first, tensord.connect(first.grpc, retry=PATIENT) as s:
        root = s.name_object(s.checkpoint(v=s.variable([1.0])), "root")
        model, saver = linear_model(s), tensord.frozen_saver(root)
        ours = hidden(s)
        with doomed_client(first, program):
            assert len(hidden(s)) == 5

        with ExitStack() as restarted:

            def restart(progress):
                if progress.committed and progress.epoch == 0:
                    os.kill(first.pid, signal.SIGKILL)
                    os.waitid(os.P_PID, first.pid, os.WEXITED | os.WNOWAIT)
                    servers.append(restarted.enter_context(serve_folder(store, SMALL_MESSAGES, listen=first.grpc)))

            servers = []
            assert len(model.fit(x, x[:, :1], len(x), epochs=200, callback=restart).epoch) == 200
            assert int(model["optimizer"]["iterations"]) == 200
            with doomed_client(servers[0], program):
                pass
            eventually(lambda: hidden(s) == ours)
            saver.restore(saver.save(tmp_path / "kept")).assert_consumed()
            s.close()
