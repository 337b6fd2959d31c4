"""The `predict` of exported models."""

import math

import keras
import numpy as np
import pytest
from exported import assert_close, floats, ids, inputs_of, output_names
from keras import layers, ops

import keras_tensord
from keras_tensord import ExportError


def around(function, shape=(None, 6)):
    class Custom(keras.Layer):
        def call(self, x):
            return function(x)

    return keras.Sequential([keras.Input(shape), Custom(name="mine")])


def test_dicts_go_in_sorted_order_under_keras_names(exported):
    words, extra = keras.Input((None,), dtype="int64", name="words"), keras.Input((3,), name="extra")
    states = layers.Bidirectional(layers.LSTM(4, return_sequences=True))(layers.Embedding(9, 4, mask_zero=True)(words))
    joined = layers.Concatenate()([layers.GlobalAveragePooling1D()(states), layers.Lambda(lambda x: x * 2)(extra)])
    model = keras.Model({"words": words, "extra": extra}, {"z": states, "a": layers.Dense(2)(joined)})
    file = exported(model)
    assert inputs_of(file["predict"]) == [("extra", "float32", (-1, 3)), ("words", "int64", (-1, -1))]
    assert output_names(file["predict"]) == ["a", "z"]
    assert list(file.weights_by_path) == [weight.path for weight in model.weights]
    x = {"words": np.array([[3, 8, 1, 0, 0, 0, 0]]), "extra": floats(1, 3)}
    wanted = model.predict_on_batch(x)
    for found, key in zip(file.predict([x["extra"], x["words"]]), "az", strict=True):
        assert_close(found, wanted[key])


class Tagger(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.embedding, self.dense = layers.Embedding(7, 4), layers.Dense(2)

    def call(self, inputs):
        return self.dense(self.embedding(inputs["ids"]) + inputs["bias"][:, None])


def test_a_subclassed_model_has_its_inputs_from_its_build(exported, tmp_path):
    model = Tagger()
    model({"ids": ids(7, 2, 5), "bias": floats(2, 4)})
    model.save(tmp_path / "m.keras")
    file = exported(keras.saving.load_model(tmp_path / "m.keras", {"Tagger": Tagger}))
    assert inputs_of(file["predict"]) == [("bias", "float32", (-1, 4)), ("ids", "int32", (-1, -1))]
    assert_close(file.predict([floats(1, 4), ids(7, 1, 9)]), model({"ids": ids(7, 1, 9), "bias": floats(1, 4)}))


@pytest.mark.parametrize(
    "signature",
    [
        [{"ids": keras.InputSpec(shape=(None, None), dtype="int32"), "bias": keras.KerasTensor((None, 4))}],
        {"ids": ids(7, 2, 5), "bias": floats(2, 4)},
    ],
)
def test_a_signature_builds_a_model(exported, signature):
    assert inputs_of(exported(Tagger(), signature)["predict"]) == [
        ("bias", "float32", (-1, 4)),
        ("ids", "int32", (-1, -1)),
    ]


def test_bad_requests_are_refused(tmp_path):
    model = around(ops.relu)
    for arguments, error, message in [
        ((Tagger(), tmp_path / "m.tensord"), ExportError, "give input_signature"),
        ((model, tmp_path / "m.keras"), ExportError, "ends in .tensord"),
        ((model, tmp_path / "none" / "m.tensord"), FileNotFoundError, "no folder"),
        ((model, tmp_path / "m.tensord", [3]), ExportError, "has no shape"),
        ((model, tmp_path / "m.tensord", None, True), ExportError, "not compiled"),
        ((layers.Dense(1), tmp_path / "m.tensord"), TypeError, "only a keras.Model"),
    ]:
        with pytest.raises(error, match=message):
            keras_tensord.export(*arguments)
    assert not list(tmp_path.iterdir())


def heads(x):
    batch, length, _ = x.shape
    assert length <= 100, f"{length} is too long"
    if x.shape[0] < 1:
        raise ValueError("no samples")
    split = x.reshape(batch, length, 2, -1)
    return ops.reshape(split / math.sqrt(split.shape[-1]), (batch, length, -1))


@pytest.mark.parametrize(
    "function",
    [
        heads,
        lambda x: ops.reshape(x, (x.shape[0] * x.shape[1], 6)),
        lambda x: x + ops.arange(99.0)[: x.shape[1], None],
        lambda x: ops.sum(x, 1) / x.shape[1] ** 0.5,
        lambda x: x @ ops.swapaxes(x, 1, 2) * ops.tril(ops.ones((x.shape[1], x.shape[1]))),
        lambda x: x[:, : x.shape[1] // 2],
        lambda x: x if x.shape != ops.tanh(x).shape else x + 1,
        lambda x: ops.sum(x, 1) / (x.shape[1] or ops.shape(x)[1]),
    ],
)
def test_code_may_read_sizes_as_numbers(exported, function):
    model = around(function)
    file = exported(model)
    assert inputs_of(file["predict"])[0][2] == (-1, -1, 6)
    assert_close(file.predict(floats(4, 17, 6)), model(floats(4, 17, 6)))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: sum(x[:, i] for i in range(x.shape[1])), r"in the layer 'mine' .*fix the size in input_signature"),
        (lambda x: x * 2 if x.shape[1] > 500 else x, "in the layer 'mine'"),
        (lambda x: x * 2 if x.shape[1] == 500 else x, "in the layer 'mine'"),
        (lambda x: x * 2 if x.shape[0] == x.shape[1] else x, "would differ from the model's"),
        (lambda x: x + np.random.rand(), "would differ from the model's"),
    ],
)
def test_no_wrong_file_is_written(tmp_path, function, message):
    (tmp_path / "m.tensord").write_text("old")
    with pytest.raises(ExportError, match=message):
        keras_tensord.export(around(function), tmp_path / "m.tensord")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_signature_fixes_a_size(exported):
    model = around(lambda x: sum(x[:, i] for i in range(x.shape[1])))
    file = exported(model, [keras.InputSpec(shape=(None, 3, 6))])
    assert_close(file.predict(floats(5, 3, 6)), floats(5, 3, 6).sum(1))


def test_sizes_that_the_model_refuses_are_passed_over(exported):
    image = keras.Input((None, None, 1))
    small = layers.Conv2D(2, 3, strides=8, padding="same")(image)
    model = keras.Model(image, layers.Concatenate()([layers.UpSampling2D(8)(small), image]))
    assert_close(exported(model).predict(floats(1, 8, 40, 1)), model(floats(1, 8, 40, 1)))


def test_states_and_seeds_go_on_from_the_models_and_stay_there(exported):
    x = keras.Input(batch_shape=(2, None, 3))
    model = keras.Model(x, layers.Dropout(0.5)(layers.GRU(8, stateful=True)(x), training=True))
    model(floats(2, 4, 3))
    file = exported(model)
    for _ in range(2):
        assert_close(file.predict(floats(2, 6, 3)), model(floats(2, 6, 3)))


def test_time_distributed_takes_any_length(exported):
    model = keras.Sequential([layers.Embedding(9, 4, mask_zero=True), layers.TimeDistributed(layers.Dense(2))])
    model(ids(9, 2, 3))
    file = exported(model)
    assert inputs_of(file["predict"]) == [("input_layer", "float32", (-1, -1))]
    assert_close(file.predict(ids(9, 4, 7)), model(ids(9, 4, 7)))


def test_call_may_have_several_parameters(exported):
    class Pair(keras.Model):
        def __init__(self):
            super().__init__()
            self.embedding = layers.Embedding(5, 3)

        def call(self, words, bias, training=False):
            return self.embedding(words) + bias[:, None]

    model = Pair()
    wanted = model(ids(5, 4, 2), floats(4, 3))
    file = exported(model, [ids(5, 2, 6), floats(2, 3)])
    assert inputs_of(file["predict"]) == [("words", "int32", (-1, -1)), ("bias", "float32", (-1, 3))]
    assert_close(file.predict([ids(5, 4, 2), floats(4, 3)]), wanted)
