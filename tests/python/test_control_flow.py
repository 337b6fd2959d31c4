"""What the conformance cases cannot show of control flow: what runs, what is cached and stored, and the errors."""

import collections

import numpy as np
import pytest
from support import metric, serve, serve_folder

import tensord
from tensord import InvalidArgumentError, ops, v1

X = np.array([1, 2, 4], "float32")
MISSES = "tensord_plan_cache_misses_total"


def scalar(value):
    return np.array(value, "int32")


@pytest.mark.parametrize(
    "text",
    [
        "cond(i < 3, lambda: take(x, i), lambda: x[0])",
        "case(i, [lambda: cast(6 // (i - 7), 'float32'), lambda: x[0]])",
        "fori_loop(i, 3, lambda j, c: c + take(x, i), x[0])",
        "while_loop(lambda c: c > 5, lambda c: c + take(x, i), x[0])",
        "fori_loop(0, 2, lambda j, c: cond(j > 5, lambda: take(x, i), lambda: c), x[0])",
        "cond(i < 3, lambda: sum(ones((3 - i,))), lambda: x[0])",
        "cond(i < 3, lambda: while_loop(lambda c: True, lambda c: c, x[0]), lambda: x[0])",
        "gradients(cond(i < 3, lambda: take(x, i) ** 2, lambda: x[0]), [x])[0][0]",
    ],
)
def test_what_is_not_taken_does_not_run(s, text):
    assert s.eval(text, {"x": X, "i": scalar(7)}) == 1


def test_the_branch_that_is_taken_raises_its_error(s):
    for text in "take(x, i)", "sum(ones((3 - i,)))":
        with pytest.raises(InvalidArgumentError, match=r"out of range|negative"):
            s.eval(f"cond(i > 3, lambda: {text}, lambda: x[0])", {"x": X, "i": scalar(7)})


def test_sizes_may_be_unknown(s):
    x = s.placeholder([None, 2], name="x")
    s.placeholder([None, 2], name="y")
    s.placeholder([], "bool", name="p")
    third = s.define("cond(shape(x)[0] > 2, lambda: x[2], lambda: zeros((2,)))")
    either = s.define("cond(p, lambda: x, lambda: y)")
    rows = s.define("scan(lambda c, row: (c + row, c), zeros((2,)), x)[1]")
    total = s.define("fori_loop(0, shape(x)[0], lambda i, c: c + x[i], zeros((2,)))")
    slope = s.define("map(lambda row: gradients(sum(x * x) * row, [row])[0], x)")
    assert (third.shape, either.shape, rows.shape, slope.shape) == ((2,), (None, 2), (None, 2), (None, 2))
    for count in 0, 1, 4:
        value = np.arange(2 * count, dtype="float32").reshape(count, 2)
        assert third.numpy({x: value}).tolist() == ([4, 5] if count > 2 else [0, 0])
        assert rows.numpy({x: value}).tolist() == (value.cumsum(0) - value).tolist()
        assert total.numpy({x: value}).tolist() == value.sum(0).tolist()
        assert slope.numpy({x: value}).tolist() == np.full_like(value, (value**2).sum()).tolist()
        for p in True, False:
            assert either.numpy({x: value, "y": np.ones((3, 2), "float32"), "p": p}).shape == (count if p else 3, 2)


def test_a_size_may_depend_on_a_capture_but_not_on_a_state(s):
    feeds = {"n": scalar(3)}
    assert s.eval("fori_loop(0, 2, lambda i, c: c + sum(arange(n)), 0)", feeds) == 6
    with pytest.raises(InvalidArgumentError, match="depends on the variables of a loop"):
        s.eval("fori_loop(0, n, lambda i, c: c + sum(arange(i)), 0)", feeds)


@pytest.mark.parametrize(
    "text",
    [
        "scan(lambda c, x: (c, random.uniform((2,)) - random.uniform((2,))), 0, length=8)[1]",
        "map(lambda x: cond(x >= 0, lambda: random.normal((2,)), lambda: zeros((2,))), arange(n))",
        "map(lambda x: map(lambda y: random.normal((), dtype='float64'), arange(4)), arange(4))",
        "fori_loop(0, n, lambda i, c: concatenate([c[2:], random.normal((2,))]), zeros((16,)))",
        "while_loop(lambda c: c[0] == 0, lambda c: concatenate([c[2:], random.normal((2,))]), zeros((16,)))",
    ],
)
def test_each_step_and_each_call_draws_anew(s, text):
    feeds = {"n": scalar(8)} if "(n)" in text or " n," in text else {}
    assert len(set(np.concatenate([s.eval(text, feeds).ravel() for _ in range(2)]))) >= 31


@pytest.mark.parametrize("count", ["5", "n"])
def test_a_gradient_sees_the_draws_of_its_loop(s, count):
    x = s.variable(X, name="x")
    s.variable(5, name="n")
    y = s.define(f"fori_loop(0, {count}, lambda i, c: c * (1 + random.uniform((3,))), x)")
    value, slope = s.eval([y, ops.gradients(y, [x])[0]])
    np.testing.assert_allclose(slope * X, value, rtol=1e-5)


def test_a_loop_leaves_its_variable_and_its_feed_as_they_were(s):
    v = s.variable(X, name="v")
    text = "[fori_loop(0, n, lambda i, c: slice_update(c, [i], [9.0]), {0}), {0}]"
    for name, feeds in ("v", {}), ("x", {"x": X}):
        changed, original = s.eval([text.format(name)], feeds | {"n": scalar(2)})
        assert (changed.tolist(), original.tolist()) == ([9, 9, 4], [1, 2, 4])
    assert v.numpy().tolist() == [1, 2, 4]


@pytest.mark.parametrize(
    "loop",
    [
        "fori_loop(0, {n}, lambda i, c: slice_update(c, [i], [1.0]), {x})",
        "while_loop(lambda i, c: i < {n}, lambda i, c: (i + 1, slice_update(c, [i], [1.0])), (0, {x}))[1]",
        "fori_loop(0, {n}, lambda i, c: cond(i >= 0, lambda: slice_update(c, [i], [1.0]), lambda: c), {x})",
    ],
)
def test_a_state_is_not_copied_at_each_step(loop):
    # There is room for the state of 32 MiB, but not for a second one.
    with serve("--memory-limit=56MiB") as server, tensord.connect(server.grpc) as s:
        assert s.eval(f"sum({loop.format(n='n', x='zeros((2**23,))')})", {"n": scalar(5)}) == 5


def test_a_predicate_or_a_count_keeps_the_plan_and_another_body_does_not(server, s):
    text = "gradients(fori_loop(0, n, lambda i, c: cond(i < n - 1, lambda: c * x, lambda: c * {}), x), [x])[0]"
    s.eval(text.format(2), {"n": scalar(1), "x": X})
    before = metric(server, MISSES)
    for n in 2, 3, 8, 13:
        np.testing.assert_allclose(s.eval(text.format(2), {"n": scalar(n), "x": X}), 2 * n * X ** (n - 1))
    assert metric(server, MISSES) == before
    assert s.eval(text.format(3), {"n": scalar(1), "x": X}).tolist() == [3, 3, 3]
    assert metric(server, MISSES) == before + 1


def test_bodies_that_differ_only_in_their_wiring_share_no_plan(s):
    results = [
        s.eval(f"case(n, [lambda a, b: {body}], 5, 3)", {"n": scalar(0)}) for body in ("a - b", "b - a", "a", "b")
    ]
    assert results == [2, -2, 5, 3]


def test_a_large_state_has_a_gradient_for_a_count_that_is_a_tensor(s):
    text = "gradients(fori_loop(0, n, lambda i, c: c * x, ones((2**16, 3))), [x])[0] / 2**16"
    assert s.eval(text, {"n": scalar(3), "x": X}).tolist() == (3 * X**2).tolist()


@pytest.mark.parametrize(
    "text", ["while_loop(lambda x: True, lambda x: x, 1)", "fori_loop(0, 2**62, lambda i, x: x, 1)"]
)
def test_an_endless_loop_stops_at_its_deadline(text):
    with serve("--threads=1") as server, tensord.connect(server.grpc) as s:
        with pytest.raises(tensord.DeadlineExceededError), tensord.call_options(timeout=0.2):
            s.eval(text)
        assert s.eval("array(1) + 1") == 2


def test_only_a_while_loop_that_matters_stops_a_gradient(s):
    doubled = "while_loop(lambda y: y[0] < 9, lambda y: y * 2, {})"
    with pytest.raises(InvalidArgumentError, match="while_loop has no gradient"):
        s.eval(f"gradients({doubled.format('x')}, [x])", {"x": X})
    for text in (
        f"fori_loop(0, 1, lambda i, c: (c[0] * 3, {doubled.format('c[0]')}), (x, x))[0]",
        f"custom_gradient(lambda z: ({doubled.format('z')}, lambda up: up * 3))(x)",
    ):
        assert s.eval(f"gradients({text}, [x])[0]", {"x": X}).tolist() == [3, 3, 3]


def test_what_is_the_same_at_each_step_is_computed_once(s):
    text = "map(lambda item: custom_gradient(lambda y: (exp(y * 2), lambda up: up))(x) * item * 3, x)"
    np.testing.assert_allclose(s.eval(text, {"x": X}), 3 * np.outer(X, np.exp(2 * X)), rtol=1e-5)
    (loop,) = (step.work for step in s.explain(text, {"x": X}).steps if step.work.startswith("scan"))
    assert "multiply" in loop
    assert "exp" not in loop


def test_a_custom_gradient_is_a_decorator_and_leaves_captures_their_own(s):
    x, scale = s.variable(X), s.variable(2.0)

    @ops.custom_gradient
    def scaled(z, count):
        square = z * z

        def grad(*args, upstream=None):
            return (args[0] if upstream is None else upstream) * square, None

        return z * scale, grad

    dx, dscale = ops.gradients(scaled(x, 1), [x, scale])
    assert (dx.numpy().tolist(), float(dscale)) == ([1, 4, 16], 7)
    assert ops.gradients(dx, [x])[0].numpy().tolist() == [2, 4, 8]


def test_callables_carry_nests_and_may_ask_for_types(s):
    Pair = collections.namedtuple("Pair", "total count")
    x = s.variable(np.ones((4, 2), "float32"))

    def step(carry, row):
        assert (row["x"].shape, carry.count.dtype) == ((2,), "int32")
        with pytest.raises(InvalidArgumentError, match="no values while it is traced"):
            row["x"].numpy()
        left, right = ops.split(row["x"], 2)
        return Pair(carry.total + left, carry.count + 1), {"right": right, "nothing": None}

    carry, ys = ops.scan(step, Pair(ops.zeros((1,)), s.constant(0)), {"x": x})
    assert (float(carry.total), int(carry.count), ys["right"].shape, ys["nothing"]) == (4, 4, (4, 1), None)
    with pytest.raises(InvalidArgumentError, match="same structure"):
        ops.fori_loop(0, 1, lambda i, c: (c, c), x)


def test_a_tensor_cannot_leave_its_function(s):
    x, leaked = s.variable(X), []
    y = ops.map(lambda item: leaked.append(item * 2) or leaked[0], x)
    for tensor in leaked[0], y + leaked[0]:
        with pytest.raises(InvalidArgumentError, match="no value outside it"):
            tensor.numpy()


def test_a_layer_is_built_and_differentiated_within_a_body(s):
    dense = s.layer("Dense", units=3, use_bias=False, name="dense")
    y = ops.fori_loop(0, 2, lambda i, h: dense(h), s.variable(X[None], name="x"))
    (kernel,) = dense.get_weights()
    np.testing.assert_allclose(y.numpy(), X[None] @ kernel @ kernel, rtol=1e-4, atol=1e-5)
    slopes = s.eval([ops.gradients(y, dense.weights)[0], "gradients(dense(dense(x)), [dense['kernel']])[0]"])
    np.testing.assert_allclose(*slopes, rtol=1e-4, atol=1e-5)


def test_a_stateful_layer_within_a_body_is_refused(s):
    s.layer("SimpleRNN", units=2, stateful=True, name="cell")
    with pytest.raises(InvalidArgumentError, match="stateful 'cell' cannot be called within map"):
        s.eval("map(lambda x: cell(x), ones((2, 1, 3, 2)))")


def test_graphs_and_functions_come_back_after_a_restart(tmp_path):
    text = (
        "scan(lambda c, row: (fori_loop(0, n, lambda i, h: cond(i > 0, lambda: dense(h), lambda: h + row), c), "
        "custom_gradient(lambda z: (z * w, lambda up: up * z))(row)), ones((1, 3)), x)"
    )
    value = np.arange(6, dtype="float32").reshape(2, 3)
    outputs = ["y", "gradients(y, [x, w])", "f(x[:1])", "map(lambda rows: f(rows)[0], stack([x, x]))"]
    results = []
    for is_first in True, False:
        with serve_folder(tmp_path) as server, tensord.connect(server.grpc) as s:
            if is_first:
                s.variable(X, name="w")
                s.variable(3, name="n")
                s.layer("Dense", units=3, name="dense")
                x = s.placeholder([None, 3], name="x")
                s.function([x], list(s.define(text, name="y")), name="f")
                s.release("n")
            results.append([each.tolist() for each in s.eval(outputs, {"x": value})])
    assert results[0] == results[1]
    assert results[0][1] == (value * X).tolist()
    assert results[0][-1] == [results[0][0]] * 2


def test_a_gradient_in_a_body_of_a_function_does_not_reach_through_its_arguments(s):
    w = s.variable(3.0, name="w")
    x = s.placeholder([], name="x")
    f = s.function([x], "cond(x > 0, lambda: gradients(x * w, [w])[0], lambda: x)")
    assert float(f(w * w)) == f(9.0) == 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cond(x, lambda: 1, lambda: 2)", "pred must be a single"),
        ("cond(True, x, lambda: x)", "true_fn must be a function"),
        ("cond(True, lambda: x, lambda: x[:2])", "same structure, dtypes and shapes"),
        ("case(0, [lambda: 0.5, lambda: 1, lambda: size(x)])", "same structure, dtypes and shapes"),
        ("cond(True, lambda: 'a', lambda: x)", "must be made of tensors"),
        ("case(0, [], x)", "at least one function"),
        ("fori_loop(0, 1.5, lambda i, c: c, x)", "upper must be an integer"),
        ("fori_loop(0, 1, lambda c: c, x)", "has 1 parameters, but is called with 2"),
        ("fori_loop(0, 1, lambda i, c: c > 0, x)", "the result of body_fun has a tensor of bool"),
        ("while_loop(lambda c: c > 0, lambda c: c, x)", "must be a single truth value"),
        ("scan(lambda c, y: c, 0, x)", r"must be a pair \(carry, y\)"),
        ("scan(lambda c, y: (c, y), 0, x, length=2)", "lengths 2 and 3"),
        ("scan(lambda c, y: (c, c), x)", "has no length"),
        ("map(lambda y: y, x[0])", "has a scalar"),
        ("map(lambda y, y: y, x)", "listed twice"),
        ("custom_gradient(lambda y: (y, lambda up: (up, up)))(x)", "2 gradients for 1"),
        ("add(x, lambda: x)", "x2 cannot be a function"),
        ("cond(True, lambda: x, lambda: " * 17 + "x" + ")" * 17, "nests more than 16 deep"),
    ],
)
def test_mistakes_are_named(s, text, message):
    with pytest.raises(InvalidArgumentError, match=message):
        s.eval(text, {"x": X})


def test_subgraphs_of_nodes_are_checked(s):
    def evaluate(*nodes):
        return s._remote.call(v1.EvalRequest(session=s.name, nodes=nodes), v1.EvalResponse)

    def mapping(function, **fields):
        return v1.Node(op="map", args=[function, v1.Argument(expression="ones((2,))")], **fields)

    def subgraph(result):
        return v1.Argument(subgraph=v1.Subgraph(id=1, parameter_count=1, result=result))

    def parameter(owner, position):
        return v1.Argument(parameter=v1.SubgraphParameter(subgraph=owner, position=position))

    assert evaluate(mapping(v1.Argument(expression="lambda x: x + 1"))).values[0].shape == [2]
    first = subgraph(v1.Argument(node=0))
    for nodes, message in (
        ([mapping(first)], "only refer to earlier ones"),
        ([mapping(first, subgraph=1), mapping(first)], "nests more than 16 deep"),
        ([mapping(first, subgraph=1, name="a")], "cannot have a name"),
        ([mapping(subgraph(parameter(1, 1)))], "none at position 1"),
        ([mapping(subgraph(parameter(2, 0)))], "no value outside it"),
    ):
        with pytest.raises(InvalidArgumentError, match=message):
            evaluate(*nodes)


def test_a_custom_gradient_of_what_no_step_changes_gets_each_upstream_alone(s):
    clipped = "custom_gradient(lambda a: (a, lambda up: clip(up, -1, 1)))(x)"
    slope = s.eval(f"gradients(fori_loop(0, 3, lambda i, c: c + {clipped}, zeros(3)), [x])[0]", {"x": X})
    assert slope.tolist() == [3, 3, 3]


def test_a_slice_in_a_branch_that_is_not_taken_raises_nothing(s):
    text = "cond(d != 0, lambda: x[2 // d : 2 // d + 2], lambda: x[:2])"
    assert [s.eval(text, {"x": X, "d": scalar(d)}).tolist() for d in (0, 2, 0)] == [[1, 2], [2, 4], [1, 2]]


def test_calls_whose_ranks_follow_from_declared_sizes_share_no_plan(s):
    for declared in (None, None), (1, None):
        rows = s.placeholder(declared)
        assert ops.cov(rows).numpy({rows: X[None]}).ndim == ops.cov(rows).ndim


def test_stop_gradient_shields_a_loop_that_has_no_gradient(s):
    x = s.variable([0.5, 0.2])
    halved = ops.while_loop(lambda h: ops.sum(h) > 0.1, lambda h: h / 2, ops.stop_gradient(x))
    np.testing.assert_allclose(ops.gradients(x * halved, [x])[0].numpy(), [0.0625, 0.025])
