"""Ops take their arguments, give their results and name their faults as they do on Keras's own backends."""

import inspect
import pickle

import keras
import ml_dtypes
import numpy as np
import pytest
from keras import ops
from keras.src import backend
from numpy.testing import assert_allclose, assert_array_equal

from keras_tensord.engine.function import Compiled

A = np.arange(12, dtype="float32").reshape(3, 4) / 12
IMAGE = np.linspace(0, 1, 75, dtype="float32").reshape(5, 5, 3)


def traced(function, *arguments):
    return Compiled(lambda tensors: function(*tensors))(arguments)


@pytest.mark.parametrize("name", ["einsum", "hamming", "image.gaussian_blur", "rot90", "scan", "sum"])
def test_signatures_are_kerass(name):
    ours, theirs = (backend.ops.image, ops.image) if "." in name else (backend.ops, ops)
    name = name.rpartition(".")[2]
    assert inspect.signature(getattr(ours, name)) == inspect.signature(getattr(theirs, name))


def test_several_results_are_a_tuple_and_parts_are_a_list():
    x = ops.array(A)
    assert_array_equal(x[ops.nonzero(x > 0.5)], A[A > 0.5])
    assert type(ops.qr(x)) is tuple
    assert type(ops.split(x, 2, axis=1)) is type(ops.unstack(x)) is list


def test_arrays_and_tensors_serve_as_plain_parameters():
    assert_array_equal(ops.image.gaussian_blur(IMAGE, np.array([3, 5])), ops.image.gaussian_blur(IMAGE, (3, 5)))
    assert_allclose(ops.trace(A, ops.array(1)), np.trace(A, 1))
    assert_allclose(ops.sum(A, np.int64(1), keepdims=np.True_), A.sum(1, keepdims=True))
    assert ops.all(ops.isclose(A, A + 0.25, atol=ops.array(0.5)))
    assert_allclose(ops.hanning(ops.array(5.0)), np.hanning(5), atol=1e-7)


def test_a_number_of_numpy_has_its_dtype():
    pixels = ops.array([200], "uint8")
    assert (pixels * np.int32(2)).tolist() == [400]
    assert (pixels * 2).dtype == "uint8"
    assert ops.square(np.float16(3)).dtype == "float16"


def test_numpy_may_call_the_methods_of_a_tensor():
    x = ops.array(A)
    assert np.sum(x > 0.5, dtype="float32").dtype == "float32"
    assert_allclose(np.prod(x + 1, axis=0), np.prod(A + 1, axis=0), rtol=1e-6)
    assert_allclose(np.cumsum(x, 1), np.cumsum(A, 1), rtol=1e-6)
    assert [int(part) for part in divmod(ops.array(7), 2)] == [3, 1]
    assert round(ops.array(2.6)).dtype == "int32"


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: ops.pad(A, 1, "reflect", 2), ValueError, "can only be provided when.*but is 2"),
        (lambda: ops.image.rgb_to_hsv(IMAGE[None, None]), ValueError, r"Invalid images rank.*\(1, 1, 5, 5, 3\)"),
        (lambda: ops.stft(np.arange(8), 2, 1, 4), TypeError, "`float32` or `float64`"),
        (lambda: ops.cholesky(-np.eye(2)), ValueError, "not positive definite"),
        (lambda: ops.polar(A, A), NotImplementedError, "no complex dtypes"),
    ],
)
def test_a_fault_is_named_at_once(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
def test_float8_rounds_as_ml_dtypes_does(dtype):
    every_float16 = np.arange(2**16, dtype="uint16").view("float16").astype("float32")
    numbers = np.append(every_float16, np.float32([1e30, -1e30, 1e-30]))
    with np.errstate(invalid="ignore", over="ignore"):
        wanted = numbers.astype(getattr(ml_dtypes, dtype)).astype("float32")
    narrow = pickle.loads(pickle.dumps(ops.cast(numbers, dtype)))
    assert narrow.dtype == np.asarray(narrow).dtype == dtype
    wide = ops.cast(narrow, "float32")
    assert wide.dtype == "float32"
    assert_array_equal(wide, wanted)


def test_einsum_sums_in_the_preferred_dtype():
    x = ops.full((2,), 300, "float16")
    assert ops.einsum("a,a", x, x, optimize=True, preferred_element_type="float32") == 180_000


def test_vectorize_broadcasts():
    assert_allclose(ops.vectorize(lambda a, b: a * b)(A, A[0]), A * A[0])
    assert_allclose(ops.vectorize(ops.sum, signature="(n)->()")(A), A.sum(1), rtol=1e-6)


def test_stop_gradient_keeps_a_structure():
    def loss(x):
        stopped = ops.stop_gradient({"both": [x, x]})
        return x * stopped["both"][1]

    assert_array_equal(ops.grad(loss)(A), A)


def test_a_branch_gives_tensors_even_if_it_is_not_traced():
    assert ops.is_tensor(ops.cond(True, lambda: 1, lambda: 2))
    assert ops.is_tensor(ops.switch(1, [lambda: 1.0, lambda: 2.0]))


def test_the_diagonal_may_differ_at_each_step_of_a_loop():
    total = ops.fori_loop(0, 3, lambda k, total: total + ops.tril(A, k) + ops.eye(3, 4, k), np.zeros_like(A))
    assert_allclose(total, sum(np.tril(A, k) + np.eye(3, 4, k) for k in range(3)), rtol=1e-6)


def test_the_bounds_of_randint_may_differ_by_element_and_by_step():
    draws = np.asarray(keras.random.randint((200, 2), ops.array([-3, 10]), ops.array([0, 12]), seed=1))
    assert [set(column) for column in draws.T] == [{-3, -2, -1}, {10, 11}]
    highest = ops.map(lambda limit: ops.max(keras.random.randint((200,), 0, limit, seed=1)), ops.array([1, 4, 7]))
    assert highest.tolist() == [0, 3, 6]


def test_an_elastic_transform_takes_a_traced_sigma():
    def warp(sigma):
        return ops.image.elastic_transform(IMAGE, 2.0, sigma, seed=1)

    for sigma in 0.5, 1.5:
        assert_allclose(traced(warp, np.float32(sigma)), warp(sigma), atol=1e-6)


def test_unique_pads_its_indices_with_the_first():
    _, indices = ops.unique([5, 3, 5], return_index=True, size=4)
    assert indices.tolist() == [1, 0, 1, 1]


def test_eig_has_a_gradient():
    matrix = np.diag([1, 3, 5]).astype("float32") + A[:, :3] / 2

    def loss(x):
        values, vectors = ops.eig(x)
        return ops.sum(ops.square(vectors) * values * A[:, 1:])

    steps = np.eye(9, dtype="float32").reshape(9, 3, 3) / 64
    slopes = [float(loss(matrix + step) - loss(matrix - step)) * 32 for step in steps]
    assert_allclose(ops.ravel(ops.grad(loss)(matrix)), slopes, atol=1e-3)


def test_the_trials_of_compute_output_spec_share_no_state():
    spec = backend.compute_output_spec(keras.metrics.Mean(), keras.KerasTensor((None, 2)))
    assert spec.shape == ()
