"""Stock layers do the same eagerly, in a step of `fit`, and traced for unknown sizes."""

import keras
import numpy as np
import pytest
from keras import layers, ops
from numpy.testing import assert_allclose

from keras_tensord.engine.dtypes import TensorType
from keras_tensord.engine.function import trace

random = np.random.default_rng(0)


def sliding_window(x):
    """As Gemma masks its attention."""
    return ops.triu(x @ ops.swapaxes(x, 1, 2), 1 - ops.minimum(ops.shape(x)[1], 4))


ON_SEQUENCES = {
    "bidirectional": lambda: layers.Bidirectional(layers.GRU(2, return_sequences=True)),
    "sliding_window": lambda: layers.Lambda(sliding_window),
    "stacked_cells": lambda: layers.RNN([layers.GRUCell(2), layers.LSTMCell(3)], go_backwards=True),
}


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize("make", ON_SEQUENCES.values(), ids=ON_SEQUENCES)
def test_one_trace_serves_masked_sequences_of_any_size(make):
    model = keras.Sequential([layers.Masking(), make()])
    batches = [random.random((*sizes, 3), "float32") for sizes in [(2, 3), (4, 7)]]
    for x in batches:
        x[0, 1] = 0
    wanted = [model(x) for x in batches]
    function = trace(model, [TensorType((None, None, 3), "float32")])
    for x, y in zip(batches, wanted, strict=True):
        assert_allclose(function.run([x]), y, atol=1e-6)


AUGMENTATIONS = {
    "crop": lambda: layers.Pipeline([layers.RandomCrop(8, 8, seed=1), layers.Resizing(16, 16)]),
    "elastic": lambda: layers.RandomElasticTransform(scale=(0.9, 1.0), value_range=(0, 1), seed=1),
}


@pytest.mark.parametrize("make", AUGMENTATIONS.values(), ids=AUGMENTATIONS)
def test_an_augmentation_draws_the_same_when_it_is_traced(make):
    images = random.random((2, 16, 16, 3), "float32")
    eager, layer = make(), make()
    layer(images, training=False)
    function = trace(lambda x: layer(x, training=True), [TensorType((None, 16, 16, 3), "float32")])
    for _ in range(2):
        wanted = eager(images, training=True)
        assert not np.allclose(wanted, images)
        assert_allclose(function.run([images]), wanted, atol=1e-5)


def test_random_perspective_moves_boxes():
    layer = layers.RandomPerspective(bounding_box_format="xyxy")
    corners = np.float32([[[0, 0], [9, 0], [0, 9], [9, 9]]])
    shift = {"start_points": corners + 1, "end_points": corners, "apply_perspective": np.array([True])}
    boxes = {"boxes": ops.array([[[2.0, 3.0, 5.0, 6.0]]]), "labels": ops.array([[1]])}
    moved = layer.transform_bounding_boxes(boxes, {**shift, "input_shape": (1, 10, 10, 3)})
    assert_allclose(moved["boxes"], [[[1, 2, 4, 5]]], atol=1e-4)


def test_a_layer_in_float8_learns_its_scales():
    x = random.random((8, 4), "float32")
    model = keras.Sequential([keras.Input((4,)), layers.Dense(3)])
    exact = model.predict_on_batch(x)
    model.quantize("float8")
    assert 0 < np.abs(model.predict_on_batch(x) - exact).max() < 0.2
    model.compile("sgd", "mse")
    for _ in range(2):
        model.train_on_batch(x, exact + 1)
    assert_allclose(model.layers[0].inputs_scale, x.max() / 448, rtol=1e-6)
