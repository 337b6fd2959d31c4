"""The layers that Keras computes with TensorFlow, against that."""

import keras
import numpy as np
import pytest
from exported import assert_close, floats, inputs_of
from keras import layers

from keras_tensord import ExportError

TEXTS = np.array(["The cat sat.", "a dog, a CAT", "grün ist der Hund und nicht die Katze"], object)
WORDS = np.array([["cat", "dog"], ["eel", ""], ["dog", "dog"]], object)
IDS = np.array([[2**40 + 1, 7], [1, 2**33], [-5, 7]])


def adapted(layer, data):
    layer.adapt(data)
    return layer


@pytest.mark.parametrize(
    ("make", "x"),
    [
        (lambda: adapted(layers.TextVectorization(), TEXTS[:2]), TEXTS),
        (lambda: adapted(layers.TextVectorization(output_sequence_length=4, ngrams=2), TEXTS[:2]), TEXTS[:, None]),
        (lambda: adapted(layers.TextVectorization(9, output_mode="tf_idf", pad_to_max_tokens=True), TEXTS[:2]), TEXTS),
        (lambda: layers.StringLookup(vocabulary=["dog", "cat"], num_oov_indices=3, mask_token=""), WORDS),
        (lambda: layers.StringLookup(vocabulary=["dog", "cat", "eel", ""], num_oov_indices=0), WORDS),
        (lambda: layers.StringLookup(vocabulary=["dog"], idf_weights=[0.3], output_mode="tf_idf"), WORDS),
        (lambda: adapted(layers.IntegerLookup(output_mode="count"), IDS[:2]), IDS),
        (lambda: layers.IntegerLookup(vocabulary=[1, 2**40 + 1]), IDS),
        (lambda: layers.Hashing(1000, salt=3), IDS),
        (lambda: layers.Hashing(5, mask_value="", output_mode="multi_hot"), WORDS),
        (lambda: layers.Discretization([-0.5, 0.5], output_mode="one_hot"), floats(3, 2)),
        (lambda: layers.CategoryEncoding(8, "count"), np.array([[1, 1], [7, 0]])),
        (lambda: adapted(layers.Normalization(), floats(9, 2)), floats(3, 2)),
    ],
)
def test_a_layer_gives_what_it_gives_in_keras(exported, make, x):
    layer = make()
    inputs = keras.Input(x.shape[1:], dtype="string" if x.dtype == object else x.dtype.name)
    assert_close(exported(keras.Model(inputs, layer(inputs))).predict(x), np.asarray(layer(x)))


def test_ids_keep_their_bits_through_other_ops_and_back(exported):
    x = keras.Input((2,), dtype="int64")
    crossing, tokens = layers.HashedCrossing(999), [2**40 + 1, 1]
    places = layers.IntegerLookup(vocabulary=tokens)(layers.Flatten()(x)[:, 0])
    names = layers.StringLookup(vocabulary=["big", "one"], invert=True)(places)
    again = layers.IntegerLookup(vocabulary=tokens, invert=True)(places)
    crossed, names, again = exported(keras.Model(x, [crossing((x[:, 0], x[:, 1])), names, again])).predict(IDS)
    assert crossed.tolist() == crossing((IDS[:, 0], IDS[:, 1])).tolist()
    assert names.tolist() == [b"big", b"one", b"[UNK]"]
    assert again.tolist() == [*tokens, -1]


def test_a_feature_space_in_a_subclassed_model_trains(exported):
    data = {"age": floats(3), "id": IDS[:, 0], "pet": WORDS[:, 0]}
    kinds = {"age": "float_normalized", "id": "integer_hashed", "pet": "string_categorical"}
    space = keras.utils.FeatureSpace(kinds, crosses=[("id", "pet")], crossing_dim=4, hashing_dim=8)
    space.adapt(data, verbose=0)
    small = data | {"id": IDS[:, 1] % 100}  # Keras declares int32 for it.
    assert_close(exported(space).predict(small), np.asarray(space(small)))

    class Scorer(keras.Model):
        def __init__(self):
            super().__init__()
            self.space, self.dense = space, layers.Dense(1)

        def call(self, features):
            return self.dense(self.space(features))

    model = Scorer()
    model.compile("sgd", "mse")
    file = exported(model, data, train=True)
    assert [dtype for _, dtype, _ in inputs_of(file["predict"])] == ["float32", "int64", "string"]
    wanted = np.asarray(model.dense(space(data)))
    assert_close(file.train_on_batch(data, np.ones(3))["loss"], np.mean((wanted - 1) ** 2))


def test_a_python_function_in_a_text_layer_is_named(exported):
    layer = layers.TextVectorization(vocabulary=["a"], standardize=lambda text: text, name="text")
    with pytest.raises(ExportError, match="standardize of the layer 'text' is a Python function"):
        exported(keras.Sequential([keras.Input((1,), dtype="string"), layer]))


def test_the_live_model_keeps_the_bits_too():
    x, hashing = keras.Input((2,), dtype="int64"), layers.Hashing(1000)
    model = keras.Model(x, hashing(x[:, 0]))
    for found in model(IDS), model.predict(IDS, verbose=0), model.predict_on_batch(IDS):
        assert found.tolist() == hashing(IDS[:, 0]).tolist()


def test_a_model_of_strings_trains_here_as_its_file_does(exported):
    stack = [adapted(layers.TextVectorization(), TEXTS), layers.Embedding(20, 3), layers.GRU(2), layers.Dense(1)]
    model, y = keras.Sequential([keras.Input((), dtype="string"), *stack]), floats(3)
    model.compile("adam", "mse")
    model.fit(TEXTS.astype(str), y, verbose=0)
    file = exported(model, train=True)
    assert_close(file.train_on_batch(TEXTS, y)["loss"], model.train_on_batch(TEXTS, y))
    assert_close(file.predict(TEXTS), model.predict(TEXTS, verbose=0))
