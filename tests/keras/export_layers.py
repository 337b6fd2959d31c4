"""Custom classes for the tests of export. None is registered."""

import keras
from keras import ops


class Gate(keras.layers.Layer):
    def __init__(self, sharpness=1.0, **kwargs):
        super().__init__(**kwargs)
        self.sharpness = sharpness

    def build(self, shape):
        self.scale = self.add_weight(shape=(shape[-1],), initializer="random_normal", name="scale")

    def call(self, x):
        return x * ops.sigmoid(self.sharpness * x * self.scale)


class Forgetful(keras.layers.Layer):
    """Its config leaves out its factor."""

    factor = 1.0

    def call(self, x):
        return x * self.factor


def gated_model():
    layers = keras.layers
    model = keras.Sequential([keras.Input((4,), name="x"), layers.Dense(6), Gate(2.0), layers.Dense(3, name="logits")])
    model.compile(keras.optimizers.Adam(0.01), keras.losses.SparseCategoricalCrossentropy(True), metrics=["accuracy"])
    return model
