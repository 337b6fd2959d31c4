import json
import zipfile

import numpy as np
import pytest
import scipy.sparse
from recorded import DATA, array_of, assert_same

import tensord
from tensord import KerasObject

MODELS = DATA / "models"
RECORDED = [file for file in sorted(MODELS.glob("*.json")) if "expect" in json.loads(file.read_text())]
X = np.random.default_rng(0).normal(size=(40, 3))
Y = X @ [[1.0], [2.0], [3.0]]


@pytest.fixture
def linear(s):
    model = s.sequential([s.placeholder((None, 3)), s.layer("Dense", units=1, kernel_initializer="zeros")])
    model.compile(KerasObject("SGD", learning_rate=np.float32(0.125)), "mse", metrics=["mae"])
    return model


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("record", RECORDED, ids=lambda file: file.stem)
def test_predicts_as_keras(s, record):
    case = json.loads(record.read_text())
    model = s.load_model(next(path for path in map(record.with_suffix, (".keras", ".h5")) if path.exists()))
    x = {name: array_of(each) for name, each in case["inputs"].items()}
    assert model.count_params() == case["count_params"]
    assert (
        sum(value.size for value in s.eval(model.trainable_weights + model.non_trainable_weights))
        == case["count_params"]
    )
    for outputs in model.predict(x), model.predict(x, batch_size=2), s.eval(model(x)):
        for got, wanted in zip(outputs if isinstance(outputs, list) else [outputs], case["expect"], strict=True):
            assert_same(got, array_of(wanted), case["rtol"], case["atol"])


def test_trains_as_keras(s):
    record = json.loads((MODELS / "training.json").read_text())
    data, size = np.load(MODELS / record["data"]), record["batch_size"]
    x, y = data["x"], data["y"]
    for run in record["runs"]:
        model = s.load_model(MODELS / record["model"])
        model.compile(run["optimizer"], KerasObject("SparseCategoricalCrossentropy", from_logits=True))
        steps = [slice(step * size, (step + 1) * size) for step in range(record["steps"])]
        losses = [model.train_on_batch(x[rows], y[rows])["loss"] for rows in steps]
        np.testing.assert_allclose(losses, run["losses"], record["rtol"], record["atol"])


def test_fit_reports_and_learns(linear, capsys):
    reports = []
    history = linear.fit(X, Y, 8, 20, verbose=2, initial_epoch=5, validation_data=(X, Y), callback=reports.append)
    assert history.epoch == [report.epoch for report in reports if report.committed] == list(range(5, 20))
    assert list(history.history) == ["loss", "mae", "val_loss", "val_mae"]
    assert "Epoch 20/20 - 5/5 - loss: 0.0000" in capsys.readouterr().err
    assert linear.evaluate(X, Y)["mae"] == pytest.approx(history.history["val_mae"][-1])
    np.testing.assert_allclose(linear.get_weights()[0], [[1], [2], [3]], atol=1e-3)


def test_fit_is_silent_off_a_terminal_and_takes_tensors_and_text(s, linear, capsys):
    s.variable(Y, name="y")
    before = linear.evaluate(s.variable(X), "y", sample_weight=np.full(40, 2.0))["loss"]
    assert before == pytest.approx(2 * np.mean(Y**2))
    assert linear.fit("x", "y", feeds={"x": X}).epoch == [0]
    assert linear.evaluate(X.tolist(), Y.tolist())["loss"] < before / 2
    assert capsys.readouterr().err == ""


def test_fit_shows_itself_on_a_terminal(linear, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    linear.fit(X, Y)
    assert "Epoch 1/1 - 2/2 - loss: " in capsys.readouterr().err


def test_a_callback_stops_the_fit_by_raising(linear):
    def stop(_):
        raise tensord.UnavailableError("not to be retried")

    with pytest.raises(tensord.UnavailableError, match="not to be retried"):
        linear.fit(X, Y, epochs=10**9, callback=stop)
    assert linear.train_on_batch(X, Y)["loss"] < np.mean(Y**2)


def test_bad_training_arguments(linear):
    for wrong in {"epochs": 0}, {"batch_size": 0}:
        with pytest.raises(ValueError, match="give 1 or more"):
            linear.fit(X, Y, **wrong)
    with pytest.raises(TypeError, match="validation_data"):
        linear.fit(X, Y, validation_data=X)
    for loss in {"out": "mse"}, np.mean:
        with pytest.raises(TypeError):
            linear.compile(loss=loss)


def test_weights_and_freezing(linear):
    linear.set_weights([[[1], [2], [3]], np.zeros(1)])
    assert_same(linear.predict_on_batch(X), Y.astype("float32"), atol=1e-5)
    assert_same(linear.predict(scipy.sparse.coo_array(X), batch_size=16), Y.astype("float32"), atol=1e-5)
    with pytest.raises(ValueError, match="has 2 weights"):
        linear.set_weights([np.zeros((3, 1))])
    with pytest.raises(ValueError):
        linear.set_weights([np.zeros((3, 1)), np.zeros(2)])
    assert linear.get_weights()[0].any()
    dense = linear.get_layer("dense")
    dense.trainable = False
    assert (dense.trainable, linear.trainable_weights, len(linear.non_trainable_weights)) == (False, [], 2)
    assert [weight.trainable for weight in dense.weights] == [False, False]
    assert linear["optimizer"]["learning_rate"].assign(0.5).numpy() == 0.5


def test_describes_itself(linear):
    lines = []
    linear.summary(lines.append)
    assert "dense (Dense)" in lines[0]
    assert (linear.class_name, linear.get_layer(index=-1).get_config()["units"]) == ("Sequential", 1)


def test_functional_model_with_named_inputs_and_nested_configs(s):
    b, a = s.placeholder((None, None, 2), name="b"), s.placeholder((None, 4), name="a")
    inner = KerasObject("GRU", units=2, kernel_initializer=tensord.initializers.Zeros())
    states = s.layer("Bidirectional", layer=inner, dtype=np.float32)(b)
    model = s.model([b, a], [s.layer("Subtract")([a, states]), a * 2])
    x = {"a": np.ones((1, 4), "float32"), "b": np.ones((1, 3, 2), "float32")}
    for handle in model, s.object({"m": model})["m"]:
        assert [output.tolist() for output in handle.predict(x)] == [[[1] * 4], [[2] * 4]]
    assert len(s.layer("LSTM", units=1, return_state=True)(b)) == 3


def test_an_unbuilt_model_is_built_by_predict(s):
    assert s.sequential([s.layer("Dense", units=2)]).predict(X).shape == (40, 2)


def test_save_and_load(s, linear, tmp_path):
    linear.fit(X, Y)
    linear.save(tmp_path / "m.keras")
    loaded = s.load_model(tmp_path / "m.keras", name=linear.name, replace=True)
    assert loaded.evaluate(X, Y)["loss"] < np.mean(Y**2)
    loaded.save(tmp_path / "m.keras", include_optimizer=False)
    assert "optimizer" not in s.load_model(tmp_path / "m.keras")
    with pytest.raises(ValueError, match="end the name in"):
        loaded.save(tmp_path / "m.h5")
    s.release(loaded)
    with pytest.raises(tensord.NotFoundError):
        loaded.save(tmp_path / "m.keras")
    assert [file.name for file in tmp_path.iterdir()] == ["m.keras"]


def test_what_a_file_loses_is_a_warning(s, tmp_path):
    with zipfile.ZipFile(MODELS / "digits.keras") as source, zipfile.ZipFile(tmp_path / "m.keras", "w") as changed:
        for name in source.namelist():
            content = source.read(name)
            changed.writestr(name, content.replace(b'"accuracy"', b'"auc"') if name == "config.json" else content)
    with pytest.warns(UserWarning, match="auc") as warned:
        s.load_model(tmp_path / "m.keras")
    assert warned[0].filename == __file__


def test_files_that_are_no_models(s, tmp_path):
    with pytest.raises(FileNotFoundError):
        s.load_model(tmp_path / "missing.keras")
    with pytest.raises(tensord.InvalidArgumentError):
        s.load_model(DATA / "model_files/other.zip")
