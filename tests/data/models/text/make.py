"""Writes the files of this folder. Run it here, with Keras 3.16 on TensorFlow."""

import csv
import warnings
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from keras.utils import FeatureSpace

Columns = dict[str, Any]

RANDOM = np.random.default_rng(7)
ROWS = 24
CITIES = ["Oslo", "São Paulo", "New York", "東京", "Lagos, Ikeja", 'the "Hub"']
SENTENCES = [
    "The film was great, truly great!",
    "A dull plot; and DULL acting.",
    "",
    "  great\tacting and\na great   plot  ",
    "Café déjà-vu: the ÉCLAIR was dull?",
    'It\'s "fine", I guess... 10/10',
    "!!!",
    "the the the the film film plot and a truly long sentence that is cut off before its end",
]
UNSEEN = ["words nobody has met", "the GREAT unknown 映画"]


def tensors(columns: Columns) -> Columns:
    return {name: tf.constant(values) for name, values in columns.items()}


def stored(values: object) -> np.ndarray:
    array = np.asarray(tf.sparse.to_dense(values) if isinstance(values, tf.SparseTensor) else values)
    return np.char.encode(array) if array.dtype.kind == "U" else array.astype("S") if array.dtype == object else array


def table() -> Columns:
    columns = {
        "age": RANDOM.uniform(18, 80, ROWS).round(1).astype("float32"),
        "city": RANDOM.choice(CITIES, ROWS),
        "income": RANDOM.normal(50, 20, ROWS).round(2).astype("float32"),
        "job": RANDOM.choice(["cook", "pilot", "nurse", "007", ""], ROWS),
        "rooms": RANDOM.integers(1, 7, ROWS),
    }
    return {name: values[:, None] for name, values in columns.items()}


def record(name: str, model: keras.Model, columns: Columns) -> None:
    """Saves the model, its inputs as CSV, and its predictions, its loss, and its predictions after one step."""
    model.compile(keras.optimizers.SGD(0.5), "binary_crossentropy")
    model.save(f"{name}.keras")
    model = keras.saving.load_model(f"{name}.keras")
    with open(f"{name}.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*([str(row[0]) for row in values] for values in columns.values()), strict=True))
    x = tensors(columns) if len(columns) > 1 else tf.constant(*columns.values())
    predictions = model(x).numpy()
    labels = RANDOM.integers(0, 2, predictions.shape).astype("float32")
    loss = model.train_on_batch(x, labels)
    np.savez(f"{name}.npz", predictions=predictions, labels=labels, loss=loss, trained=model(x).numpy())


def adapted(layer: layers.Layer, values: object) -> layers.Layer:
    layer.adapt(values)
    return layer


def inputs_for(columns: Columns) -> Columns:
    return {
        name: keras.Input(values.shape[1:], dtype=values.dtype.name, name=name)
        for name, values in tensors(columns).items()
    }


def head(features: keras.KerasTensor) -> keras.KerasTensor:
    return layers.Dense(1, activation="sigmoid", name="score")(layers.Dense(8, activation="tanh")(features))


def tabular() -> None:
    columns = table()
    x = inputs_for(columns)
    city = adapted(layers.StringLookup(num_oov_indices=2), np.array(CITIES[:-1]))
    crossed = layers.HashedCrossing(11)([x["city"], x["rooms"]])
    features = [
        adapted(layers.Normalization(), columns["income"])(x["income"]),
        layers.Discretization([30.0, 45.0, 60.0], output_mode="one_hot")(x["age"]),
        layers.Flatten()(layers.Embedding(city.vocabulary_size(), 3)(city(x["city"]))),
        layers.Hashing(5, output_mode="one_hot")(x["job"]),
        layers.CategoryEncoding(6, "one_hot")(adapted(layers.IntegerLookup(), np.arange(1, 6))(x["rooms"])),
        layers.StringLookup(vocabulary=["cook", "007"], output_mode="one_hot")(x["job"]),
        layers.CategoryEncoding(11, "multi_hot")(crossed),
    ]
    record("tabular", keras.Model(x, head(layers.Concatenate()(features))), columns)


def classifier() -> None:
    text = keras.Input((1,), dtype="string", name="text")
    words = adapted(layers.TextVectorization(max_tokens=30, output_sequence_length=12), SENTENCES)
    model = keras.Model(text, head(layers.GlobalAveragePooling1D()(layers.Embedding(30, 6, "normal")(words(text)))))
    record("classifier", model, {"text": np.array(SENTENCES + UNSEEN)[:, None]})


def record_outputs(name: str, columns: Columns, outputs: Callable[[Columns], Columns]) -> None:
    """Saves a model with many outputs, and `x/NAME` and `y/NAME` for its inputs and outputs."""
    x = inputs_for(columns)
    keras.Model(x, outputs(x)).save(f"{name}.keras")
    write_answers(name, columns, keras.saving.load_model(f"{name}.keras")(tensors(columns)))


def write_answers(name: str, columns: Columns, answers: Columns) -> None:
    arrays = {f"x/{key}": value for key, value in columns.items()} | {f"y/{key}": y for key, y in answers.items()}
    np.savez_compressed(f"{name}.npz", **{key: stored(value) for key, value in arrays.items()})


def lookups(x: Columns) -> Columns:
    words, numbers = ["a", "bb", "é", "two words"], [12, -5, 2**40, 7]
    y = {}
    for kind, make, known, mask in (("s", layers.StringLookup, words, ""), ("i", layers.IntegerLookup, numbers, 0)):
        for mode in ("int", "one_hot", "multi_hot", "count", "tf_idf"):
            weights = {"idf_weights": [0.5, 1.0, 2.0, 4.5]} if mode == "tf_idf" else {}
            options = {"output_mode": mode, "mask_token": mask, "num_oov_indices": 3}
            y[f"{kind}_{mode}"] = make(vocabulary=known, output_mode=mode, **weights)(x[kind])
            y[f"{kind}_{mode}_masked"] = make(vocabulary=known, **options, **weights)(x[kind])
            # Keras cannot load padded weights.
            padded = make(max_tokens=11, pad_to_max_tokens=mode != "tf_idf", **options)
            y[f"{kind}_{mode}_adapted"] = adapted(padded, np.array([known, known[:1] * 4]))(x[kind])
            y[f"{kind}_{mode}_column"] = make(vocabulary=known, **options, **weights)(x[kind][:, :1])
        hashed = {"oov_method": "farmhash"} if kind == "i" else {}
        y[f"{kind}_hashed"] = make(vocabulary=known, num_oov_indices=7, **hashed)(x[kind])
        y[f"{kind}_salted"] = make(vocabulary=known, num_oov_indices=7, salt=[3, 4], **hashed)(x[kind])
        y[f"{kind}_sparse"] = make(vocabulary=known, output_mode="count", sparse=True)(x[kind])
        y[f"{kind}_inverted"] = make(vocabulary=known, invert=True)(x["ids"])
        y[f"{kind}_inverted_masked"] = make(vocabulary=known, invert=True, mask_token=mask, num_oov_indices=2)(x["ids"])
    y["piped"] = layers.Pipeline([adapted(layers.StringLookup(), words), layers.CategoryEncoding(5)])(x["s"])
    y["closed"] = layers.IntegerLookup(vocabulary=list(range(9, -3, -1)), num_oov_indices=0)(x["ids"])
    return y


def encodings(x: Columns) -> Columns:
    y = {}
    for mode in ("int", "one_hot", "multi_hot", "count"):
        y[f"bins_{mode}"] = layers.Discretization([-1.0, 0.1, 0.7, 2.0], output_mode=mode)(x["f"])
        y[f"bins_{mode}_adapted"] = adapted(layers.Discretization(num_bins=4, output_mode=mode), np.arange(9.0))(x["f"])
        for kind in "sif":
            y[f"hash_{mode}_{kind}"] = layers.Hashing(7, output_mode=mode)(x[kind][:, :1])
        if mode != "int":
            y[f"category_{mode}"] = layers.CategoryEncoding(4, mode)(x["ids"])
            y[f"category_{mode}_vector"] = layers.CategoryEncoding(4, mode)(x["ids"][:, 0])
            y[f"category_{mode}_deep"] = layers.CategoryEncoding(4, mode)(x["ids"][:, :, None])
    y["category_weighted"] = layers.CategoryEncoding(4, "count")(x["ids"], count_weights=x["f"])
    y["hash_masked_s"] = layers.Hashing(1000, mask_value="")(x["s"])
    y["hash_masked_i"] = layers.Hashing(1000, mask_value=7, salt=9, dtype="int32")(x["i"])
    y["hash_long"] = layers.Hashing(2**62 + 1)(x["long"])
    y["hash_long_salted"] = layers.Hashing(2**62 + 1, salt=[133, 2**40])(x["long"])
    y["cross"] = layers.HashedCrossing(10**9)([x["s"][:, :1], x["i"][:, 1:2]])
    y["cross_vectors"] = layers.HashedCrossing(10**9)([x["i"][:, 0], x["s"][:, 2]])
    y["cross_one_hot"] = layers.HashedCrossing(5, output_mode="one_hot")([x["s"][:, :1], x["ids"][:, :1]])
    return y


def vectorizations(x: Columns) -> Columns:
    cases: dict[str, dict[str, Any]] = {
        "longest": {},
        "padded": {"output_sequence_length": 30},
        "raw": {"standardize": None, "output_sequence_length": 4},
        "lower": {"standardize": "lower", "ngrams": 2},
        "stripped": {"standardize": "strip_punctuation", "ngrams": (3, 1), "output_sequence_length": 9},
        "characters": {"split": "character", "standardize": "strip_punctuation", "max_tokens": 12},
        "multi_hot": {"output_mode": "multi_hot", "max_tokens": 50, "pad_to_max_tokens": True},
        "count": {"output_mode": "count", "ngrams": 2},
        "tf_idf": {"output_mode": "tf_idf", "max_tokens": 9},
        "sparse": {"output_mode": "count", "sparse": True},
    }
    y = {name: adapted(layers.TextVectorization(**options), SENTENCES)(x["text"]) for name, options in cases.items()}
    given = {"vocabulary": ["a", "bb", "a bb", "two words"], "split": None}
    y["whole"] = layers.TextVectorization(**given)(x["s"])
    y["whole_padded"] = layers.TextVectorization(**given, output_sequence_length=5)(x["s"])
    y["whole_ngrams"] = layers.TextVectorization(**given, ngrams=2)(x["s"])
    y["whole_count"] = layers.TextVectorization(**given, output_mode="count")(x["s"])
    y["given_tf_idf"] = layers.TextVectorization(
        vocabulary=["great", "dull"], idf_weights=[1.5, 3.0], output_mode="tf_idf"
    )(x["text"][:, 0])
    return y


def layer_options() -> None:
    s = np.array([["a", "bb", "a"], ["", "é", "other"], ["two words", "[UNK]", "A"], ["x", "y", ""]])
    i = np.array([[12, -5, 12], [0, 2**40, -8], [7, -1, 99], [100, 101, 0]])
    ids = np.array([[0, 1, 1], [2, 3, 4], [5, 6, 7], [3, 3, 0]], "int32")
    f = np.array([[-1.0, 0.1, 0.7], [0.69, 2.0, 9.5], [-3.7, 0.0, 1.0], [4.0, 4.0, 2.5]], "float32")
    letters = "".join(RANDOM.choice(list("abcdefghijklmnopqrstuvwxyz"), 200))
    long = np.array([letters[:length] for length in range(200)]).reshape(4, -1)
    record_outputs("lookups", {"s": s, "i": i, "ids": ids}, lookups)
    record_outputs("encodings", {"s": s, "i": i, "ids": ids, "f": f, "long": long}, encodings)
    record_outputs("vectorizations", {"s": s, "text": np.array(SENTENCES + UNSEEN)[:, None]}, vectorizations)


def feature_spaces() -> None:
    columns = table()
    columns["rooms"] = columns["rooms"].astype("int32")
    columns |= {"floor": columns["rooms"] * 3, "height": columns["age"] / 40, "weight": columns["age"] + 5}
    for mode, encoding in (("concat", "one_hot"), ("dict", "int")):
        features = {
            "rooms": "integer_categorical",
            "job": FeatureSpace.string_categorical(num_oov_indices=0, output_mode=encoding),
            "city": "string_categorical",
            "income": "float_normalized",
            "age": FeatureSpace.float_discretized(4),
            "floor": FeatureSpace.integer_hashed(6),
            "height": "float",
            "weight": FeatureSpace.float_rescaled(0.01, -0.5),
        }
        crosses = [("city", "age"), FeatureSpace.cross(("job", "rooms"), 9, encoding)]
        space = FeatureSpace(features, mode, crosses, crossing_dim=8)
        # Keras cannot save an empty token at the end of a vocabulary.
        columns["job"] = np.where(columns["job"] == "", "none", columns["job"])
        space.adapt(tf.data.Dataset.from_tensor_slices({name: values[:, 0] for name, values in columns.items()}))
        space.save(f"space_{mode}.keras")
        answers = keras.saving.load_model(f"space_{mode}.keras")(tensors(columns))
        write_answers(f"space_{mode}", columns, answers if mode == "dict" else {"features": answers})
        if mode == "concat":
            record("space_model", keras.Model(space.get_inputs(), head(space.get_encoded_features())), columns)


def checkpoint() -> None:
    words = tf.Variable([[b"cat", b""], [b"\xff\x00\x01", b"long" * 50]])
    tf.train.Checkpoint(words=words, title=tf.Variable("é"), none=tf.Variable([], dtype=tf.string)).write("strings")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    keras.utils.set_random_seed(7)
    for make_files in (tabular, classifier, checkpoint, feature_spaces, layer_options):
        make_files()
