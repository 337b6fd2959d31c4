"""Passes checkpoints of models between tensord and Keras 2 and 3, in both directions. tensorflow.sh runs it."""

import os
import tempfile
import unittest
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import keras
import numpy as np
import tensorflow as tf
import tf_keras

import tensord

Model = keras.Model | tf_keras.Model
Optimizer = keras.optimizers.Optimizer | tf_keras.optimizers.Optimizer
Maker = Callable[[ModuleType], Model]
OptimizerMaker = Callable[[ModuleType], Optimizer]

X = np.random.default_rng(1).uniform(0, 5, size=(6, 5, 4)).astype("float32")
Y = np.random.default_rng(2).normal(size=(6, 4)).astype("float32")


def sequential(k: ModuleType) -> Model:
    return k.Sequential(
        [
            k.Input(X.shape[1:]),
            k.layers.Normalization(),
            k.layers.Dropout(0.0),
            k.layers.BatchNormalization(),
            k.layers.DepthwiseConv1D(2),
            k.layers.SeparableConv1D(4, 2),
            k.layers.PReLU(),
            k.layers.Conv1DTranspose(4, 2),
            k.layers.Conv1D(4, 2),
            k.layers.Flatten(),
            k.layers.Dense(4),
        ]
    )


def nested(k: ModuleType) -> Model:
    """Its layers are alike, so that a value in the wrong one would fit."""
    shared, frozen = k.layers.Dense(4, "tanh"), k.layers.Dense(4, "tanh", trainable=False)
    inner = k.Input(X.shape[1:])
    block = k.Model(inner, k.layers.Add()([k.layers.Dense(4)(inner), k.layers.Dense(4)(inner)]))
    x = k.Input(X.shape[1:])
    left = k.Sequential([k.layers.Dense(4, "tanh"), k.layers.Dense(4)])(frozen(x * 2.0))
    y = k.layers.Add()([left, block(shared(shared(x))), k.layers.TimeDistributed(k.layers.Dense(4))(x)])
    return k.Model(x, k.layers.GlobalAveragePooling1D()(y))


def recurrent(k: ModuleType) -> Model:
    x = k.Input(X.shape[1:])
    y = k.layers.Bidirectional(k.layers.LSTM(2, return_sequences=True))(x)
    y = k.layers.RNN([k.layers.GRUCell(4), k.layers.SimpleRNNCell(4)], return_sequences=True)(y)
    return k.Model(x, k.layers.GRU(4)(y))


def attention(k: ModuleType) -> Model:
    x = k.Input(X.shape[1:])
    y = k.layers.Reshape((5, 4))(k.layers.Embedding(6, 1, trainable=False)(x))
    for _ in range(2):
        y = k.layers.LayerNormalization()(k.layers.MultiHeadAttention(2, 2)(y, y) + y)
    y = k.layers.Attention(use_scale=True)([y, y])
    return k.Model(x, k.layers.GlobalAveragePooling1D()(y))


def adam(k: ModuleType) -> Optimizer:
    return k.optimizers.Adam(0.01, epsilon=1e-3, amsgrad=True)  # With less, rounding decides some steps.


def sgd(k: ModuleType) -> Optimizer:
    return k.optimizers.SGD(0.01, momentum=0.9)


def rmsprop(k: ModuleType) -> Optimizer:
    return k.optimizers.RMSprop(0.01, momentum=0.5, epsilon=1e-3, centered=True)


def make(k: ModuleType, maker: Maker, optimizer: OptimizerMaker | None, seed: int, steps: int = 0) -> Model:
    k.utils.set_random_seed(seed)
    model = maker(k)
    if optimizer:
        model.compile(optimizer(k), "mse", run_eagerly=True)
    for _ in range(steps):
        model.train_on_batch(X, Y)
    return model


class Exchange:
    """The tests, for the Keras in `k`."""

    k: ModuleType
    version: int

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        client = self.enterContext(tensord.Client(os.environ["TENSORD_SERVER"]))
        self.session = self.enterContext(client.create_session())

    def load(self, model: Model) -> tensord.Model:
        model.save(path := str(self.folder / "model.keras"))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*the optimizer starts afresh")
            return self.session.load_model(path)

    def assert_agree(self, ours: tensord.Model, theirs: Model) -> None:
        np.testing.assert_allclose(ours.predict(X), theirs(X), rtol=1e-4, atol=1e-5)

    def assert_train_alike(self, ours: tensord.Model, theirs: Model) -> None:
        self.assert_agree(ours, theirs)
        ours.train_on_batch(X, Y)
        theirs.train_on_batch(X, Y)
        self.assert_agree(ours, theirs)

    def check_both_ways(self, maker: Maker, optimizer: OptimizerMaker) -> None:
        theirs = make(self.k, maker, optimizer, seed=1, steps=2)
        if isinstance(theirs.optimizer.get_config().get("learning_rate"), float | np.floating):
            theirs.optimizer.learning_rate.assign(0.02)
        ours = self.load(make(self.k, maker, optimizer, seed=2))
        checkpoint = self.session.checkpoint(model=ours, optimizer=ours["optimizer"])
        prefix = tf.train.Checkpoint(model=theirs, optimizer=theirs.optimizer).write(str(self.folder / "theirs"))
        checkpoint.read(prefix, require="consumed")
        self.assert_train_alike(ours, theirs)

        # Until its optimizer is built, Keras 3 has no way to stacked cells, and scales the loss by the initial scale.
        has_scale = isinstance(theirs.optimizer, keras.optimizers.LossScaleOptimizer)
        for steps in (1,) if has_scale or (self.k is keras and maker is recurrent) else (0, 1):
            back = make(self.k, maker, optimizer, seed=3, steps=steps)
            prefix = checkpoint.write(self.folder / "ours", for_keras=self.version)
            status = tf.train.Checkpoint(model=back, optimizer=back.optimizer).read(prefix)
            self.assert_train_alike(ours, back)
            if has_scale:
                status.expect_partial()  # It has a step and a rate of its own, which it never uses.
                self.assertEqual(back.optimizer.dynamic_scale.numpy(), ours["optimizer"]["dynamic_scale"].numpy())
            else:
                status.assert_consumed()

    def test_sequential(self) -> None:
        self.check_both_ways(sequential, adam)

    def test_nested_shared_and_frozen(self) -> None:
        for optimizer in adam, sgd, rmsprop:
            with self.subTest(optimizer.__name__):
                self.check_both_ways(nested, optimizer)

    def test_recurrent(self) -> None:
        self.check_both_ways(recurrent, rmsprop)

    def test_attention(self) -> None:
        self.check_both_ways(attention, adam)

    def test_a_schedule_goes_on_from_the_step(self) -> None:
        def scheduled(k: ModuleType) -> Optimizer:
            return k.optimizers.SGD(k.optimizers.schedules.ExponentialDecay(0.02, 1, 0.5), momentum=0.9)

        self.check_both_ways(nested, scheduled)

    def test_a_model_as_the_root(self) -> None:
        theirs = make(self.k, nested, lambda k: k.optimizers.SGD(), seed=1, steps=1)
        ours = self.load(make(self.k, nested, lambda k: k.optimizers.SGD(), seed=2))
        prefix = tf.train.Checkpoint(theirs).save(str(self.folder / "theirs"))
        tensord.Checkpoint(ours).restore(prefix, require="consumed")
        self.assert_train_alike(ours, theirs)
        back = make(self.k, nested, lambda k: k.optimizers.SGD(), seed=3)
        prefix = tensord.Checkpoint(ours).save(self.folder / "ours", for_keras=self.version)
        tf.train.Checkpoint(back).restore(prefix).assert_consumed()
        self.assert_agree(ours, back)

    def test_values_wait_for_a_model_to_be_built(self) -> None:
        def unbuilt(k: ModuleType) -> Model:
            return k.Sequential([k.layers.Dense(4), k.layers.Activation("tanh"), k.layers.Dense(4), k.layers.LSTM(4)])

        theirs = make(self.k, unbuilt, None, seed=1)
        theirs(X)
        layer = self.session.layer
        layers = layer("Dense", units=4), layer("Activation", activation="tanh"), layer("Dense", units=4)
        ours = self.session.sequential([*layers, layer("LSTM", units=4)])
        checkpoint = self.session.checkpoint(model=ours)
        status = checkpoint.read(tf.train.Checkpoint(model=theirs).write(str(self.folder / "theirs")))
        self.assert_agree(ours, theirs)
        status.assert_consumed()
        back = make(self.k, unbuilt, None, seed=2)
        status = tf.train.Checkpoint(model=back).read(checkpoint.write(self.folder / "ours", for_keras=self.version))
        self.assert_agree(ours, back)
        status.assert_consumed()

    def test_a_saved_models_variables(self) -> None:
        for maker in sequential, nested, recurrent, attention:
            with self.subTest(name := maker.__name__):
                theirs, ours = make(self.k, maker, None, seed=1), self.load(make(self.k, maker, None, seed=2))
                self.write_saved_model(theirs, str(self.folder / name))
                tensord.Checkpoint(ours).read(self.folder / name, require="consumed")
                self.assert_agree(ours, theirs)


class Keras3(Exchange, unittest.TestCase):
    k = keras
    version = 3

    def write_saved_model(self, model: Model, folder: str) -> None:
        model.export(folder, verbose=False)

    def test_the_states_of_a_stateful_layer(self) -> None:
        def stateful(k: ModuleType) -> Model:
            return k.Sequential([k.Input(batch_shape=X.shape), k.layers.LSTM(4, stateful=True)])

        theirs, back = make(keras, stateful, None, seed=1), make(keras, stateful, None, seed=2)
        theirs(X)
        checkpoint = self.session.checkpoint(model=(ours := self.load(back)))
        checkpoint.read(tf.train.Checkpoint(model=theirs).write(str(self.folder / "theirs")), require="consumed")
        self.assert_agree(ours, theirs)
        tf.train.Checkpoint(model=back).read(checkpoint.write(self.folder / "ours", for_keras=3)).assert_consumed()
        self.assert_agree(ours, back)

    def test_a_loss_scale(self) -> None:
        def scaled(k: ModuleType) -> Optimizer:
            return k.optimizers.LossScaleOptimizer(adam(k), initial_scale=4.0, dynamic_growth_steps=3)

        self.check_both_ways(nested, scaled)


class Keras2(Exchange, unittest.TestCase):
    k = tf_keras
    version = 2

    def write_saved_model(self, model: Model, folder: str) -> None:
        model.save(folder, save_traces=False)

    def test_a_loss_scale(self) -> None:
        def scaled(k: ModuleType) -> Optimizer:
            return k.mixed_precision.LossScaleOptimizer(adam(k), initial_scale=4.0, dynamic_growth_steps=3)

        self.check_both_ways(nested, scaled)

    def test_a_trained_saved_model(self) -> None:
        theirs = make(tf_keras, nested, adam, seed=1, steps=2)
        ours = self.load(make(tf_keras, nested, adam, seed=2))
        theirs.save(str(self.folder / "saved"))
        tensord.Checkpoint(ours).read(self.folder / "saved", require="consumed")
        self.assert_train_alike(ours, theirs)

    def test_save_weights_and_load_weights(self) -> None:
        theirs = make(tf_keras, attention, adam, seed=1, steps=2)
        ours = self.load(make(tf_keras, attention, adam, seed=2))
        theirs.save_weights(str(self.folder / "theirs"))
        tensord.Checkpoint(ours).read(self.folder / "theirs", require="consumed")
        self.assert_train_alike(ours, theirs)
        back = make(tf_keras, attention, adam, seed=3)
        back.load_weights(tensord.Checkpoint(ours).write(self.folder / "ours", for_keras=self.version))
        self.assert_train_alike(ours, back)

    def test_legacy_optimizers(self) -> None:
        for name, options in ("Adam", {"epsilon": 1e-3}), ("SGD", {"momentum": 0.9}), ("RMSprop", {"momentum": 0.5}):
            with self.subTest(name):
                theirs = make(tf_keras, nested, None, seed=1)
                theirs.compile(getattr(tf_keras.optimizers.legacy, name)(0.01, **options), "mse", run_eagerly=True)
                theirs.train_on_batch(X, Y)
                ours = self.load(make(tf_keras, nested, None, seed=2))
                ours.compile(tensord.KerasObject(name, **options), "mse")
                theirs.save_weights(str(self.folder / name))
                tensord.Checkpoint(ours).read(self.folder / name, require="consumed")
                self.assert_train_alike(ours, theirs)


if __name__ == "__main__":
    unittest.main()
