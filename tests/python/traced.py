"""A traced model with one of everything. `python3 traced.py FILE` saves it."""

import sys

import numpy as np
from support import serve

import tensord
from tensord import Signature, ops


def traced_line(s, name="m"):
    """y = x1 + 2 x2 + 0.5, trained by SGD. Nothing but the model keeps a name."""
    kernel, bias = s.variable([[1.0], [2.0]]), s.variable([0.5])
    flag = s.variable(np.array([True, False]), trainable=False)
    rate, step, seen = (s.variable(value, trainable=False) for value in (0.125, 0, 0))
    seed = s.variable(np.array([7, 0], "uint32"), trainable=False)
    x, target, ids = s.placeholder((None, 2)), s.placeholder((None, 1)), s.placeholder((None,), "int32")
    y = x @ kernel + bias
    loss = ops.mean(ops.square(y - target))
    for_kernel, for_bias = ops.gradients(loss, [kernel, bias])
    trained = {kernel: kernel - rate * for_kernel, bias: bias - rate * for_bias, step: step + 1}
    tested = [loss, ops.mean(ops.abs(y - target))]
    grown = ops.fori_loop(0, 3, lambda i, h: ops.cond(i > 0, lambda: h + ids, lambda: h * 2), ids)
    noise = ops.random.normal(ops.shape(x), seed=seed)
    sparse = tensord.SparseArray(indices=np.array([[0, 1], [1, 0]]), values=np.array([3, 4], "float32"), shape=(2, 2))
    relu = s.layer("ReLU")
    others = [
        ops.take(np.array(["cat", "", "dog"]), ids),
        ops.to_dense(sparse)[..., ::-1],
        relu(ops.cast(ids, "float32") - 1),
    ]
    functions = {
        "predict": Signature(s.function(x, y), ["x/in:0"], ["y"]),
        "train_step": Signature(s.function([x, target], loss, trained), ["x/in:0", "target"], ["loss"]),
        "test_step": Signature(
            s.function([x, target], tested, {seen: seen + 1}), ["x/in:0", "target"], ["loss", "mae"]
        ),
        "generate": Signature(s.function(ids, grown), ["ids"], ["ids"]),
        "sample": Signature(s.function(x, x + noise, {seed: seed + np.array([0, 1], "uint32")}), ["x"], ["z"]),
        "others": Signature(s.function(ids, others), ["ids"], ["words", "table", "rectified"]),
    }
    weights = {"dense/kernel": kernel, "dense/bias": bias, "state_flag": flag}
    state = {"sgd/iteration": step, "sgd/learning_rate": rate, "seen": seen, "seed_generator_state": seed}
    model = s.traced_model(functions, weights, state, class_name="Line", name=name)
    s.release(*(each.function for each in functions.values()), *weights.values(), *state.values(), x, target, ids, relu)
    return model


if __name__ == "__main__":
    with serve() as server, tensord.Client(server.grpc) as client:
        traced_line(client.create_session(), "line").save(sys.argv[1])
