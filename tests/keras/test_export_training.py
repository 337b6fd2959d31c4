"""The `train_step` and `test_step` of exported models, and the way back to Keras."""

import keras
import numpy as np
import pytest
from export_layers import gated_model
from exported import assert_close, floats, ids, inputs_of, output_names
from keras import layers, ops

import keras_tensord
from keras_tensord import ExportError


def values_of(variables):
    return [variable.numpy() for variable in variables]


def assert_trains_alike(file, model, *data):
    for _ in range(3):
        found = file["train_step"].call(keras.tree.flatten(data))
        assert_close(found, model.train_on_batch(*data))
    for found, wanted in zip(file.get_weights(), model.get_weights(), strict=True):
        assert_close(found, wanted)


def test_it_trains_as_keras_does_and_the_model_stays_as_it_is(exported):
    stack = [keras.Input((8, 8, 1)), layers.RandomFlip(), layers.Conv2D(2, 3, use_bias=False)]
    model = keras.Sequential(
        [*stack, layers.BatchNormalization(), layers.Flatten(), layers.Dropout(0.3), layers.Dense(3)]
    )
    optimizer = keras.optimizers.AdamW(keras.optimizers.schedules.CosineDecay(0.05, 6), clipnorm=1.0)
    model.compile(optimizer, keras.losses.SparseCategoricalCrossentropy(True), metrics=["accuracy"])
    x, y = floats(7, 8, 8, 1), ids(3, 7)
    model.train_on_batch(x, y)
    variables = [*model.variables, *optimizer.variables, *model.metrics_variables]
    before = values_of(variables)
    file = exported(model, train=True)
    np.testing.assert_equal(values_of(variables), before)
    assert inputs_of(file["train_step"])[1] == ("y", "int32", (-1,))
    assert output_names(file["train_step"]) == ["loss", "accuracy"]
    assert_trains_alike(file, model, x, y)
    assert file.evaluate(x, y) == pytest.approx(model.test_on_batch(x, y, return_dict=True), rel=1e-4)


def test_each_output_has_the_target_of_its_loss(exported):
    def own_sparse_loss(y, logits):
        return keras.losses.sparse_categorical_crossentropy(y, logits, from_logits=True)

    x = keras.Input((None, 3))
    model = keras.Model(x, [layers.Dense(4, name="tag")(x), layers.Dense(2, name="size")(x)])
    model.compile("sgd", {"size": "mse", "tag": own_sparse_loss}, metrics={"size": "mae"})
    file = exported(model, train=True)
    assert inputs_of(file["train_step"])[1:] == [("y_tag", "int32", (-1, -1)), ("y_size", "float32", (-1, -1, 2))]
    assert_trains_alike(file, model, floats(4, 6, 3), [ids(4, 4, 6), floats(4, 6, 2)])


def test_a_signature_gives_targets_and_sample_weights(exported):
    model = gated_model()
    file = exported(model, (floats(2, 4), ids(3, 2, 1), np.ones(2)), train=True)
    assert inputs_of(file["train_step"])[1:] == [("y", "int32", (-1, 1)), ("sample_weight", "float32", (-1,))]
    assert_trains_alike(file, model, floats(5, 4), ids(3, 5, 1), np.abs(floats(5)))


class Vae(keras.Model):
    def __init__(self):
        super().__init__()
        self.encoder, self.decoder, self.seeds = layers.Dense(4), layers.Dense(5), keras.random.SeedGenerator(1)

    def call(self, x):
        mean, log_variance = ops.split(self.encoder(x), 2, -1)
        y = self.decoder(mean + ops.exp(log_variance / 2) * keras.random.normal(mean.shape, seed=self.seeds))
        self.add_loss(ops.mean((y - x) ** 2) + ops.mean(mean**2 + ops.exp(log_variance) - log_variance))
        return y


def test_a_model_may_need_no_targets(exported):
    model = Vae()
    model.compile("adam")
    file = exported(model, floats(3, 5), train=True)
    assert inputs_of(file["train_step"]) == [("x", "float32", (-1, 5))]
    assert_trains_alike(file, model, floats(6, 5))


class Gan(keras.Model):
    def __init__(self):
        super().__init__()
        self.generator = keras.Sequential([keras.Input((2,)), layers.Dense(5)])
        self.critic = keras.Sequential([keras.Input((5,)), layers.Dense(1)])
        self.seeds = keras.random.SeedGenerator(3)
        self.built = True

    def compile(self):
        super().compile()
        self.of_generator, self.of_critic = keras.optimizers.Adam(0.1), keras.optimizers.Adam(0.2)

    def train_step(self, data):
        real = keras.tree.flatten(data)[0]
        noise = keras.random.normal((real.shape[0], 2), seed=self.seeds)

        def gap(critic, generator):
            fake = self.generator.stateless_call(generator, [], noise)[0]
            fooled, right = (self.critic.stateless_call(critic, [], x)[0] for x in (fake, real))
            return ops.mean(ops.softplus(fooled) + ops.softplus(-right))

        weights = [[w.value for w in part.trainable_weights] for part in (self.critic, self.generator)]
        of_critic, of_generator = ops.grad(gap, argnums=(0, 1))(*weights)
        self.of_critic.apply(of_critic, self.critic.trainable_weights)
        self.of_generator.apply([-g for g in of_generator], self.generator.trainable_weights)
        return {"gap": gap(*weights)}


def test_a_gan_has_its_own_step_and_its_parts_as_functions(exported, tmp_path):
    model, other = Gan(), Gan()
    model.compile()
    other.compile()
    with pytest.warns(UserWarning, match="no test_step"):
        file = exported(model, train=True)
    assert sorted(file.functions) == ["critic", "generator", "predict", "train_step"]
    assert_trains_alike(file, model, floats(6, 5))
    assert_close(file["generator"](floats(3, 2)), model.generator(floats(3, 2)))
    file.save(tmp_path / "tuned.tensord")
    keras_tensord.load_weights(other, tmp_path / "tuned.tensord")
    for found, wanted in zip(other.of_critic.variables, model.of_critic.variables, strict=True):
        assert_close(found.numpy(), wanted.numpy())


def test_keras_takes_back_weights_and_optimizer_or_nothing(exported, tmp_path):
    x, y, tuned = floats(8, 4), ids(3, 8), tmp_path / "tuned.tensord"
    file = exported(gated_model(), train=True)
    file.fit(x, y.astype("int64"), batch_size=3, epochs=2)
    file.save(tuned)

    model = gated_model()
    keras_tensord.load_weights(model, tuned)
    assert int(model.optimizer.iterations) == 6
    assert_trains_alike(file, model, x, y)

    model.compile("adamax", "mse")
    before = model.get_weights()
    with pytest.raises(ExportError, match="optimizer=False"):
        keras_tensord.load_weights(model, tuned)
    np.testing.assert_equal(model.get_weights(), before)
    assert not model.optimizer.built
    keras_tensord.load_weights(model, tuned, optimizer=False)
    assert not np.array_equal(model.get_weights()[0], before[0])
    with pytest.raises(ExportError, match="has 2 variables, but the file has 5"):
        keras_tensord.load_weights(keras.Sequential([keras.Input((4,)), layers.Dense(6)]), tuned)


def test_a_target_stays_unknown_where_small_inputs_give_one_size(exported):
    model = keras.Sequential([keras.Input((None, 2)), layers.Conv1D(3, 1, strides=64)])
    model.compile("sgd", "mse")
    assert_trains_alike(exported(model, train=True), model, floats(2, 130, 2), floats(2, 3, 3))
