"""Models that are loaded with a precision."""

import zipfile

import numpy as np
import pytest
from recorded import DATA
from support import eventually, inference_messages, metric, serve, serve_folder

import tensord
from tensord import Signature, ops, v1

WIDTH = 256
X, Y = np.random.default_rng(0).normal(size=(2, 16, WIDTH)).astype("float32")


def dense_model(s):
    model = s.sequential([s.placeholder((None, WIDTH), name="x"), s.layer("Dense", units=WIDTH, name="dense")])
    model.compile("sgd", "mse")
    return model


def looping_model(s):
    """Its only products are in a loop."""
    kernel = s.variable(np.random.default_rng(1).normal(scale=WIDTH**-0.5, size=(WIDTH, WIDTH)).astype("float32"))
    x, target = s.placeholder((None, WIDTH)), s.placeholder((None, WIDTH))
    y = ops.fori_loop(0, 2, lambda _, h: ops.tanh(h @ kernel), x)
    loss = ops.mean(ops.square(y - target))
    (gradient,) = ops.gradients(loss, [kernel])
    functions = {
        "predict": Signature(s.function(x, y), ["x"]),
        "train_step": Signature(s.function([x, target], loss, {kernel: kernel - gradient}), ["x", "y"], ["loss"]),
        "test_step": Signature(s.function([x, target], loss), ["x", "y"], ["loss"]),
    }
    return s.traced_model(functions, {"kernel": kernel})


@pytest.fixture(scope="module", params=[(dense_model, "m.keras"), (looping_model, "m.tensord")], ids=lambda p: p[1])
def file(request, client, tmp_path_factory):
    make, name = request.param
    path = tmp_path_factory.mktemp("precision") / name
    with client.create_session() as s:
        make(s).save(path)
    return path


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    return inference_messages(tmp_path_factory.mktemp("inference"))


def assert_narrowed(got, exact):
    """Without VNNI a product in int8 is off by about 1.2%, and the looping model has two."""
    assert 0 < np.linalg.norm(got - exact) < 0.03 * np.linalg.norm(exact)


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_inference_changes_a_little(s, file, precision):
    exact, narrow = s.load_model(file), s.load_model(file, precision=precision)
    assert (exact.precision, narrow.precision) == (None, precision)
    assert_narrowed(narrow.predict(X), exact.predict(X))
    assert_narrowed(s.eval(narrow(X)), exact.predict(X))
    assert_narrowed(s.eval(s.sequential([narrow])(X)), exact.predict(X))
    assert_narrowed(narrow.evaluate(X, Y)["loss"], exact.evaluate(X, Y)["loss"])
    np.testing.assert_array_equal(s.load_model(file, precision="float32").predict(X), exact.predict(X))


def test_its_weights_are_exact_elsewhere(s, file):
    exact, narrow = s.load_model(file), s.load_model(file, precision="int8")
    narrow.predict(X)
    np.testing.assert_array_equal(*s.eval([ops.matmul(X, model.weights[0]) for model in (narrow, exact)]))


@pytest.mark.parametrize("nested", [False, True])
def test_training_ignores_it(s, file, nested):
    models = [s.load_model(file), s.load_model(file, precision="int8")]
    if nested:
        models = [s.sequential([model]) for model in models]
        for model in models:
            model.compile("sgd", "mse")
    exact, narrow = models
    for _ in range(3):
        assert narrow.train_on_batch(X, Y) == exact.train_on_batch(X, Y)
    np.testing.assert_array_equal(narrow.get_weights()[0], exact.get_weights()[0])
    assert_narrowed(narrow.predict(X), exact.predict(X))


def test_saving_ignores_it(s, file, tmp_path):
    def saved(precision):
        path = tmp_path / file.name
        s.load_model(file, precision=precision).save(path)
        return zipfile.Path(path, "config.json").read_bytes() if file.suffix == ".keras" else path.read_bytes()

    assert saved("int8") == saved(None)


def test_it_survives_a_restart(file, tmp_path):
    def answers(s):
        return [s["m"].predict(X), s.eval("defined")]

    with serve_folder(tmp_path) as server, tensord.Client(server.grpc) as client:
        s = client.session("default")
        exact = s.load_model(file).predict(X)
        s.define(s.load_model(file, "m", precision="int8")(X), name="defined")
        before = answers(s)
    with serve_folder(tmp_path) as server, tensord.Client(server.grpc) as client:
        s = client.session("default")
        assert s["m"].precision == "int8"
        for got, wanted in zip(answers(s), before, strict=True):
            np.testing.assert_array_equal(got, wanted)
            assert_narrowed(got, exact)


def test_it_takes_the_place_of_a_16_bit_policy(s, tmp_path):
    x = X[:, :6]
    own, wide = (s.load_model(DATA / "models/mixed_float16.keras", precision=each) for each in (None, "float32"))
    assert_narrowed(own.predict(x), wide.predict(x))
    assert (own[0](x).dtype, wide[0](x).dtype, wide[0](x, training=True).dtype) == ("float16", "float32", "float16")
    wide.save(tmp_path / "m.keras")
    np.testing.assert_array_equal(s.load_model(tmp_path / "m.keras").predict(x), own.predict(x))


def test_an_unknown_one_is_refused_before_the_file_is_read(s):
    with pytest.raises(tensord.InvalidArgumentError, match="'int4' is not a precision"):
        s.load_model("missing.keras", precision="int4")
    header = v1.LoadModelHeader(precision="int4")
    with pytest.raises(tensord.InvalidArgumentError, match="unknown precision 'int4'"):
        tensord._models.load_model(s._remote, __file__, header)


@pytest.mark.parametrize(("model", "choice"), [("m", "m.precision"), ("m/7/model", "m/precision")])
def test_a_file_in_the_folder_chooses_it(messages, file, tmp_path, model, choice):
    def call(method, **fields):
        return s._remote.transport.call(messages[f"{method}Request"](**fields), messages[f"{method}Response"])

    def serves(precision):
        return np.array_equal(infer(), answers[precision])

    def infer():
        inputs = [{"name": "x", "datatype": "FP32", "shape": X.shape}]
        response = call("ModelInfer", model_name="m", inputs=inputs, raw_input_contents=[X.tobytes()])
        return np.frombuffer(response.raw_output_contents[0], "float32")

    def choose(text):
        (tmp_path / ".draft").write_text(text)
        (tmp_path / ".draft").rename(tmp_path / choice)

    (tmp_path / model).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / model).with_suffix(file.suffix).symlink_to(file)
    choose("int8\n")
    flags = [f"--model-dir={tmp_path}", "--model-poll-interval=20ms"]
    with serve(*flags) as server, tensord.Client(server.grpc) as client:
        s = client.session("default")
        answers = {name: s.load_model(file, precision=name).predict(X).ravel() for name in (None, "bfloat16", "int8")}
        assert serves("int8") and not serves("bfloat16")
        narrow = infer()

        for failures, bad in enumerate(["int4", "", "int8" + " " * 1000 + "?"], 1):
            choose(bad)
            eventually(lambda count=failures: metric(server, "tensord_model_load_failures_total") == count)
        assert metric(server, "tensord_model_broken_files") == 1
        np.testing.assert_array_equal(infer(), narrow)

        choose("bfloat16")
        eventually(lambda: serves("bfloat16"))
        (tmp_path / choice).unlink()
        eventually(lambda: serves(None))
        assert_narrowed(narrow, infer())
        assert metric(server, "tensord_model_broken_files") == 0
