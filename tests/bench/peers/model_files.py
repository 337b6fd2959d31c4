"""Writes the files of some workloads: model_files.py FOLDER NAME... It needs Keras on TensorFlow."""

import math
import sys
from pathlib import Path
from unittest import mock

import architectures
import keras
import numpy as np
import tensorflow as tf
from keras import layers
from workloads import STEPS_BEFORE_ANSWER, WORKLOADS, Workload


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
    specs = [keras.InputSpec(shape=x.shape, dtype=x.dtype.name, name=f"x{i}") for i, x in enumerate(samples)]
    model(samples if len(samples) > 1 else samples[0])
    for layer in model.layers:
        if isinstance(layer, layers.Normalization):  # As tensors, these would become inputs of the file.
            layer.mean, layer.variance = np.asarray(layer.mean), np.asarray(layer.variance)
    with mock.patch.object(tf.nn, "gelu", gelu_for_onnx):
        model.export(str(file), format="onnx", verbose=False, input_signature=[specs] if len(specs) > 1 else specs)


def answer(model: keras.Model, samples: list[np.ndarray], trains: bool) -> np.ndarray:
    inputs = samples[0] if len(model.inputs) == 1 else samples[: len(model.inputs)]
    for _ in range(STEPS_BEFORE_ANSWER if trains else 0):
        model.train_on_batch(inputs, samples[-1])
    return np.asarray(model(inputs))


def draw(random: np.random.Generator, batch: int, like: keras.KerasTensor) -> np.ndarray:
    shape = (batch, *like.shape[1:])
    if like.dtype == "int32":
        return random.integers(architectures.VOCABULARY, size=shape, dtype=np.int32)
    return random.standard_normal(shape, dtype=np.float32)


def write(workload: Workload, folder: Path) -> None:
    keras.utils.set_random_seed(0)
    model = getattr(architectures, workload.architecture)()
    random = np.random.default_rng(0)
    samples = [draw(random, workload.batch, x) for x in model.inputs]
    adopt_statistics(model, samples[0])
    if workload.trains:
        model.compile(keras.optimizers.Adam(1e-4), "sparse_categorical_crossentropy")
        *labelled, classes = model.output.shape[1:]
        samples.append(random.integers(classes, size=(workload.batch, *labelled), dtype=np.int32))
    else:
        export_onnx(model, samples, workload.onnx_file(folder))
    for index, values in enumerate(samples):
        np.save(workload.sample_file(folder, index), values)
    # This file comes last and whole, since it marks the workload as written.
    unfinished = folder / f"{workload.name}.unfinished.keras"
    model.save(unfinished)
    np.save(workload.expected_file(folder), answer(model, samples, workload.trains))
    unfinished.rename(workload.keras_file(folder))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        write(WORKLOADS[name], Path(sys.argv[1]))
