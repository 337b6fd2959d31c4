"""Writes the files of some workloads: models.py FOLDER NAME... It needs Keras on TensorFlow."""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from workloads import STEPS_BEFORE_ANSWER, WORKLOADS, Workload

CLASSES = 10


def chain() -> keras.Model:
    inputs = a, b, c = [keras.Input((2**22,), name=name) for name in ("a", "b", "c")]
    return keras.Model(inputs, ops.sum(ops.tanh(a * b + c) * ops.sigmoid(a) + b * 0.5, axis=1))


def norm_softmax() -> keras.Model:
    x = keras.Input((1024,), name="x")
    probabilities = ops.softmax(layers.LayerNormalization()(x))
    return keras.Model(x, ops.max(probabilities, axis=1))


def stack(shape: tuple[int, ...], *steps: Callable[[keras.KerasTensor], keras.KerasTensor]) -> keras.Model:
    y = x = keras.Input(shape, name="x")
    for step in steps:
        y = step(y)
    return keras.Model(x, y)


def mlp() -> keras.Model:
    return stack((784,), layers.Dense(512, "relu"), layers.Dense(512, "relu"), layers.Dense(CLASSES, "softmax"))


def encoder_block(x: keras.KerasTensor) -> keras.KerasTensor:
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(num_heads=4, key_dim=64)(x, x))
    narrow, widen = layers.Dense(256), layers.Dense(1024, "gelu")
    return layers.LayerNormalization()(x + narrow(widen(x)))


def encoder() -> keras.Model:
    return stack((128, 256), *[encoder_block] * 4, layers.GlobalAveragePooling1D())


def lstm() -> keras.Model:
    return stack((100, 64), layers.LSTM(256), layers.Dense(CLASSES))


def mobilenet_v2() -> keras.Model:
    return keras.applications.MobileNetV2(weights=None)


def resnet50() -> keras.Model:
    return keras.applications.ResNet50(weights=None)


def digits_cnn() -> keras.Model:
    return stack(
        (8, 8, 1),
        layers.Conv2D(12, 3, padding="same", activation="relu"),
        layers.MaxPooling2D(),
        layers.Conv2D(24, 3, padding="same", activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
        layers.Dropout(1e-6),  # As much work as any rate, but engines that draw other numbers still agree.
        layers.Dense(CLASSES, "softmax"),
    )


def adopt_statistics(model: keras.Model, x: np.ndarray) -> None:
    """Without this, the output of an untrained network with batch normalisation hardly depends on its input."""
    normalizations = [layer for layer in model.layers if isinstance(layer, layers.BatchNormalization)]
    for layer in normalizations:
        layer.momentum = 0.0
    if normalizations:
        model(x, training=True)


def gelu_for_onnx(x: tf.Tensor, approximate: bool) -> tf.Tensor:
    """TensorFlow's own uses erfc, which ONNX lacks. This form is the one that ONNX Runtime fuses."""
    assert not approximate
    return x * 0.5 * (tf.math.erf(x / math.sqrt(2)) + 1.0)


def export_onnx(model: keras.Model, samples: list[np.ndarray], file: Path) -> None:
    """With every size fixed, which lets ONNX Runtime fold the most."""
    specs = [keras.InputSpec(shape=x.shape, dtype="float32", name=f"x{i}") for i, x in enumerate(samples)]
    model(samples if len(samples) > 1 else samples[0])
    with mock.patch.object(tf.nn, "gelu", gelu_for_onnx):
        model.export(str(file), format="onnx", verbose=False, input_signature=[specs] if len(specs) > 1 else specs)


def answer(model: keras.Model, samples: list[np.ndarray], trains: bool) -> np.ndarray:
    for _ in range(STEPS_BEFORE_ANSWER if trains else 0):
        model.train_on_batch(*samples)
    return np.asarray(model(samples[0] if len(model.inputs) == 1 else samples))


def write(workload: Workload, folder: Path) -> None:
    keras.utils.set_random_seed(0)
    model = globals()[workload.architecture]()
    random = np.random.default_rng(0)
    samples = [random.standard_normal((workload.batch, *x.shape[1:]), dtype=np.float32) for x in model.inputs]
    adopt_statistics(model, samples[0])
    if workload.trains:
        model.compile(keras.optimizers.Adam(), "sparse_categorical_crossentropy")
        samples.append(random.integers(CLASSES, size=workload.batch, dtype=np.int32))
    else:
        export_onnx(model, samples, workload.onnx_file(folder))
    for index, values in enumerate(samples):
        np.save(workload.sample_file(folder, index), values)
    # This file comes last and whole, since it marks the workload as written.
    model.save(folder / "unfinished.keras")
    np.save(workload.expected_file(folder), answer(model, samples, workload.trains))
    (folder / "unfinished.keras").rename(workload.keras_file(folder))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        write(WORKLOADS[name], Path(sys.argv[1]))
