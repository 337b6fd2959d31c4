"""Factorisations and transforms too large or too awkward for recorded cases, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal
from support import serve

import tensord

random = np.random.default_rng(0)
normal = random.standard_normal

MATRICES = {
    "square": normal((130, 130)),
    "tall": normal((300, 70)),
    "wide": normal((70, 300)),
    "column": normal((5, 1)),
    "stack": normal((200, 3, 4)),
    "ones": np.ones((100, 100)),
    "zeros": np.zeros((4, 3)),
    "low_rank": normal((90, 5)) @ normal((5, 80)),
    "hilbert": scipy.linalg.hilbert(60),
    "shift": np.eye(40, k=1),
    "shift_down": np.eye(40, k=-1),
    "hadamard": scipy.linalg.hadamard(64).astype(float),
    "graded": normal((40, 40)) * np.logspace(-200, 0, 40),
    "sparse_patterns": (random.random((2000, 6, 6)) < 0.25).astype(float),
    "huge": normal((9, 7)) * 1e300,
    "tiny": normal((9, 7)) * 1e-300,
}
each_matrix = pytest.mark.parametrize("a", MATRICES.values(), ids=MATRICES)


def evaluate(s, expression, **inputs):
    return s.eval(expression, inputs)


def transposed(a):
    return a.swapaxes(-1, -2)


def assert_near(got, wanted):
    assert got.shape == wanted.shape
    assert_allclose(got, wanted, rtol=0, atol=1e-12 * np.abs(wanted).max(), equal_nan=False)


def assert_orthonormal(columns):
    products = transposed(columns) @ columns
    assert_near(products, np.broadcast_to(np.eye(columns.shape[-1]), products.shape))


@each_matrix
@pytest.mark.parametrize("full", [False, True])
def test_svd_gives_the_matrix_back(s, a, full):
    u, values, vt = evaluate(s, f"svd(a, {full})", a=a)
    count = min(a.shape[-2:])
    assert_near(values, np.linalg.svd(a, compute_uv=False))
    assert_near(evaluate(s, "svd(a, compute_uv=False)", a=a), values)
    assert_near(u[..., :count] * values[..., None, :] @ vt[..., :count, :], a)
    assert_orthonormal(u)
    assert_orthonormal(transposed(vt))


@each_matrix
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr_gives_the_matrix_back(s, a, mode):
    q, r = evaluate(s, f"qr(a, '{mode}')", a=a)
    assert_near(q @ r, a)
    assert_orthonormal(q)
    assert_array_equal(r, np.triu(r))


@each_matrix
def test_eigh_diagonalizes(s, a):
    a = a[..., : min(a.shape[-2:]), : min(a.shape[-2:])]
    a = a + transposed(a)
    values, vectors = evaluate(s, "eigh(a)", a=a)
    assert_near(values, np.linalg.eigvalsh(a))
    assert_near(vectors * values[..., None, :] @ transposed(vectors), a)


@pytest.mark.parametrize("scale", [1, 1e300, 1e-300])
def test_eig_finds_real_eigenpairs_of_matrices_that_are_not_symmetric(s, scale):
    basis = np.eye(6) + normal((3, 6, 6)) / 6
    wanted = np.array([-2, 0, 1, 1, 3, 7.0])
    a = basis * wanted @ np.linalg.inv(basis) * scale
    values, vectors = evaluate(s, "eig(a)", a=a)
    assert_near(np.sort(values), np.tile(wanted * scale, (3, 1)))
    assert_near(a @ vectors, vectors * values[..., None, :])
    assert_near(np.linalg.norm(vectors, axis=-2), np.ones((3, 6)))


@pytest.mark.parametrize(("a", "reason"), [("[[0, 1], [-1, 0]]", "complex eigenvalues"), ("eye(513)", "limit of 512")])
def test_eig_refuses(s, a, reason):
    with pytest.raises(tensord.InvalidArgumentError, match=reason):
        s.eval(f"eig({a})")


def test_a_homography_takes_the_end_points_to_the_start_points(s):
    start = np.array([[0, 0], [9, 0], [9, 7], [0, 7.0]])
    end = start + normal((4, 2))
    matrix = np.append(evaluate(s, "image.compute_homography_matrix(a, b)", a=start, b=end), 1).reshape(3, 3)
    moved = np.column_stack([end, np.ones(4)]) @ matrix.T
    assert_near(moved[:, :2] / moved[:, 2:], start)


@pytest.mark.parametrize("name", ["square", "tall", "wide", "column"])
def test_factors_of_several_blocks_are_lapacks(s, name):
    a = MATRICES[name]
    wanted = [*scipy.linalg.lu_factor(a), *np.linalg.qr(a), np.linalg.pinv(a)]
    got = [*evaluate(s, "lu_factor(a)", a=a), *evaluate(s, "qr(a)", a=a), evaluate(s, "pinv(a)", a=a)]
    for mine, theirs in zip(got, wanted, strict=True):
        assert_near(mine, theirs)


@pytest.mark.parametrize("factor", ["svd(a)[0]", "qr(a, 'complete')[0]"])
def test_the_added_columns_have_the_gradient_of_their_span(s, factor):
    weights = normal((5, 5))
    added = f"{factor}[:, 2:]"
    got, wanted = (
        evaluate(s, f"gradients(sum(w * ({projector})), [a])[0]", a=MATRICES["tall"][:5, :2], w=weights)
        for projector in (f"{added} @ transpose({added})", "-a @ pinv(a)")
    )
    assert_near(got, wanted)


@pytest.mark.parametrize("shape", [(3, 1001), (3, 97), (2, 2 * 3 * 5 * 7 * 11 * 13 * 4), (2**17,), (65537,), (2, 34)])
def test_transforms_of_any_length_are_numpys(s, shape):
    a, b = normal(shape), normal(shape)
    real, imaginary = evaluate(s, "fft((a, b))", a=a, b=b)
    assert_near(real + 1j * imaginary, np.fft.fft(a + 1j * b))
    real, imaginary = evaluate(s, "rfft(a)", a=a)
    assert_near(real + 1j * imaginary, np.fft.rfft(a))
    assert_near(evaluate(s, f"irfft((a, b), {shape[-1]})", a=real, b=imaginary), a)


def test_an_eigenproblem_that_could_not_be_cancelled_is_refused(s):
    with pytest.raises(tensord.InvalidArgumentError, match="limit of 2048"):
        s.eval("eigh(eye(2049))")


def test_working_memory_counts():
    # The matrix takes 32 MiB and fits. The copies that a factorisation works on do not.
    with serve("--memory-limit=128MiB") as server, tensord.connect(server.grpc) as s:
        assert s.eval("slogdet(eye(2048, dtype='float64'))[0]") == 1
        with pytest.raises(tensord.ResourceExhaustedError):
            s.eval("svd(eye(2048, dtype='float64'), compute_uv=False)")


def test_a_projective_transform_divides_by_its_depth(s):
    ramp = np.arange(5, dtype="float32").reshape(1, 5, 1)
    got = evaluate(s, "image.affine_transform(a, [1, 0, 0, 0, 1, 0, 0.25, 0])", a=ramp)
    assert_allclose(got, ramp / (1 + ramp / 4), atol=1e-6)


def test_elastic_shifts_are_smooth_noise_of_keras_size(s):
    places = np.stack(np.mgrid[:160, :160], -1).astype("float32")
    call = "image.elastic_transform(a, 3.0, 2.0, seed={})"
    moved = evaluate(s, call.format(1), a=places)
    shifts = (moved - places)[10:-10, 10:-10]
    assert_allclose(shifts.std((0, 1)), 3 / np.sqrt(4 * np.pi), rtol=0.15)
    assert np.diff(shifts, axis=0).std() < shifts.std() / 2
    assert_array_equal(evaluate(s, call.format(1), a=places), moved)
    assert np.any(evaluate(s, call.format(None), a=places) != evaluate(s, call.format(None), a=places))
