"""What traced functions assign."""

import keras
import numpy as np
import pytest
from keras import layers, ops

X = np.ones((3, 1), "float32")


def model_of(function):
    return keras.Sequential([keras.Input((1,)), layers.Lambda(function, output_shape=(1,))])


def test_a_loop_may_make_a_variable():
    dropped = ops.map(lambda x: layers.Dropout(0.5, seed=1)(x, training=True), np.ones((2, 50), "float32"))
    assert set(dropped.numpy().ravel()) == {0, 2}


def test_a_variable_of_one_call_starts_anew_at_the_next():
    model = model_of(lambda x: x * 0 + keras.metrics.Sum()(x))
    assert model.predict(X, batch_size=1, verbose=0).ravel().tolist() == [1, 1, 1]


def test_the_function_of_a_custom_gradient_assigns_once():
    count = keras.Variable(0.0)

    @ops.custom_gradient
    def counted(x):
        count.assign_add(1)
        return x, lambda upstream: upstream * 3

    assert (float(ops.grad(counted)(ops.array(1.0))), float(count)) == (3, 1)


def test_the_condition_of_a_loop_assigns():
    count = keras.Variable(0.0)
    (steps,) = ops.while_loop(lambda i: count.assign_add(1) < 4, lambda i: (i + 1,), (0,), maximum_iterations=100)
    assert (int(steps), float(count)) == (3, 4)


def test_an_assignment_that_would_be_lost_is_refused():
    count = keras.Variable(0.0)
    with pytest.raises(ValueError, match="cannot assign"):
        ops.associative_scan(lambda a, b: a + b + count.assign_add(1), ops.ones(4))


@pytest.mark.parametrize(
    "branches", [(lambda: ops.array(1), lambda: 0.5), (lambda: {"a": 1, "b": 2}, lambda: {"b": 1, "c": 2})]
)
def test_branches_that_differ_are_refused(branches):
    with pytest.raises((TypeError, ValueError), match="must have the same"):
        ops.map(lambda x: ops.cond(x > 0, *branches), ops.ones(2))


def test_predict_builds_a_model():
    model = keras.Sequential([layers.Normalization()])
    assert model.predict(X, batch_size=1, verbose=0).tolist() == model(X).tolist() == X.tolist()


def test_another_optimizer_takes_over():
    model = keras.Sequential([keras.Input((1,)), layers.Dense(1, kernel_initializer="zeros", use_bias=False)])
    model.compile(keras.optimizers.SGD(0.0), "mse")
    model.train_on_batch(X, X)
    model.optimizer = keras.optimizers.SGD(0.25)
    model.train_on_batch(X, X)
    assert model.get_weights()[0].item() == pytest.approx(0.5)


def test_seeding_keras_reaches_a_traced_draw():
    def draws():
        keras.utils.set_random_seed(1)
        return model.predict(X, batch_size=1, verbose=0).ravel().tolist()

    model = model_of(lambda x: x * keras.random.uniform(()))
    first = draws()
    assert (draws(), len(set(first))) == (first, 3)
