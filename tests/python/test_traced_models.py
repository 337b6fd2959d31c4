"""Traced models, made by hand of a session's functions."""

import numpy as np
import pytest
from support import ROOT, serve, serve_folder
from traced import traced_line

import tensord
from tensord import Signature, ops

X = np.array([[1, 1], [2, 0], [0, 1]], "float32")
Y = np.array([[3.5], [2.5], [2.5]], "float32")
ZEROS = np.zeros((3, 1), "float32")


@pytest.fixture(params=["made", "loaded", "format-1"])
def m(request, s, tmp_path):
    if request.param == "format-1":
        return s.load_model(ROOT / "tests/data/traced/format-1.tensord", "m")
    model = traced_line(s)
    if request.param == "made":
        return model
    model.save(tmp_path / "m.tensord")
    return s.load_model((tmp_path / "m.tensord").rename(tmp_path / "m.keras"), "m", replace=True)


def test_it_predicts_in_every_way(s, m):
    for given in X, X.astype("float64"), X.astype("int64"):
        assert m.predict(given).tolist() == m(given).numpy().tolist() == Y.tolist()
    assert m.predict(X, batch_size=2).tolist() == m.predict({"x/in:0": X}).tolist() == Y.tolist()
    assert s.eval("m([[1, 1]])").item() == 3.5
    x = s.variable(X)
    by_x, by_kernel = s.eval(list(ops.gradients(m(x), [x, m["weights"]["dense/kernel"]])))
    assert (by_x.tolist(), by_kernel.tolist()) == ([[1, 2]] * 3, [[3], [2]])
    with pytest.raises(tensord.InvalidArgumentError, match=r"'x/in:0' has shape \(None, 2\), but got \(3, 1\)"):
        m(Y)
    with pytest.raises(tensord.InvalidArgumentError, match="no training mode"):
        m(X, training=True)


def test_it_describes_itself(s, m):
    assert (m.class_name, m.kind, m.count_params(), m.layers) == ("Line", "model", 5, [])
    assert m.functions == ["predict", "train_step", "test_step", "generate", "sample", "others"]
    assert list(m.weights_by_path) == ["dense/kernel", "dense/bias", "state_flag"]
    assert [each.trainable for each in m.weights] == [True, True, False]
    assert m.state["sgd/learning_rate"].numpy() == 0.125
    assert [each.name for each in s['m["test_step"]'].info.outputs] == ["loss", "mae"]
    lines = []
    m.summary(lines.append)
    assert "test_step(x/in:0, target) -> loss, mae" in lines[0]
    m.set_weights([[[0], [1]], [0], [False, False]])
    assert m.predict(X).ravel().tolist() == [1, 0, 1]
    with pytest.raises(tensord.InvalidArgumentError, match="cannot be added to or replaced"):
        del m["weights"]["dense/bias"]


def test_its_functions_run_on_values_and_in_expressions(s, m):
    assert m["generate"]([1, 2]).tolist() == s.eval('m["generate"]([1, 2])').tolist() == [4, 8]
    assert (m["generate"](ids=s.variable(np.array([3], "int64"))) + 1).numpy().tolist() == [13]
    words, table, rectified = m["others"]([2, 0])
    assert (words.tolist(), table.tolist(), rectified.tolist()) == ([b"dog", b"cat"], [[3, 0], [0, 4]], [1, 0])
    assert m["generate"].explain({"ids": np.array([1], "int32")}).steps
    with pytest.raises(tensord.InvalidArgumentError, match="run it with Call"):
        s.eval('m["train_step"](ones((1, 2)), ones((1, 1)))')


def test_a_seed_moves_on_in_a_call_and_in_an_expression(s, m):
    draws = [m["sample"](X), s.eval('m["sample"](x)', {"x": X}), m["sample"](X)]
    assert len({each.tobytes() for each in draws}) == 3
    assert m.state["seed_generator_state"].numpy().tolist() == [7, 3]


def test_it_trains_and_evaluates_by_its_steps(m):
    assert m.evaluate(X, ZEROS, batch_size=2) == pytest.approx({"loss": (Y**2).mean(), "mae": Y.mean()})
    assert m.state["seen"].numpy() == 2
    assert m.train_on_batch(X.astype("int64"), [0, 0, 0]) == pytest.approx({"loss": (Y**2).mean()})
    assert m.get_weights()[0] == pytest.approx([[1], [2]] - 0.125 * 2 * X.T @ Y / 3)
    history = m.fit(X, ZEROS, batch_size=2, epochs=3, validation_data=(X, ZEROS)).history
    assert (set(history), m.state["sgd/iteration"].numpy()) == ({"loss", "val_loss", "val_mae"}, 7)
    assert history["val_loss"][-1] < history["val_loss"][0]
    assert m["train_step"](X, ZEROS) == pytest.approx(history["val_loss"][-1])
    with pytest.raises(tensord.InvalidArgumentError, match=r"takes 2 tensors, but .* are 1"):
        m.fit(X)
    with pytest.raises(tensord.InvalidArgumentError, match="part of its train_step"):
        m.compile("sgd", "mse")
    m.trainable = False
    with pytest.raises(tensord.FailedPreconditionError, match="frozen"):
        m.train_on_batch(X, Y)


def test_training_resumes_from_a_checkpoint_and_from_a_file(s, m, tmp_path):
    m.train_on_batch(X, ZEROS)
    prefix = s.checkpoint(model=m).write(tmp_path / "ckpt")
    m.save(tmp_path / "trained.tensord")
    loaded, restored, reweighted = s.load_model(tmp_path / "trained.tensord"), traced_line(s, "a"), traced_line(s, "b")
    s.checkpoint(model=restored).read(prefix).assert_consumed()
    reweighted.load_weights(tmp_path / "trained.tensord")
    assert reweighted.predict(X).tolist() == m.predict(X).tolist()
    runs = [each.fit(X, ZEROS, batch_size=1, epochs=2).history for each in (m, loaded, restored)]
    assert runs[0] == runs[1] == runs[2]


def test_training_can_be_left_out_on_saving_and_on_loading(s, m, tmp_path):
    m.save(tmp_path / "all.tensord")
    m.save(tmp_path / "some.tensord", include_optimizer=False)
    for model in s.load_model(tmp_path / "all.tensord", compile=False), s.load_model(tmp_path / "some.tensord"):
        assert (list(model.state), len(model.weights)) == (["seed_generator_state"], 3)
        assert model.predict(X).tolist() == Y.tolist()
        with pytest.raises(tensord.FailedPreconditionError, match="no train_step; export it with train=True"):
            model.fit(X, Y)
        with pytest.raises(tensord.FailedPreconditionError, match="no test_step"):
            model.evaluate(X, Y)


def test_it_can_be_a_layer_of_a_model_that_trains(s, m, tmp_path):
    outer = s.sequential([s.placeholder((None, 2)), m, s.layer("Dense", units=1, kernel_initializer="ones")])
    assert (outer.predict(X).tolist(), outer.count_params(), len(outer.weights)) == (Y.tolist(), 7, 5)
    outer.compile("sgd", "mse")
    outer.train_on_batch(X, ZEROS)
    assert (m.predict(X) < Y).all()
    with pytest.raises(tensord.FailedPreconditionError, match="no class for the traced model"):
        outer.save(tmp_path / "outer.keras")


def test_each_kind_of_model_has_its_own_format(s, tmp_path):
    keras_model = s.load_model(ROOT / "tests/data/models/mlp.keras")
    for model, name, remedy in (traced_line(s), "m.keras", "NAME.tensord"), (keras_model, "m.tensord", "NAME.keras"):
        with pytest.raises(tensord.InvalidArgumentError, match=remedy):
            model.save(tmp_path / name)
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(tensord.InvalidArgumentError, match=r"keras-tensord export FILE.keras OUT.tensord --import"):
        s.load_model(ROOT / "tests/data/models/refused/custom_layer.keras")


def test_a_stateful_predict_moves_on_and_an_unlisted_variable_is_saved(s, tmp_path):
    a, b, total = s.placeholder((None,)), s.placeholder((None,), "int32"), s.variable(1.0, name="total")
    following = total + ops.sum(a * ops.cast(b, "float32"))
    predict = Signature(s.function([a, b], [following, a], {total: following}), ["x", "x"])
    s.traced_model({"predict": predict}).save(tmp_path / "m.tensord")
    m = s.load_model(tmp_path / "m.tensord", "m")
    ones = [np.ones(2), np.ones(2, "int64")]
    assert [m.predict(ones)[0], s.eval(m(ones)[0]), m["predict"](x=[1], x_1=[1])[0]] == [3, 5, 6]
    m.reset_states()
    assert (m.state["total"].numpy(), total.numpy()) == (0, 1)


def test_a_seed_that_a_loop_carries_moves_on_in_an_expression(s):
    x, seed = s.placeholder((2,)), s.variable(np.array([1, 0], "uint32"))
    drawn, following = ops.fori_loop(0, 3, lambda _, h: (ops.random.normal((2,), seed=h[1]), h[1] + 1), (x, seed))
    m = s.traced_model({"predict": s.function(x, drawn, {seed: following})})
    assert m(X[0]).numpy().tolist() != m(X[0]).numpy().tolist()
    m.reset_states()
    assert seed.numpy().tolist() == [7, 6]


def test_paths_and_names_are_any_text(s, tmp_path):
    paths = ["0", "save_counter", "état/核", 'a"b\\c\nd]', ".ATTRIBUTES/x", "\0"]
    x, weights = s.placeholder(()), {path: s.variable(float(i)) for i, path in enumerate(paths)}
    predict = Signature(s.function(x, x + sum(weights.values())), ["é x"], ["核"])
    s.traced_model({"predict": predict}, weights, class_name="Modèle").save(tmp_path / "m.tensord")
    m = s.load_model(tmp_path / "m.tensord")
    prefix = s.checkpoint(model=m).write(tmp_path / "ckpt")
    m.set_weights([0.0] * len(paths))
    s.checkpoint(model=m).read(prefix).assert_consumed()
    assert {path: each.numpy() for path, each in m.weights_by_path.items()} == {p: i for i, p in enumerate(paths)}
    assert (m.class_name, m["predict"](**{"é x": 1})) == ("Modèle", 16)


def test_a_damaged_file_changes_nothing(s, tmp_path):
    m = traced_line(s)
    whole = (ROOT / "tests/data/traced/format-1.tensord").read_bytes()
    for damaged in whole[:-1], whole[:-1] + bytes([whole[-1] ^ 1]), whole + b"x":
        (tmp_path / "m.tensord").write_bytes(damaged)
        with pytest.raises(tensord.InvalidArgumentError, match="is damaged"):
            s.load_model(tmp_path / "m.tensord", "m", replace=True)
    assert m.predict(X).tolist() == Y.tolist()


def test_the_weights_need_no_second_copy(tmp_path):
    with serve("--memory-limit=96MiB") as server, tensord.Client(server.grpc) as client:
        s = client.session("default")
        x = s.placeholder((), "int32", name="x")
        weights = {f"w{i}": s.variable(f"full(({1 << 20},), {i}.0)") for i in range(15)}
        f = s.function(x, sum(ops.take(each, x) for each in weights.values()))
        s.traced_model({"predict": f}, weights).save(tmp_path / "m.tensord")
        s.clear_session()
        assert s.load_model(tmp_path / "m.tensord").predict(np.int32(7)) == sum(range(15))
        with pytest.raises(tensord.ResourceExhaustedError):
            s.load_model(tmp_path / "m.tensord")


def test_what_is_no_model_is_refused(s):
    x, w = s.placeholder((None,)), s.variable(1.0)
    f = s.function(x, x * w)
    for functions, weights, message in [
        ({"generate": f}, {}, "needs a function 'predict'"),
        ({"predict": Signature(f, ["a", "b"])}, {}, "1 inputs, but 2 names"),
        ({"predict": f, "weights": f}, {}, "another use for the name"),
        ({"predict": Signature(w.name)}, {}, "not a function"),
        ({"predict": f}, {"a": w, "b": w}, "list it once"),
        ({"predict": f}, {"a": x}, "not a variable"),
    ]:
        with pytest.raises(tensord.InvalidArgumentError, match=message):
            s.traced_model(functions, weights, name="m")
    assert "m" not in s


def test_it_outlasts_a_restart_and_leaves_nothing_behind(tmp_path):
    with serve_folder(tmp_path) as server, tensord.Client(server.grpc) as client:
        m = traced_line(client.session("default"))
        m.train_on_batch(X, ZEROS)
        before = m.predict(X)
    with serve_folder(tmp_path) as server, tensord.Client(server.grpc) as client:
        s = client.session("default")
        assert s["m"].predict({"x/in:0": X}).tolist() == before.tolist()
        assert set(s["m"].evaluate(X, Y)) == {"loss", "mae"}
        s.release("m")
        assert s.describe().session.variable_count == 0


def test_a_wrapper_does_not_rebuild_it_from_its_class(s):
    x = s.placeholder((None, 2))
    m = s.traced_model({"predict": s.function(x, x * 5)}, class_name="Identity")
    with pytest.raises(TypeError, match="traced model"):
        s.layer("TimeDistributed", layer=m)
