"""A model computes as the Keras that saved it, and is saved only if Keras 3.15 and 3.16 would both agree."""

import json
import zipfile

import numpy as np
import pytest
from recorded import DATA

import tensord

REPORTED = DATA / "reported"
TOKENS = np.array([[1, 2, 0, 0], [0, 3, 1, 2]], "int32")


def saved_by(version, file, folder):
    """The file, as if another release had written it."""
    copy = folder / f"{version}-{file.name}"
    with zipfile.ZipFile(file) as original, zipfile.ZipFile(copy, "w") as changed:
        for member in original.namelist():
            is_metadata = member == "metadata.json"
            changed.writestr(member, json.dumps({"keras_version": version}) if is_metadata else original.read(member))
    return copy


def masked(s, *layers):
    embedding = s.layer("Embedding", input_dim=4, output_dim=3, mask_zero=True)
    return s.sequential([s.placeholder((None, None), "int32"), embedding, *layers])


def test_a_node_in_training_mode_drops_in_prediction(s):
    record = np.load(REPORTED / "node_training_true_dropout.npz")
    model = s.load_model(REPORTED / "node_training_true_dropout.keras")
    first, second = model.predict(record["x0"]), model.predict(record["x0"])
    assert np.mean(first == 0) == pytest.approx(np.mean(record["y0"] == 0), abs=0.15)
    assert not np.array_equal(first, second)


def test_a_base_in_inference_mode_keeps_its_statistics(s):
    record = np.load(REPORTED / "node_training_false_in_fit.npz")
    model = s.load_model(REPORTED / "node_training_false_in_fit.keras")
    assert model.train_on_batch(record["x0"], record["target"])["loss"] == pytest.approx(record["loss"], 3e-4)
    np.testing.assert_allclose(model[0][1]["moving_mean"].numpy(), record["moving_mean_after"], 3e-4)


def test_keras_3_15_ignores_the_mode_of_a_node(s, tmp_path):
    record = np.load(REPORTED / "node_training_true_dropout.npz")
    model = s.load_model(saved_by("3.15.1", REPORTED / "node_training_true_dropout.keras", tmp_path))
    assert np.all(model.predict(record["x0"]) != 0)

    model.save(tmp_path / "again.keras")
    assert b'"training"' not in zipfile.ZipFile(tmp_path / "again.keras").read("config.json")


def test_the_version_decides_how_masks_pass(s, tmp_path):
    record = np.load(REPORTED / "mask_316_stacked_lstm.npz")
    older = s.load_model(saved_by("3.15.1", REPORTED / "mask_316_stacked_lstm.keras", tmp_path))
    assert np.abs(older.predict(record["x0"]) - record["y0"]).max() > 1e-3


def test_a_newer_keras_loads_with_a_warning(s, tmp_path):
    record = np.load(REPORTED / "mask_316_stacked_lstm.npz")
    with pytest.warns(UserWarning, match="'3.17.0' is newer"):
        model = s.load_model(saved_by("3.17.0", REPORTED / "mask_316_stacked_lstm.keras", tmp_path))
    np.testing.assert_allclose(model.predict(record["x0"]), record["y0"], atol=3e-4)


def test_a_model_made_here_passes_masks_on_and_is_saved_with_them_spelled_out(s, tmp_path):
    model = masked(s, s.layer("LSTM", units=2, return_sequences=True), s.layer("LSTM", units=2))
    np.testing.assert_allclose(model.predict(TOKENS[:1]), model.predict(TOKENS[:1, :2]), atol=1e-6)
    model.save(tmp_path / "stacked.keras")
    for version in "3.15.1", "3.16.0":
        opened = s.load_model(saved_by(version, tmp_path / "stacked.keras", tmp_path))
        np.testing.assert_array_equal(opened.predict(TOKENS), model.predict(TOKENS))


def test_a_model_on_which_the_releases_must_differ_is_not_saved(s, tmp_path):
    model = s.load_model(REPORTED / "node_training_true_dropout.keras")
    with pytest.raises(tensord.FailedPreconditionError, match=r"Keras 3\.15 and 3\.16 differ"):
        model.save(tmp_path / "dropping.keras")
    assert not list(tmp_path.iterdir())


def test_a_tagger_is_saved_only_without_its_loss(s, tmp_path):
    model = masked(s, s.layer("GRU", units=2, return_sequences=True), s.layer("Dense", units=1))
    model.compile("sgd", "mse")
    with pytest.raises(tensord.FailedPreconditionError, match="another loss"):
        model.save(tmp_path / "tagger.keras")
    model.save(tmp_path / "tagger.keras", include_optimizer=False)
    np.testing.assert_array_equal(s.load_model(tmp_path / "tagger.keras").predict(TOKENS), model.predict(TOKENS))


def test_new_layers_stack_on_loaded_ones(s):
    record = np.load(REPORTED / "auto_name_clash_after_load.npz")
    loaded = s.load_model(REPORTED / "auto_name_clash_after_load.keras")
    head = s.layer("Dense", units=1, kernel_initializer="ones")
    stacked = s.sequential([s.placeholder((None, 3)), *loaded.layers, head])
    np.testing.assert_allclose(stacked.predict(record["x0"]), record["y0"].sum(axis=1, keepdims=True), atol=3e-4)
