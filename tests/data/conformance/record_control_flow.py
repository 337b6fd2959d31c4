"""Writes control_flow.jsonl. It needs Keras 3.16 with KERAS_BACKEND=jax."""

import json
from pathlib import Path
from types import CodeType
from typing import Any

import jax
import keras
import numpy as np

INPUTS = {
    "a": np.array([[1, -2, 3], [0.5, -1, 2], [0.25, 1.5, 0.75], [0.6, -3, 0.9]], "float32"),
    "w": np.array([[0.5, -0.25, 0.1], [0.3, 0.2, -0.4], [-0.6, 0.1, 0.7]], "float32"),
    "v": np.array([0.5, -1.5, 2], "float32"),
    "empty": np.zeros((0, 3), "float32"),
    "ids": np.array([3, 1, 4, 1, 5, 9, 2], "int32"),
    "n": np.array(3, "int32"),
    "yes": np.array(True),
}

# Each is also differentiated for its float inputs.
SMOOTH = [
    "cond(yes, lambda: a @ w, lambda: a * a)",
    "cond(sum(v) > 5, lambda: a @ w, lambda: a * v)",
    "cond(n, lambda: cond(~yes, lambda: v, lambda: exp(v)), lambda: w[0])",
    "cond(yes, lambda: sum(v * v), lambda: 0.0)",
    "case(n - 2, [lambda x, y: x + y, lambda x, y: x * y, lambda x, y: x - y], a, v)",
    "case(n + 4, [lambda x: x, lambda x: tanh(x @ w)], a)",
    "case(-n, [lambda: sin(v), lambda: cos(v)])",
    "fori_loop(0, 10, lambda i, x: x @ w, a)",
    "fori_loop(1, n + 3, lambda i, x: tanh(x @ w + cast(i, 'float32') * v), a)",
    "fori_loop(n, 2, lambda i, x: x * v, a)",
    "fori_loop(0, 4, lambda i, total: total + sum(take(a, i, axis=0) * v), 0.0)",
    "fori_loop(0, n, lambda i, c: (c[1], c[0] * c[1] + v), (v, w[0]))[1]",
    "fori_loop(0, 3, lambda i, x: fori_loop(0, 2, lambda j, y: sin(y) * v + x, x), a)",
    "fori_loop(0, 5, lambda i, x: cond(i % 2 == 0, lambda: x @ w, lambda: x * v), a)",
    "scan(lambda h, x: (tanh(h @ w + x), h * x), v, a)[0]",
    "scan(lambda h, x: (tanh(h @ w + x), h * x), v, a, reverse=True)[1]",
    "scan(lambda h, x: (h * v, sum(h)), v, length=4)[1]",
    "scan(lambda c, x: (c + x[0] * x[1], (c, x[1])), v, (a, a * a), unroll=2)[1][0]",
    "scan(lambda h, x: (h + x, h), v, empty)[0]",
    "map(lambda x: softmax(x @ w) * v, a)",
    "map(lambda row: map(lambda x: x * sum(row), row), a)",
    "map(lambda p: p[0] * p[1], (w, v))",
    "vectorized_map(lambda x: outer(x, v), a)",
    "associative_scan(lambda x, y: x * y, a)",
    "associative_scan(lambda x, y: x + y, a, reverse=True, axis=1)",
    "associative_scan(lambda p, q: (p[0] * q[0], p[1] * q[0] + q[1]), (a, a * v))[1]",
    "custom_gradient(lambda x: (round(x), lambda upstream: upstream * 3))(a) * a",
    "custom_gradient(lambda x, y: (x * y, lambda up: (up * y * 2, sum(up * x, axis=0))))(a, v)",
    "fori_loop(0, 2, lambda i, x: custom_gradient(lambda y: (sin(y), lambda up: up * y))(x), v)",
]
OTHERS = [
    "cond(yes, lambda: (n, v), lambda: (n + 1, -v))",
    "cond(False, lambda: 1, lambda: 2)",
    "while_loop(lambda i, x: i < n, lambda i, x: (i + 1, x @ w), (0, a))",
    "while_loop(lambda x: sum(abs(x)) < 100, lambda x: x * 2, v)",
    "while_loop(lambda x: sum(x) > 100, lambda x: x * 2, v)",
    "while_loop(lambda x: x < 100, lambda x: x + 1, n, maximum_iterations=5)",
    "while_loop(lambda x: x < 100, lambda x: x + 1, n, maximum_iterations=0)",
    "while_loop(lambda k, steps: k != 1, lambda k, steps: "
    "(cond(k % 2 == 0, lambda: k // 2, lambda: 3 * k + 1), steps + 1), [n * 9, 0])",
    "fori_loop(0, n + 2, lambda i, total: fori_loop(0, i, lambda j, t: t + i * j, total), 0)",
    "fori_loop(-2, n, lambda i, total: total * 2 + i, 0)",
    "fori_loop(0, 3, lambda i, total: total + take(v, i), 0)",
    "scan(lambda total, x: (total + x, total), 0, ids)",
    "scan(lambda h, x: (h + x, h), v, empty)",
    "map(lambda x: (x > 2, x * x), ids)",
    "map(lambda x: x * v, empty)",
    "associative_scan(lambda x, y: maximum(x, y), ids)",
    "associative_scan(lambda x, y: x - y + y + y, ids[:1])",
    "associative_scan(lambda x, y: logical_or(x, y), ids > 4, reverse=True)",
]
NAMES = {name: getattr(keras.ops, name) for name in dir(keras.ops)} | {"case": keras.ops.switch}


def record(value: object) -> dict[str, Any]:
    array = np.asarray(value)
    return {"dtype": array.dtype.name, "shape": list(array.shape), "values": array.ravel().tolist()}


def names_in(code: CodeType) -> set[str]:
    inner = (names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def cases_of(expression: str) -> list[dict[str, Any]]:
    code = compile(expression, "case", "eval")
    inputs = {name: jax.numpy.asarray(value) for name, value in INPUTS.items() if name in names_in(code)}
    floats = {name: value for name, value in inputs.items() if value.dtype == "float32"}

    def evaluate(changed: dict[str, Any]) -> object:
        return eval(code, NAMES | inputs | changed)

    results = {expression: [jax.numpy.asarray(leaf) for leaf in keras.tree.flatten(evaluate({}))]}
    if expression in SMOOTH:
        gradients = jax.grad(lambda changed: jax.numpy.sin(evaluate(changed)).sum())(floats)
        results[f"gradients(sin({expression}), [{', '.join(floats)}])"] = [gradients[name] for name in floats]
    given = {name: record(value) for name, value in inputs.items()}
    return [
        {"expression": text, "inputs": given, "expect": list(map(record, values)), "rtol": 1e-4, "atol": 1e-5}
        for text, values in results.items()
    ]


def main() -> None:
    cases = [case for expression in SMOOTH + OTHERS for case in cases_of(expression)]
    lines = (json.dumps({"id": f"control_flow/{i}"} | case, separators=(",", ":")) for i, case in enumerate(cases))
    Path(__file__).with_name("control_flow.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
