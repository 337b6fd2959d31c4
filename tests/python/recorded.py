"""Reads what Keras and TensorFlow recorded in tests/data."""

import numpy as np
from support import ROOT

import tensord

DATA = ROOT / "tests/data"


def array_of(record):
    """bfloat16 comes as float32, as it does from the package."""
    dtype = record["dtype"].replace("bfloat16", "float32")
    values = np.array([float(value) if isinstance(value, str) else value for value in record["values"]], dtype)
    if "indices" in record:
        return tensord.SparseArray(record["indices"], values, record["shape"])
    return values.reshape(record["shape"])


def assert_same(got, wanted, rtol=0, atol=0):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.kind == "f":
        np.testing.assert_allclose(got.astype(float), wanted.astype(float), rtol, atol)
    else:
        np.testing.assert_array_equal(got, wanted)
