import numpy as np
import pytest
from recorded import DATA

import tensord

WEIGHTS = DATA / "weights"
FILES = ["keras3.weights.h5", "keras2.weights.h5", "keras2.h5"]


def build(s, last_units=2, with_head=True, extra=()):
    """By default, the model of make.py there."""
    layers = [s.layer("Dense", units=3), s.layer("BatchNormalization"), s.layer("GRU", units=3)]
    layers.append(s.layer("Dense", units=3))
    if with_head:
        layers.append(s.sequential([s.layer("Dropout", rate=0.5), s.layer("Dense", units=last_units)]))
    return s.sequential([s.placeholder((None, 3, 4)), *layers, *extra])


@pytest.mark.parametrize("name", FILES)
def test_weights_alone_give_the_answers_of_keras(s, name):
    model, expected = build(s), np.load(WEIGHTS / "expected.npz")
    model.load_weights(WEIGHTS / name)
    np.testing.assert_allclose(model.predict(expected["x"]), expected["y"], 1e-5)


@pytest.mark.parametrize("name", ["nested.keras", "nested.h5", "keras2_cnn.h5", "trained_adam.keras"])
def test_takes_the_weights_of_a_whole_model(s, name):
    model = s.load_model(DATA / "models" / name, compile=False)
    saved = model.get_weights()
    model.set_weights([each + 1 for each in saved])
    model.load_weights(DATA / "models" / name)
    for got, wanted in zip(model.get_weights(), saved, strict=True):
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("name", FILES)
def test_a_mismatch_changes_no_weight(s, name):
    for model, words in (
        (build(s, last_units=5), r"has shape \(3, 5\), but in the file \(3, 2\)"),
        (build(s, extra=[s.layer("Dense", units=1, name="top")]), "'top' has 2 weights, but the file has 0"),
        (build(s, with_head=False), "the file has weights for"),
    ):
        before = model.get_weights()
        with pytest.raises(tensord.InvalidArgumentError, match=words):
            model.load_weights(WEIGHTS / name)
        assert all(map(np.array_equal, model.get_weights(), before))


def test_warns_of_the_optimizer_state_that_it_leaves_out(s):
    model = build(s)
    model.compile("adam", "mse")
    with pytest.warns(UserWarning, match="optimizer state"):
        model.load_weights(WEIGHTS / "keras3.weights.h5")
    assert int(model["optimizer"]["iterations"]) == 0


def test_says_what_to_do_with_the_wrong_thing(s, tmp_path):
    with pytest.raises(tensord.FailedPreconditionError, match="not built"):
        s.sequential([s.layer("Dense", units=3)]).load_weights(WEIGHTS / "keras2.h5")
    with pytest.raises(tensord.InvalidArgumentError, match="LoadWeights"):
        s.load_model(WEIGHTS / "keras3.weights.h5")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        build(s).load_weights(tmp_path)
    (tmp_path / "saved_model.pb").touch()
    with pytest.raises(IsADirectoryError, match=r"SavedModel.*model\.save"):
        s.load_model(tmp_path)
