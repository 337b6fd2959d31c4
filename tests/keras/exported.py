"""What the tests of export share."""

import numpy as np


def floats(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


def ids(limit, *shape):
    return np.random.default_rng(shape).integers(0, limit, shape).astype("int32")


def inputs_of(function):
    return [(info.name, info.dtype, tuple(info.shape)) for info in function.info.inputs]


def output_names(function):
    return [info.name for info in function.info.outputs]


def assert_close(found, wanted):
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5)
