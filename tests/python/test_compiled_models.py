"""Optimizers, schedules, loss scales, losses and metrics, against what Keras recorded."""

import json
import zipfile

import numpy as np
import pytest
from recorded import DATA

import tensord
from tensord import KerasObject

FOLDER = DATA / "models/compiled"
CASES = json.loads((FOLDER / "keras2.json").read_text()) | json.loads((FOLDER / "keras3.json").read_text())
UNSUPPORTED = CASES.pop("keras3_nadam.keras")
SCHEDULES = json.loads((FOLDER / "schedules.json").read_text())
X, Y = np.float32(UNSUPPORTED["x"]), np.float32(UNSUPPORTED["steps"][0]["y"])

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def line(s, units=1, dtype="float32"):
    dense = s.layer("Dense", units=units, use_bias=False, kernel_initializer="zeros", dtype=dtype)
    return s.sequential([s.placeholder((None, 1)), dense])


def step(model, y=1.0):
    return model.train_on_batch(np.ones((1, 1), "float32"), np.full((1, 1), y, "float32"))


def rewritten(source, target, edit, version=None):
    """A copy of a .keras file, with its config changed in place by `edit`."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        parts = {name: old.read(name) for name in old.namelist()}
        config = json.loads(parts["config.json"])
        edit(config)
        parts["config.json"] = json.dumps(config)
        if version:
            parts["metadata.json"] = json.dumps({"keras_version": version})
        for name, content in parts.items():
            new.writestr(name, content)
    return target


def assert_goes_on_as_keras(model, case):
    tolerance = 2e-3 if "scale" in case else 1e-5  # The former compute in float16.
    for each in case["steps"]:
        y = np.float32(each["y"])
        logs = model.train_on_batch(X, list(y) if y.ndim == 3 else y)
        assert logs.keys() == each["logs"].keys()
        if np.isfinite(each["logs"]["loss"]):  # Keras 2 computes even the loss in float16.
            assert logs == pytest.approx(each["logs"], rel=tolerance)
    for got, wanted in zip(model.get_weights(), case["weights"], strict=True):
        np.testing.assert_allclose(got, wanted, atol=tolerance)
    assert int(model["optimizer"]["iterations"]) == case["iterations"]


@pytest.mark.parametrize("name", CASES)
def test_a_file_goes_on_training_as_in_its_keras(s, name):
    model = s.load_model(FOLDER / name)
    assert_goes_on_as_keras(model, CASES[name])
    assert ("dynamic_scale" in model["optimizer"]) == ("scale" in CASES[name])
    if name.startswith("keras3") and "scale" in CASES[name]:  # Keras 2 saves none.
        assert float(model["optimizer"]["dynamic_scale"]) == CASES[name]["scale"]


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("keras3")] + ["keras2_legacy_adam.h5"])
def test_so_does_the_file_that_is_saved_from_it(s, name, tmp_path):
    s.load_model(FOLDER / name).save(tmp_path / "m.keras")
    assert_goes_on_as_keras(s.load_model(tmp_path / "m.keras"), CASES[name])


def test_an_optimizer_that_keras_3_lacks_is_not_saved_as_another(s, tmp_path):
    model = s.load_model(FOLDER / "keras2_legacy_rmsprop.h5")
    with pytest.raises(tensord.FailedPreconditionError, match="legacy RMSprop"):
        model.save(tmp_path / "m.keras")
    model.save(tmp_path / "m.keras", include_optimizer=False)


def test_a_model_with_an_unsupported_optimizer_is_evaluated_but_not_trained(s, tmp_path):
    with pytest.warns(UserWarning, match="Nadam"):
        model = s.load_model(FOLDER / "keras3_nadam.keras")
    assert model.evaluate(X, Y) == pytest.approx(UNSUPPORTED["steps"][0]["logs"], rel=1e-5)
    for train in model.train_on_batch, model.fit:
        with pytest.raises(tensord.FailedPreconditionError, match=r"compile it again.*Nadam"):
            train(X, Y)
    model.save(tmp_path / "m.keras")
    assert "optimizer" not in s.load_model(tmp_path / "m.keras")
    model.compile("sgd", "mse")
    assert model.train_on_batch(X, Y)["loss"] > model.evaluate(X, Y)["loss"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"use_ema": True}, "use_ema"),
        ({"learning_rate": {"module": "mine", "class_name": "WarmUp", "config": {}}}, "WarmUp"),
        ({"decay": 0.1}, "'decay' on top of"),
        ({"decay": 0, "clipnorm": 1, "clipvalue": 1}, "two ways"),
    ],
)
def test_options_that_cannot_be_followed_refuse_training_by_name(s, tmp_path, options, named):
    def edit(config):
        config["compile_config"]["optimizer"]["config"].update(options)

    with pytest.warns(UserWarning, match=named):
        model = s.load_model(rewritten(FOLDER / "keras2_schedule.keras", tmp_path / "m.keras", edit))
    assert model.evaluate(X, Y) == pytest.approx(CASES["keras2_schedule.keras"]["steps"][0]["logs"], rel=1e-5)
    with pytest.raises(tensord.FailedPreconditionError, match=named):
        model.train_on_batch(X, Y)


def test_keras_2s_sparse_steps_of_an_embedding_are_refused(s, tmp_path):
    def edit(config):
        config["compile_config"]["optimizer"] = {"class_name": "SGD", "config": {"decay": 0, "momentum": 0.9}}

    with pytest.warns(UserWarning, match="'momentum' only to the rows of an Embedding"):
        s.load_model(rewritten(DATA / "models/more/keras2_text.keras", tmp_path / "m.keras", edit))


def test_keras_2_2_clips_the_norm_of_all_gradients_and_picks_accuracy_by_the_loss(s, tmp_path):
    def edit(config):
        optimizer = {"class_name": "SGD", "config": {"lr": 1.0, "decay": 0.0, "clipnorm": 0.01}}
        config["compile_config"] = {"optimizer": optimizer, "loss": "binary_crossentropy", "metrics": ["acc"]}

    model = s.load_model(rewritten(FOLDER / "keras2_schedule.keras", tmp_path / "m.keras", edit, "2.2.4"))
    before, hits = model.get_weights(), (model.predict(X) > 0.5) == Y
    assert model.train_on_batch(X, Y)["acc"] == hits.mean()
    moves = np.concatenate([(new - old).ravel() for new, old in zip(model.get_weights(), before, strict=True)])
    assert np.linalg.norm(moves) == pytest.approx(0.01, rel=1e-4)


@pytest.mark.parametrize("case", SCHEDULES, ids=lambda case: case["schedule"]["class_name"])
def test_a_schedule_gives_kerass_rates(s, case):
    model = line(s)
    model.compile(KerasObject("SGD", learning_rate=case["schedule"]), "mae")
    rates = []
    for _ in case["rates"]:
        rates.append(float(model["optimizer"]["learning_rate"]))
        step(model, 100)  # The gradient is -1.
    np.testing.assert_allclose(rates, case["rates"], rtol=1e-5, atol=1e-8)
    assert model.get_weights()[0].item() == pytest.approx(sum(case["rates"]), rel=1e-5)


def test_a_scheduled_rate_that_was_assigned_stops_training(s):
    model = line(s)
    schedule = KerasObject("PiecewiseConstantDecay", boundaries=[0, 5], values=[1, 0.5, 0.25])
    model.compile(KerasObject("SGD", learning_rate=schedule), "mae")
    optimizer = model["optimizer"]
    optimizer["learning_rate"].assign(0.125)
    with pytest.raises(tensord.FailedPreconditionError, match="follows the schedule PiecewiseConstantDecay"):
        step(model, 100)
    optimizer["learning_rate"].assign(optimizer["scheduled_learning_rate"])
    optimizer["iterations"].assign(6)
    step(model, 100)
    assert model.get_weights()[0].item() == 0.25


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        (KerasObject("CosineDekay"), "did you mean 'CosineDecay'"),
        (KerasObject("CosineDecay", initial_learning_rate=0.1), "needs the option 'decay_steps'"),
        (KerasObject("CosineDecay", initial_learning_rate=0.1, decay_steps=0), "must be positive"),
        (KerasObject("CosineDecayRestarts", initial_learning_rate="x", first_decay_steps=1), "finite number"),
        (KerasObject("PiecewiseConstantDecay", boundaries=[2, 1], values=[1, 2, 3]), "rising steps"),
        (KerasObject("PiecewiseConstantDecay", boundaries=[1], values=[1]), "list of 2 finite rates"),
        (KerasObject("PiecewiseConstantDecay", boundaries={}, values=None), "rising steps"),
    ],
)
def test_a_bad_schedule_is_refused(s, schedule, message):
    with pytest.raises(tensord.InvalidArgumentError, match=message):
        line(s).compile(KerasObject("SGD", learning_rate=schedule), "mae")


def test_small_gradients_do_not_vanish_in_mixed_float16(s):
    model = line(s, 4096, "mixed_float16")
    model.compile(KerasObject("SGD", learning_rate=100.0), "mse")
    model.train_on_batch(np.ones((1024, 1), "float32"), np.full((1024, 4096), 0.03, "float32"))
    np.testing.assert_allclose(model.get_weights()[0], 100 * 2 * 0.03 / 4096, rtol=2e-3)


def test_a_step_that_overflows_is_skipped_and_halves_the_scale(s):
    model = line(s, dtype="mixed_float16")
    model.compile("adam", "mse")
    optimizer = model["optimizer"]
    step(model, 1e7)
    assert model.get_weights()[0].item() == 0
    assert optimizer.get_slot(model.weights[0], "velocity").numpy().item() == 0
    assert (int(optimizer["iterations"]), float(optimizer["dynamic_scale"])) == (0, 2**14)
    step(model, 0.5)
    assert model.get_weights()[0].item() == pytest.approx(0.001, rel=1e-3)


def test_a_loss_scale_may_be_given(s):
    model = line(s, dtype="mixed_float16")
    model.compile(KerasObject("SGD", loss_scale_factor=8), "mse")
    assert "dynamic_scale" not in model["optimizer"]
    inner = KerasObject("SGD", learning_rate=0.25, loss_scale_factor=8)
    model.compile(
        KerasObject("LossScaleOptimizer", inner_optimizer=inner, initial_scale=4, dynamic_growth_steps=2), "mae"
    )
    scales = []
    for _ in range(4):
        step(model, 100)
        scales.append(float(model["optimizer"]["dynamic_scale"]))
    assert (scales, model.get_weights()[0].item()) == ([4, 8, 8, 16], 1)
    for bad in {}, {"inner_optimizer": "sgd", "initial_scale": 0}, {"inner_optimizer": "sgd", "dynamic": False}:
        with pytest.raises(tensord.InvalidArgumentError, match=r"inner_optimizer|positive|loss_scale_factor"):
            model.compile(KerasObject("LossScaleOptimizer", **bad), "mse")


def test_a_wrapper_keeps_its_name_and_arguments(s):
    model = line(s)
    wrapped = KerasObject("MeanMetricWrapper", fn="huber", name="robust", delta=2)
    model.compile("sgd", KerasObject("LossFunctionWrapper", fn="huber", delta=4), metrics=[wrapped])
    assert step(model, 10) == {"loss": 32, "robust": 18}
    with pytest.raises(tensord.InvalidArgumentError, match="'fn' of MeanMetricWrapper"):
        model.compile("sgd", "mse", metrics=[KerasObject("MeanMetricWrapper", name="nothing")])


def test_metrics_are_saved_in_a_form_that_keras_3_has(s, tmp_path):
    model = line(s)
    model.compile("sgd", "mse", metrics=["log_cosh"])
    model.save(tmp_path / "m.keras")
    with zipfile.ZipFile(tmp_path / "m.keras") as file:
        [metric] = json.loads(file.read("config.json"))["compile_config"]["metrics"]
    assert (metric["class_name"], metric["config"]["name"]) == ("MeanMetricWrapper", "log_cosh")
    assert (metric["config"]["fn"]["module"], metric["config"]["fn"]["config"]) == ("builtins", "log_cosh")
    model.compile("sgd", "mse", metrics=["ce"])
    with pytest.raises(tensord.FailedPreconditionError, match="no metric 'ce'"):
        model.save(tmp_path / "m.keras")
