"""The layers of strings and categories, against what Keras computes with them."""

import csv
import zipfile

import numpy as np
import pytest
from support import ROOT, metric, serve, serve_folder

import tensord

TEXT = ROOT / "tests/data/models/text"
DTYPES = {"city": object, "job": object, "text": object, "rooms": "int32", "floor": "int32"}


def columns_of(name):
    with (TEXT / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {
        column: np.array([[row[column]] for row in rows]).astype(DTYPES.get(column, "float32")) for column in rows[0]
    }


def assert_answers(model, name):
    recorded = np.load(TEXT / f"{name}.npz")
    expected = {key[2:]: recorded[key] for key in sorted(recorded) if key.startswith("y/")}
    outputs = model.predict({key[2:]: recorded[key] for key in recorded if key.startswith("x/")})
    for (key, wanted), output in zip(expected.items(), outputs if len(expected) > 1 else [outputs], strict=True):
        assert key.endswith("sparse") == hasattr(output, "toarray"), key
        got = output.toarray() if key.endswith("sparse") else output
        if wanted.dtype.kind == "S":
            assert got.tolist() == wanted.tolist(), key
        elif wanted.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-6, err_msg=key)
        else:
            np.testing.assert_array_equal(got, wanted, err_msg=key)
        assert got.shape == wanted.shape, key
        assert wanted.dtype.kind == "S" or got.dtype == wanted.dtype, key


def edited(name, folder, edit):
    """A copy of a model's file, with `edit` applied to the dict of its members."""
    with zipfile.ZipFile(TEXT / f"{name}.keras") as original:
        members = {member: original.read(member) for member in original.namelist()}
    edit(members)
    with zipfile.ZipFile(folder / "edited.keras", "w") as copy:
        for member, contents in members.items():
            copy.writestr(member, contents)
    return folder / "edited.keras"


@pytest.mark.parametrize("name", ["lookups", "encodings", "vectorizations", "space_concat", "space_dict"])
def test_every_option_gives_what_keras_does_also_when_saved_again(s, tmp_path, name):
    model = s.load_model(TEXT / f"{name}.keras", name="first")
    assert_answers(model, name)
    model.save(tmp_path / "saved.keras")
    assert_answers(s.load_model(tmp_path / "saved.keras", name="second"), name)


@pytest.mark.parametrize("name", ["tabular", "classifier", "space_model"])
def test_a_model_predicts_evaluates_and_trains_on_strings(s, name):
    model, recorded = s.load_model(TEXT / f"{name}.keras"), np.load(TEXT / f"{name}.npz")
    x, y = columns_of(name), recorded["labels"]
    np.testing.assert_allclose(model.predict(x), recorded["predictions"], rtol=1e-5)
    assert model.evaluate(x, y, batch_size=3)["loss"] == pytest.approx(recorded["loss"], rel=1e-5)
    model.train_on_batch(x, y)
    np.testing.assert_allclose(model.predict(x), recorded["trained"], rtol=1e-5)
    model.fit(x, y, batch_size=7, epochs=60, verbose=0)
    assert model.evaluate(x, y)["loss"] < 0.8 * recorded["loss"]


def test_vocabularies_outlast_a_restart(tmp_path):
    with serve_folder(tmp_path) as server, tensord.Client(server.grpc) as client:
        client.session().load_model(TEXT / "vectorizations.keras", name="m")
    with serve_folder(tmp_path) as server, tensord.Client(server.grpc) as client:
        assert_answers(client.session()["m"], "vectorizations")


def test_layers_are_made_from_a_vocabulary(s):
    words = s.layer("TextVectorization", vocabulary=["cat", "dog"])
    model = s.sequential([words, s.layer("CategoryEncoding", num_tokens=4, output_mode="count")])
    assert model.predict(np.array(["Dog, dog, bird!", "cat"])).tolist() == [[0, 1, 0, 2], [2, 0, 1, 0]]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({}, "needs a list"),
        ({"vocabulary": "words.txt"}, "needs a list"),
        ({"vocabulary": ["a", "a"]}, "'a' twice"),
        ({"vocabulary": ["a", 1]}, "must be a string"),
        ({"vocabulary": ["a", ""], "mask_token": ""}, "the mask token"),
        ({"vocabulary": ["a", "b"], "max_tokens": 2}, "max_tokens"),
        ({"vocabulary": ["a"], "output_mode": "tf_idf", "idf_weights": [1, 2, 3]}, "idf_weights"),
        ({"vocabulary": ["a"], "num_oov_indices": -1}, "num_oov_indices"),
        ({"vocabulary": ["a"], "num_oov_indices": 0}, "'other' is not in the vocabulary"),
    ],
)
def test_a_bad_lookup_is_refused(s, options, problem):
    with pytest.raises(tensord.InvalidArgumentError, match=problem):
        s.layer("StringLookup", **options)(np.array(["a", "other"])).numpy()


VOCABULARY = "assets/layers/text_vectorization/vocabulary.txt"


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda members: members.pop(VOCABULARY), "lacks its vocabulary"),
        (lambda members: members.update({VOCABULARY: members[VOCABULARY] + b"\nmore"}), "29 lines for 28 tokens"),
        (lambda members: members.update({VOCABULARY: members[VOCABULARY] + b"\xff"}), "UTF-8"),
        (lambda members: members.update({VOCABULARY: members[VOCABULARY].replace(b"dull", b"the")}), "twice"),
    ],
)
def test_a_file_with_a_bad_vocabulary_is_refused(s, tmp_path, edit, problem):
    with pytest.raises(tensord.InvalidArgumentError, match=f"text_vectorization.*{problem}"):
        s.load_model(edited("classifier", tmp_path, edit))


def test_a_vocabulary_may_have_the_line_ends_of_windows(s, tmp_path):
    path = edited("classifier", tmp_path, lambda m: m.update({VOCABULARY: m[VOCABULARY].replace(b"\n", b"\r\n")}))
    model = s.load_model(path)
    expected = np.load(TEXT / "classifier.npz")["predictions"]
    np.testing.assert_allclose(model.predict(columns_of("classifier")), expected, rtol=1e-5)


def test_the_table_of_a_vocabulary_is_made_once_and_follows_its_variable():
    with serve() as server, tensord.Client(server.grpc) as client:
        s = client.session()
        keys = s.variable(np.arange(100_000) * 3, name="keys")
        before = metric(server, "tensord_memory_used_bytes")
        assert s.eval("index_in([6, 7], keys)").tolist() == [2, -1]
        assert metric(server, "tensord_memory_used_bytes") > before + 2 * 8 * 100_000
        keys.assign(keys + 1)
        assert s.eval("index_in([6, 7], keys)").tolist() == [-1, 2]


def test_the_layers_of_a_feature_space_are_in_the_order_by_which_keras_finds_their_state(s):
    names = [layer.get_config()["name"] for layer in s.load_model(TEXT / "space_concat.keras").layers]
    features = [name.removesuffix("_preprocessor") for name in names if name.endswith("_preprocessor")]
    assert features == ["age", "city", "job", "rooms", "floor", "height", "income", "weight"]
