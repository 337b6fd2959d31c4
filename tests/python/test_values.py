import sys

import numpy as np
import pytest
import scipy.sparse
from recorded import assert_same

import tensord
from tensord import ops

MATRIX = np.array([[0, 2, 0], [3, 0, 4]], "float32")


@pytest.mark.parametrize("code", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"])
def test_any_byte_order_and_layout_comes_back(s, code):
    plain = (np.arange(24).reshape(2, 3, 4) % 7).astype(code)
    swapped = plain.astype(plain.dtype.newbyteorder(">"))
    for cut in np.asarray, np.asfortranarray, np.transpose, lambda a: a[::-1, :, ::2], lambda a: a[:0], np.max:
        for array in plain, swapped:
            assert_same(s.variable(cut(array)).numpy(), np.asarray(cut(plain)))


def test_results_are_writable(s):
    assert s.eval("ones(2)").flags.writeable


def test_python_numbers_get_keras_dtypes(s):
    assert [s.variable(value).dtype for value in (1, [[1.5]], True, range(2))] == ["int32", "float32", "bool", "int32"]
    assert s.variable([0.1], "float64").numpy() == 0.1
    assert s.variable([2**64 - 1], "uint64").numpy().tolist() == [2**64 - 1]
    s.set_floatx("float64")
    assert s.variable(0.1).numpy() == 0.1


def test_a_feed_is_converted_to_its_tensor(s):
    x, i = s.placeholder((None,)), s.placeholder((None,), "uint8", name="i")
    assert_same(x.numpy({x: np.array([0.1])}), np.array([0.1], "float32"))
    assert_same(i.numpy({i: [3.0]}), np.array([3], "uint8"))
    assert_same(s.eval("i", {"i": [3]}), np.array([3], "uint8"))
    for wrong in [256], [-1], [0.5], [np.nan], np.array([-1], "int8"):
        with pytest.raises(tensord.InvalidArgumentError, match="uint8 is wanted"):
            i.numpy({i: wrong})


def test_bfloat16_rounds_as_on_the_server_and_comes_as_float32(s):
    special = [1.00390625, 1.01171875, 3.4e38, np.inf, np.nan, -0.0]
    values = np.append(np.random.default_rng(0).normal(size=1000), special).astype("float32")
    x = s.placeholder((None,), "bfloat16")
    rounded = x.numpy({x: values})
    assert_same(rounded, s.variable(values, "bfloat16").numpy())
    assert rounded[1000:1002].tolist() == [1, 1.015625]


@pytest.mark.parametrize(
    "value", [np.array(["a", 1], object), np.array([1j]), {}, np.array([None]), np.zeros(1, "M8[s]")], ids=repr
)
def test_what_no_tensor_holds_is_refused(s, value):
    with pytest.raises(TypeError):
        s.variable(value)
    with pytest.raises(TypeError):
        s.eval("x", {"x": value})


def test_masked_elements_are_refused(s):
    with pytest.raises(ValueError, match="masked"):
        s.variable(np.ma.masked_equal([1, 2], 2))


@pytest.mark.parametrize("form", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_scipy_formats(s, form, kind):
    value = getattr(scipy.sparse, f"{form}_{kind}")(MATRIX)
    got = (s.variable(value) * 2).eval()
    assert isinstance(got, scipy.sparse.csr_array)
    assert_same(got.toarray(), MATRIX * 2)
    assert_same(ops.matmul(value, s.variable(MATRIX.T)).numpy(), MATRIX @ MATRIX.T)


def test_repeated_scipy_entries_are_summed_in_a_copy(s):
    value = scipy.sparse.coo_array(([1, 2], ([0, 0], [1, 1])), (1, 2))
    assert (s.variable(value).numpy().tolist(), value.nnz) == ([[0, 3]], 2)


@pytest.mark.parametrize("dense", [MATRIX[0], MATRIX[None], MATRIX.astype("float16"), np.zeros(3)], ids=repr)
def test_what_scipy_cannot_hold_is_a_sparse_array(s, dense):
    value = tensord.SparseArray(np.argwhere(dense)[::-1], dense[dense != 0][::-1], dense.shape)
    got = s.variable(value).eval()
    assert isinstance(got, tensord.SparseArray)
    assert_same(got.indices, np.argwhere(dense))
    assert_same(got.toarray(), dense)


def test_without_scipy_a_matrix_is_a_sparse_array(s, monkeypatch):
    variable = s.variable(scipy.sparse.csr_array(MATRIX))
    monkeypatch.setitem(sys.modules, "scipy.sparse", None)
    assert isinstance(variable.eval(), tensord.SparseArray)
    assert_same(variable.numpy(), MATRIX)


def test_a_sparse_array_checks_its_parts():
    for indices in [[0, 0]], [[0.5]], [[0], [1]]:
        with pytest.raises(ValueError, match="indices of shape"):
            tensord.SparseArray(indices, [1], (2,))
