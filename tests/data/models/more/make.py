"""Writes this folder's models with Keras 2 (pip install tf-keras tensorflow-cpu), and records what it computes."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras as keras
from tf_keras import Input, Model, Sequential, layers

FOLDER = Path(__file__).parent
BATCH = 3
random = np.random.default_rng(0)


def images() -> Model:
    x = Input((6, 7, 2), name="x")
    branches = [
        layers.SeparableConv2D(3, 3, depth_multiplier=2, padding="same"),
        layers.DepthwiseConv2D(2, strides=2),
        layers.Conv2DTranspose(2, 3, strides=2),
        layers.ZeroPadding2D(((0, 1), (2, 0))),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.Resizing(4, 9),
        layers.CenterCrop(3, 4),
        layers.Rescaling(0.5, 1),
        layers.Normalization(mean=[0.5, 1], variance=[2, 3]),
        layers.GroupNormalization(2),
        layers.LayerNormalization(axis=[2, 3]),
        layers.UnitNormalization(),
        layers.PReLU(shared_axes=[1, 2]),
        layers.ThresholdedReLU(0.5),
        layers.ReLU(0.5, 0.2, 0.1),
        layers.LeakyReLU(0.1),
        layers.Activation("swish"),
        layers.SpatialDropout2D(0.5),
        layers.RandomFlip(),
        layers.RandomRotation(0.1),
    ]
    return Model(x, [layers.GlobalAveragePooling2D()(branch(x)) for branch in branches])


def text() -> Model:
    model = Sequential()
    model.add(layers.Embedding(4, 3, mask_zero=True, input_length=5))
    model.add(layers.Bidirectional(layers.LSTM(2, return_sequences=True)))
    model.add(layers.TimeDistributed(layers.Dense(3)))
    model.add(layers.GRU(2, reset_after=False, return_sequences=True))
    model.add(layers.RNN([layers.SimpleRNNCell(2), layers.GRUCell(2)]))
    model.compile("adam", "mse", ["mae"])
    return model


def translation() -> Model:
    source, target = (Input((5,), dtype="int32", name=name) for name in ("source", "target"))
    embed = layers.Embedding(4, 3, mask_zero=True)
    encoded, *states = layers.LSTM(3, return_sequences=True, return_state=True)(embed(source))
    decoded = layers.LSTM(3, return_sequences=True)(embed(target), initial_state=states)
    attended = [layers.Attention()([decoded, encoded]), layers.AdditiveAttention()([decoded, encoded])]
    merged = [layers.Concatenate()([decoded, *attended]), layers.Add()([encoded, decoded])]
    return Model([source, target], [layers.GRU(2)(sequence) for sequence in merged])


def transformer() -> Model:
    x = Input((5,), dtype="int32", name="x")
    h = layers.Embedding(4, 4, mask_zero=True)(x)
    h = layers.LayerNormalization()(h + layers.MultiHeadAttention(2, 3)(h, h, use_causal_mask=True))
    h = layers.EinsumDense("abc,cd->abd", (None, 4), "gelu", "d")(h)
    h = layers.MultiHeadAttention(1, 2)(query=h, value=h, key=h)
    return Model(x, layers.GlobalAveragePooling1D()(h))


def tensorflow_ops() -> Model:
    x = Input((3, 4), name="x")
    h = layers.Dense(4)(x)
    outputs = [
        (2 - h) * x / 3 + 1,
        h[:, 0, 1:],
        h[:, :, None, ::2],
        tf.reduce_mean(tf.nn.relu6(h + 3), axis=[1], keepdims=True),
        tf.concat([x, tf.square(h)], axis=-1),
        tf.reshape(tf.transpose(h, [0, 2, 1]), (-1, 12)),
        tf.clip_by_value(tf.expand_dims(h, 1), -0.5, 0.5),
        tf.nn.softmax(h),
    ]
    return Model(x, outputs)


def transfer() -> Model:
    x = Input((3,), name="inner")
    base = Model(x, layers.Dense(3)(layers.BatchNormalization()(layers.Dense(3)(x))), name="base")
    base.layers[1].trainable = False
    head = Sequential([layers.Dense(2), layers.BatchNormalization()])
    y = Input((3,), name="x")
    return Model(y, {"twice": base(base(y, training=False)), "head": head(base(y))})


def described(array: np.ndarray) -> dict[str, object]:
    values = [float(f"{value:.7g}") for value in array.flat] if array.dtype.kind == "f" else array.ravel().tolist()
    return {"dtype": array.dtype.name, "shape": array.shape, "values": values}


def sample(spec: tf.TensorSpec, is_tokens: bool) -> np.ndarray:
    if not is_tokens:
        return random.standard_normal((BATCH, *spec.shape[1:])).round(3).astype("float32")
    tokens = random.integers(0, 4, (BATCH, *spec.shape[1:]))
    tokens[:, 1] = 1
    return tokens.astype(spec.dtype.name)


def record(build: Callable[[], Model]) -> None:
    model = build()
    for weight in model.weights:
        weight.assign(random.uniform(0.5 if "variance" in weight.name else -1, 1, weight.shape))
    is_tokens = any(isinstance(layer, layers.Embedding) for layer in model.layers)
    inputs = {spec.name: sample(spec, is_tokens) for spec in model.inputs}
    arguments = list(inputs.values()) if len(inputs) > 1 else next(iter(inputs.values()))
    outputs = tf.nest.flatten(model(arguments, training=False))  # Keras 2's augmentations default to training.
    path = FOLDER / f"keras2_{build.__name__}"
    for suffix in (".h5", ".keras"):
        model.save(path.with_suffix(suffix))
    results = {
        "inputs": {name: described(array) for name, array in inputs.items()},
        "expect": [described(output.numpy()) for output in outputs],
        "count_params": model.count_params(),
        "rtol": 1e-4,
        "atol": 1e-5,
    }
    path.with_suffix(".json").write_text(json.dumps(results) + "\n")


for recipe in (images, text, translation, transformer, tensorflow_ops, transfer):
    keras.backend.clear_session()
    record(recipe)
