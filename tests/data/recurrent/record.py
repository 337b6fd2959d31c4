"""Records what Keras's recurrent layers and activations give, as JSON lines.

    KERAS_BACKEND=jax python record.py > cases.jsonl

The files here came from Keras 3.15.1 on JAX 0.10.2. A case's gradients are those of the sum of arctan(result + i) over
its results, numbered i from 0. Inputs are multiples of 1/64, which every float dtype holds exactly.
"""

import json
from collections.abc import Callable
from typing import Any

import jax
import keras
import numpy as np

Arrays = dict[str, Any]

BATCH, STEPS, FEATURES, UNITS = 5, 4, 2, 3
# No padding; padding at the end, the start and the middle; nothing but padding.
MASK = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1], [0, 0, 0, 0]], bool)
CELLS = [
    ("simple", keras.layers.SimpleRNN, {}),
    ("lstm", keras.layers.LSTM, {}),
    ("gru", keras.layers.GRU, {}),
    ("gru", keras.layers.GRU, {"reset_after": False}),
]
# The optional tensors that are given, and the options.
VARIANTS: list[tuple[set[str], dict[str, Any]]] = [
    (set(), {}),
    ({"bias", "state"}, {"go_backwards": True, "activation": "softsign", "recurrent_activation": "hard_sigmoid"}),
    ({"bias", "mask"}, {}),
    ({"bias", "mask", "state"}, {}),
    ({"bias", "mask", "state"}, {"go_backwards": True}),
    ({"bias", "mask", "state"}, {"zero_output_for_mask": True}),
    ({"bias", "mask"}, {"go_backwards": True, "zero_output_for_mask": True}),
    ({"bias", "state", "dropout"}, {}),
]

random = np.random.default_rng(0)


def draw(*shape: int) -> np.ndarray:
    return (random.integers(-64, 65, shape) / 64).astype("float32")


def encode(array: np.ndarray | jax.Array) -> dict[str, Any]:
    return {"shape": array.shape, "values": [float(f"{value:.7g}") for value in np.ravel(array)]}


def record(expression: str, function: Callable[[Arrays], list[Any]], inputs: Arrays) -> None:
    def loss(inputs: Arrays) -> jax.Array:
        return sum(jax.numpy.arctan(result + i).sum() for i, result in enumerate(function(inputs)))

    case = {
        "expression": expression,
        "inputs": {name: encode(value) for name, value in inputs.items()},
        "results": [encode(result) for result in function(inputs)],
        "gradients": {name: encode(value) for name, value in jax.grad(loss)(inputs).items()},
    }
    print(json.dumps(case, separators=(",", ":")))


def record_layer(op: str, layer_class: type[keras.layers.RNN], given: set[str], options: dict[str, Any]) -> None:
    if op == "simple":
        options.pop("recurrent_activation", None)

    def make(return_sequences: bool) -> keras.layers.RNN:
        layer = layer_class(
            UNITS,
            use_bias="bias" in given,
            recurrent_dropout=0.5 if "dropout" in given else 0.0,
            return_sequences=return_sequences,
            return_state=True,
            # Before the first unmasked step Keras gives zeros, except in JAX's rolled loop, which gives the initial h.
            # Its unrolled loop in turn ignores zero_output_for_mask.
            unroll=not options.get("zero_output_for_mask", False),
            **options,
        )
        layer.build((BATCH, STEPS, FEATURES))
        return layer

    layers = [make(False), make(True)]
    weights = {name: draw(*weight.shape) for name, weight in zip("wub", layers[0].trainable_weights, strict=False)}
    states = {name: draw(BATCH, UNITS) for name in ("hc" if op == "lstm" else "h") if "state" in given}
    dropout = {"d": draw(BATCH, UNITS)} if "dropout" in given else {}

    def call(layer: keras.layers.RNN, inputs: Arrays) -> tuple[jax.Array, ...]:
        if dropout:  # In place of the cell's own draw, of which the gated cells make one for each gate.
            layer.cell._recurrent_dropout_mask = inputs["d"] if op == "simple" else [inputs["d"]] * 4
        return layer.stateless_call(
            [inputs[name] for name in weights],
            [variable.value for variable in layer.non_trainable_variables],
            inputs["x"],
            initial_state=[inputs[name] for name in states] or None,
            mask=MASK if "mask" in given else None,
            training=True,
        )[0]

    arguments = ["x", *weights, *(f"{name}={value!r}" for name, value in options.items())]
    arguments += [f"initial_state=[{', '.join(states)}]"] if states else []
    arguments += [f"mask={MASK.tolist()}"] if "mask" in given else []
    arguments += ["recurrent_dropout_mask=d"] if dropout else []
    record(
        f"rnn.{op}({', '.join(arguments)})",
        lambda inputs: [call(layers[0], inputs)[0], *call(layers[1], inputs)],
        {"x": draw(BATCH, STEPS, FEATURES), **weights, **states, **dropout},
    )


def record_activation(name: str, function: Callable[[Any], Any]) -> None:
    x = np.array([[-3.5, -2.25, -0.75, -0.25], [0.125, 0.625, 1.25, 1.5], [2.75, 3.25, 6.5, -1.5]], "float32")
    record(f"[activation(x, {name!r})]", lambda inputs: [function(inputs["x"])], {"x": x})


def main() -> None:
    for op, layer_class, form in CELLS:
        for given, options in VARIANTS:
            record_layer(op, layer_class, given, form | options)
    # `threshold` needs arguments, and Keras's `sparsemax` is not the published one.
    for name in sorted(keras.src.activations.ALL_OBJECTS_DICT.keys() - {"threshold", "sparsemax"}):
        record_activation(name, keras.activations.get(name))


if __name__ == "__main__":
    main()
