import math
import pickle
import socket

import grpc
import numpy as np
import pytest
import scipy.sparse

import tensord
from tensord import ops


def names(client):
    return [info.name for info in client.list_sessions()]


def test_connect_gives_the_default_session_and_leaves_it(server, client):
    with tensord.connect(server.grpc) as s:
        doubled = s.variable(np.arange(3), name="kept") * 2
        assert doubled.numpy().tolist() == [0, 2, 4]
    with pytest.raises(tensord.FailedPreconditionError, match="closed"):
        doubled.numpy()
    assert client.session()["kept"].shape == (3,)
    client.session().release("kept")


def test_connect_fails_at_once(server):
    with pytest.raises(tensord.NotFoundError):
        tensord.connect(server.grpc, "missing")
    with pytest.raises(tensord.InvalidArgumentError, match="HOST:PORT"):
        tensord.connect(f"http://{server.grpc}")
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="check the address"):
            tensord.connect(f"127.0.0.1:{unserved.getsockname()[1]}", retry=tensord.RetryPolicy(max_wait=0.1))


def test_a_created_session_goes_with_its_block_unless_detached(client):
    with pytest.raises(ZeroDivisionError), client.create_session("brief", ephemeral=True, idle_timeout=90.5) as s:
        info = s.describe().session
        assert (info.ephemeral, info.idle_timeout.ToMilliseconds()) == (True, 90500)
        raise ZeroDivisionError
    assert "brief" not in names(client)
    with client.create_session("lasting") as s:
        s.detach()
    with client.session("lasting") as s:
        assert "lasting" in names(client)
    s.delete()
    assert "lasting" not in names(client)


def test_the_innermost_session_computes_constants(client, s):
    with pytest.raises(tensord.FailedPreconditionError, match="no session is current"):
        ops.ones(1).numpy()
    s.set_floatx(np.float64)
    with s.as_default():
        with client.create_session() as inner:
            assert (tensord.get_session(), ops.ones(1).dtype) == (inner, "float32")
        assert ops.ones(1).dtype == "float64"


def test_settings_and_uids(s):
    s.set_epsilon(1e-3)
    s.set_image_data_format("channels_first")
    assert (s.backend(), s.floatx(), s.epsilon(), s.image_data_format()) == (
        "tensord",
        "float32",
        1e-3,
        "channels_first",
    )
    assert [s.get_uid("a"), s.get_uid("a"), s.get_uid()] == [1, 2, 1]
    s.reset_uids()
    assert s.get_uid("a") == 1
    with pytest.raises(ValueError, match="int8"):
        s.set_floatx("int8")


def test_backend_calls(s):
    matrix = scipy.sparse.eye(2, dtype="int32")
    v = s.variable(matrix)
    dense = s.to_dense(v, name="dense")
    assert [s.is_sparse(x) for x in (v, matrix, dense, "dense", np.ones(1))] == [True, True, False, False, False]
    assert (s.cast(dense, "float16").dtype, s.cast_to_floatx(dense).dtype) == ("float16", "float32")
    assert (s.cast_to_floatx([1, 2]).dtype, s.count_params(v)) == (np.float32, 4)
    assert [s.is_keras_tensor(x) for x in (dense, v + 1, v, matrix)] == [True, True, False, False]


def test_outputs_and_updates_see_the_values_from_before(s):
    a, b = s.variable(1, name="a"), s.variable(2)
    assert s.eval([a, "a + x"], {"x": np.int32(10)}, {"a": b, b: a}) == [1, 11]
    assert s.eval([a, b]) == [2, 1]
    assert s.eval(a, {a: 7}) == s.eval(a, [(a, 7)]) == 7
    assert s.eval([], updates=[(a, 5)]) == []
    assert (s.eval("a"), s.eval([])) == (5, [])


def test_bad_outputs_feeds_and_updates(s):
    a = s.variable(1, name="a")
    with pytest.raises(ValueError, match="fed twice"):
        s.eval(a, {a: 1, "a": 2})
    with pytest.raises(ValueError, match="with a name"):
        s.eval(a, updates={a + 1: 1})
    with pytest.raises(ValueError, match="empty"):
        s.eval([a + 1, ""])
    with pytest.raises(TypeError, match="not a tensor"):
        s.eval(a, {a: a})


def test_finds_every_kind_by_name(s):
    x = s.placeholder((2,), name="x")
    s.variable(scipy.sparse.eye(2), name="sparse")
    s.variable(1, name="v")
    assert len(s.define([x, x * 2], "both")) == 2
    s.function(x, x + 1, name="f")
    s.sequential([s.layer("Dense", units=1, name="layer")], name="model")
    kinds = {"x": "Tensor", "sparse": "Variable", "v": "Variable", "both": "TensorList", "f": "Function"}
    kinds |= {"layer": "Layer", "model": "Model", "model[0]": "Layer"}
    assert {name: type(s[name]).__name__ for name in kinds} == kinds
    assert s["both"][1].numpy({x: [1, 2]}).tolist() == [2, 4]
    s.release("f", s["v"])
    assert ("x" in s, "f" in s, "v" in s) == (True, False, False)
    with pytest.raises(ValueError, match="expression"):
        s["x + 1"]


def test_listings_are_joined_from_pages(s):
    s.define("unstack(zeros(1500))")
    assert len({info.name for info in s.describe().tensors}) == 1500


def test_handles_are_stale_after_a_clear(s):
    old = s.variable(1, name="v")
    s.clear_session()
    new = s.variable(2, name="v")
    for use in old.numpy, (old + new).numpy, lambda: old.assign(3):
        with pytest.raises(tensord.FailedPreconditionError):
            use()


def test_sessions_do_not_mix(client, s):
    v = s.variable(1)
    assert client.session(s.name).eval(v + 1) == 2
    with client.create_session() as other, pytest.raises(ValueError, match="cannot be used in"):
        (other.variable(1) + v).numpy()


def test_explain_commits_nothing(s):
    v = s.variable([1.0])
    assert s.explain(ops.exp(v), updates={v: v + 1}).steps
    assert float(v) == 1


def test_errors_have_codes_and_survive_pickling(s):
    s.variable(1, name="v")
    with pytest.raises(tensord.AlreadyExistsError) as raised:
        s.variable(1, name="v")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.code, str(copy)) == (raised.type, grpc.StatusCode.ALREADY_EXISTS, str(raised.value))


def test_options_are_checked(server):
    assert tensord.connect(server.grpc, timeout=math.inf).floatx() == "float32"
    for wrong in {"timeout": 0}, {"timeout": math.nan}, {"progress": "yes"}:
        with pytest.raises((ValueError, TypeError)):
            tensord.Client(server.grpc, **wrong)
    for wrong in {"max_wait": -1}, {"initial_backoff": 0}, {"max_backoff": 0.001}:
        with pytest.raises(ValueError):
            tensord.RetryPolicy(**wrong)
