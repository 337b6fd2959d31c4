import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from recorded import DATA, assert_same

import tensord
from tensord import ops

A = np.array([[1, -2], [3, 4]], "float32")
B = np.array([[2, 2], [1, 4]], "float32")
ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "lt", "le", "gt", "ge", "eq", "ne"]


@pytest.mark.parametrize("name", ARITHMETIC)
def test_operator_takes_an_array_or_a_list_on_either_side(s, name):
    apply = getattr(operator, name)
    a, b = s.variable(A), s.variable(B)
    for result in apply(a, b), apply(a, B), apply(A, b), apply(A.tolist(), b), apply(a, B.tolist()):
        assert isinstance(result, tensord.Tensor)
        assert_same(result.numpy(), apply(A, B), rtol=1e-6)


@pytest.mark.parametrize("apply", [operator.and_, operator.or_, operator.xor])
def test_logical_operator_is_reflected(s, apply):
    assert_same(apply(A > 0, s.variable(B > 1)).numpy(), apply(A > 0, B > 1))


def test_unary_operators_and_methods(s):
    a = s.variable(A)
    got = s.eval([-a, +a, abs(a), ~(a > 1), round(a / 3, 1), a.reshape((4, 1)).squeeze()])
    for value, wanted in zip(got, [-A, A, abs(A), ~(A > 1), np.round(A / 3, 1), A.ravel()], strict=True):
        assert_same(value, wanted, rtol=1e-6)


def test_numpy_scalars_are_plain_numbers_and_its_types_are_dtypes(s):
    a = s.variable(A)
    assert (np.float64(2) * a / np.sqrt(4)).dtype == "float32"
    assert ops.sum(a, axis=np.int64(0)).shape == (2,)
    assert [ops.cast(a, dtype).dtype for dtype in (np.int8, np.dtype(">f8"), int)] == ["int8", "float64", "int32"]


def test_subscripts_are_numpys(s):
    x = np.arange(24).reshape(2, 3, 4)
    for key in np.s_[1, ::-1], np.s_[..., None, -1], [1, 0], (1, 0), (), x > 20, np.s_[:, np.array([2, 0])], range(1):
        assert_same(s.constant(x)[key].numpy(), x[key])


def test_converts_to_python_and_numpy(s):
    a = s.variable(A)
    assert (float(a[0, 1]), int(a[1, 0]), len(a)) == (-2.0, 3, 2)
    assert_same(np.asarray(a, "float64"), A.astype(float))
    assert [row.numpy().tolist() for row in a] == A.tolist()
    with pytest.raises(TypeError, match="no truth value"):
        bool(a > 0)
    with pytest.raises(TypeError, match="no known length"):
        iter(s.placeholder((None,)))


def test_foreign_operands_are_left_to_python(s):
    a = s.variable(A)
    assert (a == None) is False  # noqa: E711
    with pytest.raises(TypeError, match="unsupported operand"):
        a + {}
    with pytest.raises(TypeError, match="not a set"):
        ops.sum(a, {0})
    with pytest.raises(ValueError, match="64 bits"):
        a + 2**64


def test_describes_itself(s):
    x = s.placeholder((None, 3), "int8", sparse=True, name="x")
    assert (x.name, x.shape, x.dtype, x.ndim, x.sparse) == ("x", (None, 3), "int8", 2, True)
    assert repr(x) == "<tensord.Tensor x shape=(None, 3) dtype=int8 sparse>"
    assert ((x + 1).name, repr(x + 1)) == (None, "<tensord.Tensor ops.add(...)>")


def test_a_mistake_is_reported_when_the_graph_is_sent(s):
    wrong = s.variable(A) @ np.ones(3)
    with pytest.raises(tensord.InvalidArgumentError, match="matmul"):
        wrong.numpy()
    with pytest.raises(tensord.FailedPreconditionError, match="unfed"):
        float(s.placeholder((), name="unfed"))


def test_an_op_keeps_its_own_copy_of_arguments(s):
    array, axes = A.copy(), [0]
    total = ops.sum(s.variable(A) + array, axes)
    array[:], axes[0] = 0, 1
    assert_same(total.numpy(), 2 * A.sum(0))


def test_lists_of_results(s):
    parts = ops.split(s.variable(A), 2)
    assert (len(parts), len(parts[1:]), parts[-1].numpy().tolist()) == (2, 1, [[3, 4]])
    assert [part.tolist() for part in parts.eval()] == [[[1, -2]], [[3, 4]]]
    assert isinstance(s.eval(ops.split(s.variable(A), 1)), list)
    with pytest.raises(tensord.InvalidArgumentError, match="list of 2"):
        s.expression("split(ones(2), 2)").numpy()


def test_a_deep_graph_is_built_sent_and_dropped_without_recursion(s):
    x = s.variable(0)
    for _ in range(100_000):
        x = x + 1
    assert int(x) == 100_000
    del x


def test_a_shared_part_is_computed_once(s):
    x = s.variable(1.0)
    for _ in range(100):
        x = (x + x) / 2
    noise = s.expression("random.normal(())")
    assert s.eval([x, noise - noise]) == [1, 0]


def test_assignment(s):
    v = s.variable([1, 2], "float64", trainable=False)
    assert not v.trainable
    assert v.assign([0.1, 0.2]).numpy().tolist() == [0.1, 0.2]
    assert v.assign(v * 0).assign_add(np.ones(2, "int8")).assign_sub(0.1).numpy().tolist() == [0.9, 0.9]
    assert v.assign("ones(2)").assign_add("ones(2)").numpy().tolist() == [2, 2]
    with pytest.raises(tensord.InvalidArgumentError):
        v.assign([1, 2, 3])


def test_threads_lose_no_update(s):
    count = s.variable(0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count.assign_add, [1] * 100))
    assert int(count) == 100


def test_classifies_digits(s):
    w1, b1, w2, b2 = (s.variable(np.load(DATA / f"digits/{name}.npy")) for name in ("w1", "b1", "w2", "b2"))
    images = s.placeholder((None, 64), "uint8")
    scores = ops.softmax(ops.relu(ops.cast(images, "float32") / 16 @ w1 + b1) @ w2 + b2)
    got = scores.numpy({images: np.load(DATA / "digits/images.npy")})
    assert_same(got, np.load(DATA / "digits/probabilities.npy"), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
@pytest.mark.parametrize(
    "matrix",
    [
        [[0]],
        [[1, 2], [2, 4]],
        [[0, 0], [0, 0]],
        [[1, 2, 3], [0, 0, 0], [4, 5, 7]],
        [[1, 0, 3], [2, 0, 1], [4, 0, 7]],
        [[1, 2, 3], [2, 4, 6], [4, 8, 12]],
        [[1, 1, 0, 2], [1, 1, 0, 2], [0, 3, 1, 1], [5, 1, 2, 0]],
    ],
)
def test_the_gradient_of_a_singular_determinant_is_its_cofactors(s, matrix, scale):
    size = len(matrix)
    stack = np.array([matrix, matrix + np.eye(size)], "float64")
    cofactors = np.zeros_like(stack)
    for k, i, j in np.ndindex(stack.shape):
        cofactors[k, i, j] = (-1) ** (i + j) * np.linalg.det(np.delete(np.delete(stack[k], i, 0), j, 1))
    gradient = s.eval("gradients(det(a), [a])[0]", {"a": stack * scale})
    np.testing.assert_allclose(gradient / scale ** (size - 1), cofactors, atol=1e-10)
