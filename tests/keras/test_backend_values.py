"""Eager tensors and variables are values, however late they are computed."""

import copy
import gc
import itertools
import pickle
import threading
import time

import keras
import numpy as np
import pytest
from keras import layers, ops

import tensord
from keras_tensord import value_and_gradients

SIZES = [2, 100, 100_000]  # Sent with each call, sent once with the next, and sent at once.


def linear_model(features=3):
    model = keras.Sequential([keras.Input((features,)), layers.Dense(1, kernel_initializer="ones", use_bias=False)])
    model.compile(keras.optimizers.SGD(0.25), "mse")
    return model


def test_the_backend_has_its_name():
    assert keras.backend.backend() == "tensord"


@pytest.mark.parametrize("size", SIZES)
def test_a_later_assignment_changes_no_tensor(size):
    variable = keras.Variable(np.ones(size))
    old = variable * 2
    variable.assign_add(5)
    np.testing.assert_array_equal(old, np.full(size, 2))
    np.testing.assert_array_equal(variable, np.full(size, 6))


@pytest.mark.parametrize("size", SIZES)
def test_a_tensor_shares_no_memory_with_arrays(size):
    array = np.ones(size, "float32")
    tensor = ops.convert_to_tensor(array)
    array[:] = 7
    ops.convert_to_numpy(tensor)[:] = 8
    np.testing.assert_array_equal(tensor, np.ones(size))


def test_a_training_step_changes_no_tensor_and_sees_each_assignment():
    model, x, y = linear_model(100), np.eye(100)[:1], np.zeros((1, 1))
    kernel = model.weights[0]
    model.train_on_batch(x, y)
    old, doubled = kernel.value, kernel * 2
    model.train_on_batch(x, y)
    assert (float(old[0, 0]), float(doubled[0, 0]), float(kernel[0, 0])) == (0.5, 1.0, 0.25)
    kernel.assign(kernel * 8)
    assert model.train_on_batch(x, y) == 4.0


def test_a_tensor_outlives_the_variable_that_it_read():
    model = linear_model()
    model.train_on_batch(np.eye(3)[:1], np.zeros((1, 1)))
    doubled = model.weights[0] * 2
    del model
    gc.collect()
    time.sleep(0.1)  # For a release that is wrong to arrive.
    assert doubled.tolist() == [[1], [2], [2]]


def test_a_failure_spares_other_tensors():
    good = ops.arange(100) + 1
    bad = ops.take(ops.arange(3), ops.array([7])) * 2
    assert int(ops.sum(good)) == 5050
    for _ in range(2):
        with pytest.raises(tensord.InvalidArgumentError, match="7"):
            bad.numpy()


@pytest.mark.parametrize("run_eagerly", [False, True])
def test_a_bad_batch_costs_no_weights(run_eagerly):
    model = keras.Sequential([layers.Embedding(50, 4), layers.BatchNormalization(), layers.Dense(1)])
    model.compile("adam", "mse", run_eagerly=run_eagerly)
    y = np.ones((1, 2, 1))
    model.train_on_batch(np.array([[1, 2]]), y)
    before = model.get_weights()
    with pytest.raises(ValueError, match="99"):
        model.train_on_batch(np.array([[1, 99]]), y)
    for old, new in zip(before, model.get_weights(), strict=True):
        np.testing.assert_array_equal(old, new)
    assert np.isfinite(model.train_on_batch(np.array([[1, 2]]), y))


def test_an_assignment_that_fails_is_reported_once_and_undone():
    variable = keras.Variable([1.0])
    for _ in range(3):
        variable.assign_add(1)
    variable.assign(ops.take(ops.ones(3), ops.array([5])))
    variable.assign_add(1)
    with pytest.raises(ValueError, match="5"):
        variable.numpy()
    assert variable.numpy().tolist() == [4.0]


@pytest.mark.parametrize("lost_answer", [0, 1])
def test_an_interruption_does_not_repeat_an_assignment(lost_answer, monkeypatch):
    def interrupted(*args, **kwargs):
        answer = evaluate(*args, **kwargs)
        if next(calls) == lost_answer:
            raise KeyboardInterrupt
        return answer

    model, x, evaluate, calls = linear_model(), np.ones((1, 3)), tensord.Holder.eval, itertools.count()
    model.predict_on_batch(x)
    model.weights[0].assign_add(1)
    monkeypatch.setattr(tensord.Holder, "eval", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.predict_on_batch(x)
    assert model.predict_on_batch(x).item() == 6


def test_a_long_chain_that_nobody_reads():
    total = ops.zeros(100)
    for _ in range(10_000):
        total = total + 1
    assert float(total[0]) == 10_000


def test_settings_count_from_when_an_op_is_called():
    before = ops.ones(2)
    keras.config.set_floatx("float16")
    try:
        after = ops.ones(2)
    finally:
        keras.config.set_floatx("float32")
    assert (before.numpy().dtype, after.numpy().dtype, ops.ones(2).numpy().dtype) == ("float32", "float16", "float32")


def test_tensors_and_models_outlast_clear_session():
    model, tensor = linear_model(), ops.ones(1000) * 3
    assert model.predict_on_batch(np.ones((1, 3))).item() == 3
    keras.backend.clear_session()
    assert (model.predict_on_batch(np.ones((1, 3))).item(), float(tensor[5])) == (3, 3)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_variable_is_its_own(duplicate):
    model = linear_model()
    model.train_on_batch(np.eye(3)[:1], np.zeros((1, 1)))
    twin = duplicate(model.weights[0])
    model.train_on_batch(np.eye(3)[:1], np.zeros((1, 1)))
    assert (float(twin[0, 0]), float(model.weights[0][0, 0])) == (0.5, 0.25)


def test_threads_compute_side_by_side():
    sums = {}

    def count(step):
        total = ops.zeros(100)
        for _ in range(50):
            total = total + step
            sums[step] = float(total[0])

    threads = [threading.Thread(target=count, args=(step,)) for step in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums == {0: 0, 1: 50, 2: 100, 3: 150}


def test_python_may_look_at_values_while_a_gradient_is_taken():
    variable = keras.Variable([3.0])

    def loss():
        square = variable * variable
        return square * 2 if float(square[0]) > 5 else square

    value, (gradient,) = value_and_gradients(loss, [variable])
    assert (value.tolist(), gradient.tolist()) == ([18.0], [12.0])
