"""The steps of `fit` and `predict`, which are traced."""

import keras
import numpy as np
import pytest
from keras import layers, ops

from keras_tensord import value_and_gradients
from tensord._channel import Channel

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(40, 6)).astype("float32"), RANDOM.normal(size=(40, 2)).astype("float32")


def small_model(optimizer="adam", **options):
    keras.utils.set_random_seed(1)
    model = keras.Sequential(
        [keras.Input((6,)), layers.Dense(20), layers.BatchNormalization(), layers.Dropout(0.3), layers.Dense(2)]
    )
    model.compile(optimizer, "mse", metrics=["mae"], **options)
    return model


def assert_same_weights(first, second):
    for a, b in zip(first.get_weights(), second.get_weights(), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-6)


@pytest.fixture
def calls(monkeypatch):
    def counting(channel, request, *args):
        if type(request).__name__ != "ReleaseRequest":  # What other tests left may be collected at any time.
            names.append(type(request).__name__)
        return call(channel, request, *args)

    names, call = [], Channel.call
    monkeypatch.setattr(Channel, "call", counting)
    return names


@pytest.mark.parametrize("method", ["train_on_batch", "test_on_batch"])
def test_a_batch_is_one_call_whose_metrics_start_anew(method, calls):
    model = keras.Sequential([keras.Input((6,)), layers.Dense(2)])
    model.compile("adam", "mse")
    model.fit(X, Y, verbose=0)
    for rows in slice(0, 4), slice(4, 8), slice(8, 12):
        expected = float(model.compute_loss(y=Y[rows], y_pred=model(X[rows])))
        calls.clear()
        loss = getattr(model, method)(X[rows], Y[rows], return_dict=True)["loss"]
        assert loss == pytest.approx(expected, rel=1e-5)
        assert rows.start == 0 or calls == ["CallRequest"]
        assert float(model.get_metrics_result()["loss"]) == loss


@pytest.mark.parametrize("method", ["fit", "evaluate", "predict"])
def test_a_step_is_one_call(method, calls):
    def count_calls(batch_size):
        calls.clear()
        getattr(model, method)(*data, batch_size=batch_size, verbose=0)
        return calls.count("CallRequest"), len(calls)

    model, data = small_model(), (X,) if method == "predict" else (X, Y)
    count_calls(10), count_calls(2)
    (few_steps, few_calls), (many_steps, many_calls) = count_calls(10), count_calls(2)
    assert (few_steps, many_steps, many_calls - few_calls) == (4, 20, 16)


@pytest.mark.parametrize(
    "optimizer",
    [
        lambda: keras.optimizers.SGD(keras.optimizers.schedules.CosineDecay(0.1, 8, warmup_target=0.2, warmup_steps=2)),
        lambda: keras.optimizers.SGD(momentum=0.5, use_ema=True, ema_overwrite_frequency=3, global_clipnorm=0.5),
        lambda: keras.optimizers.LossScaleOptimizer(
            keras.optimizers.SGD(gradient_accumulation_steps=2), initial_scale=2.0**127, dynamic_growth_steps=2
        ),
    ],
)
def test_a_traced_step_does_what_an_eager_one_does(optimizer):
    traced, eager = small_model(optimizer()), small_model(optimizer(), run_eagerly=True)
    histories = [model.fit(X, Y, 8, epochs=2, shuffle=False, verbose=0).history for model in (traced, eager)]
    np.testing.assert_allclose(histories[0]["loss"], histories[1]["loss"], rtol=1e-5)
    assert_same_weights(traced, eager)


def test_a_callback_reads_and_assigns_between_steps():
    class Freeze(keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            kernels.append(self.model.weights[0].value)
            if batch == 1:
                self.model.optimizer.learning_rate = 0.0

    kernels = []
    small_model("sgd").fit(X, Y, 10, verbose=0, callbacks=[Freeze()])
    assert [np.array_equal(kernel, kernels[-1]) for kernel in kernels] == [False, True, True, True]


def test_a_model_that_changes_is_traced_anew():
    model = small_model("sgd")
    before = model.predict(X, verbose=0)
    model.layers[-1].enable_lora(2)
    model.layers[-1].lora_kernel_b.assign(np.ones((2, 2)))
    after = model.predict(X, verbose=0)
    assert not np.allclose(before, after)
    np.testing.assert_allclose(after, model(X), atol=1e-5)


def test_a_layer_that_is_frozen_stops_training():
    model = small_model("sgd")
    model.train_on_batch(X, Y)
    model.layers[0].trainable = False
    kernel = model.layers[0].kernel.numpy()
    model.train_on_batch(X, Y)
    np.testing.assert_array_equal(model.layers[0].kernel, kernel)


def test_an_optimizer_that_builds_in_the_first_step():
    class Own(keras.Model):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.dense = layers.Dense(2, kernel_initializer="ones")
            self.dense.build((None, 6))
            self.own_optimizer = keras.optimizers.ScheduleFreeAdamW(0.1)  # It starts from copies of the weights.
            self.built = True

        def train_step(self, data):
            loss, gradients = value_and_gradients(lambda: ops.mean((self.dense(data[0]) - data[1]) ** 2), self.weights)
            self.own_optimizer.apply(gradients, self.weights)
            return {"loss": loss}

    traced, eager = Own(), Own()
    for model in traced, eager:
        model.compile(None, run_eagerly=model is eager)
        model.fit(X, Y, 10, shuffle=False, verbose=0)
    assert_same_weights(traced, eager)


def test_python_cannot_branch_on_a_traced_value():
    model = keras.Sequential([keras.Input((6,)), layers.Lambda(lambda x: x if ops.sum(x) > 0 else -x, lambda s: s)])
    with pytest.raises(TypeError, match=r"ops\.cond.*run_eagerly"):
        model.predict(X, verbose=0)
    model.run_eagerly = True
    model.make_predict_function(force=True)
    np.testing.assert_array_equal(model.predict(-np.ones((1, 6)), verbose=0), np.ones((1, 6)))


class Batches(keras.utils.PyDataset):
    def __init__(self, **options):
        super().__init__(**options)
        self.x = ops.convert_to_tensor(X) * 1

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.x[index * 10 : index * 10 + 10], Y[index * 10 : index * 10 + 10]


@pytest.mark.parametrize("use_multiprocessing", [False, True])
def test_the_workers_of_a_dataset_may_use_ops(use_multiprocessing):
    from_workers, from_arrays = small_model("sgd"), small_model("sgd")
    for model in from_workers, from_arrays:
        model.train_on_batch(X, Y)  # To build a model, Keras would take batches from the workers out of their order.
    from_workers.fit(Batches(workers=2, use_multiprocessing=use_multiprocessing), epochs=2, shuffle=False, verbose=0)
    from_arrays.fit(X, Y, 10, epochs=2, shuffle=False, verbose=0)
    assert_same_weights(from_workers, from_arrays)
