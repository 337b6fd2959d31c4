import json

import numpy as np
import pytest
from recorded import DATA

import tensord

RECORDED = DATA / "keras_checkpoints"
VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"

pytestmark = pytest.mark.filterwarnings("ignore:.*the optimizer starts afresh")
each_keras = pytest.mark.parametrize("name", ["keras2", "keras3"])


def answers(name):
    return {key: np.float32(value) for key, value in json.loads((RECORDED / f"{name}.json").read_text()).items()}


def untrained(s, name, **options):
    return s.load_model(RECORDED / f"{name}.keras", **options)


def assert_predicts(model, name, when):
    np.testing.assert_allclose(model.predict(answers(name)["x"]), answers(name)[when], rtol=1e-4, atol=1e-6)


def assert_goes_on_as_keras(model, name):
    assert_predicts(model, name, "before")
    model.train_on_batch(answers(name)["x"], answers(name)["y"])
    assert_predicts(model, name, "after")


@each_keras
@pytest.mark.parametrize("origin", ["keras2", "keras3"])
def test_either_keras_fills_the_model_and_its_optimizer(s, name, origin):
    model = untrained(s, origin)
    s.checkpoint(model=model).read(RECORDED / name, require="consumed")
    assert_goes_on_as_keras(model, name)


@each_keras
def test_values_wait_for_the_model_and_then_for_its_optimizer(s, name):
    checkpoint = s.checkpoint()
    status = checkpoint.read(RECORDED / name)
    model = untrained(s, name, compile=False)
    checkpoint.attach("model", model)
    assert status.report().deferred
    model.compile(tensord.KerasObject("Adam", epsilon=1e-3), "mse")
    status.assert_consumed()
    assert_goes_on_as_keras(model, name)


def test_an_exported_models_variables_go_by_order(s):
    model = untrained(s, "keras3", compile=False)
    checkpoint = tensord.Checkpoint(model)
    assert checkpoint.read(RECORDED / "exported", require="consumed").report().skipped  # The states of its seeds.
    assert_predicts(model, "keras3", "before")
    assert checkpoint.cancel_deferred_restores() == 0


@pytest.mark.parametrize(("version", "layer"), [(2, "layer_with_weights-1"), (3, "_operations/3")])
def test_what_is_written_for_keras_has_its_keys_and_comes_back(s, tmp_path, version, layer):
    checkpoint = s.checkpoint(model=untrained(s, "keras2"))
    checkpoint.read(RECORDED / "keras2")
    prefix = checkpoint.write(tmp_path / "ours", for_keras=version)
    assert {
        f"model/{layer}/kernel{VALUE}",
        f"model/optimizer/_iterations{VALUE}",
        f"model/optimizer/_velocities/0{VALUE}",
    } <= dict(s.list_variables(prefix)).keys()
    model = untrained(s, "keras3")
    s.checkpoint(model=model).read(prefix, require="consumed")
    assert_goes_on_as_keras(model, "keras2")


@pytest.mark.parametrize("version", [2, 3])
def test_values_wait_for_a_model_to_be_built(s, tmp_path, version):
    def unbuilt():
        layers = s.layer("Dropout", rate=0.5), s.layer("Dense", units=2), s.layer("RNN", cell=cells)
        return s.sequential(layers)

    cells = tensord.KerasObject("StackedRNNCells", cells=[tensord.KerasObject("GRUCell", units=2)] * 2)
    saved, fresh, x = unbuilt(), unbuilt(), answers("keras3")["x"]
    wanted = saved.predict(x)
    fresh.compile("sgd", "mse")
    prefix = tensord.Checkpoint(saved).write(tmp_path / "ours", for_keras=version)
    tensord.Checkpoint(fresh).read(prefix).expect_partial()
    np.testing.assert_array_equal(fresh.predict(x), wanted)


def test_a_root_of_another_form_is_an_error(s):
    with pytest.raises(tensord.FailedPreconditionError, match=r"matches none.*keras_checkpoints/keras3' has no value"):
        s.checkpoint(net=untrained(s, "keras3")).restore(RECORDED / "keras3")


def test_a_save_for_keras_needs_a_graph_and_a_version(s, tmp_path):
    with pytest.raises(tensord.InvalidArgumentError, match="name-based"):
        s.checkpoint().write(tmp_path / "ours", for_keras=3, name_based=True)
    with pytest.raises(tensord.InvalidArgumentError, match="give 2 or 3"):
        s.checkpoint().write(tmp_path / "ours", for_keras=1)


def test_a_table_is_not_lost_in_silence(s, tmp_path):
    with pytest.warns(UserWarning, match="vocabulary"):
        loaded = s.load_checkpoint(RECORDED / "table")
    with pytest.raises(tensord.FailedPreconditionError, match=r"vocabulary.*drop_unsupported"):
        loaded.write(tmp_path / "ours")
    del loaded["vocabulary"]
    assert s.list_variables(loaded.write(tmp_path / "ours")) == [(f"step{VALUE}", [])]
