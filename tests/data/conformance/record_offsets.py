"""Prints offsets.jsonl: starts and shifts that are tensors. Keras 3.16 gives the same on JAX and on TensorFlow."""

import json

import keras
import numpy as np

X = np.arange(20, dtype="float32").reshape(5, 4)
# On TensorFlow, Keras takes only a number for a shift.
OPS = vars(keras.ops) | {"roll": lambda x, shift, axis=None: keras.ops.roll(x, int(shift), axis)}
STARTS = {
    "slice(x, [i, 1], (2, 3))": (0, 3),
    "slice(x, stack([i, i]), (2, 2))": (0, 2),
    "slice_update(x, [i, 1], -x[:2, :3])": (0, 3, 4, 100, -100),
    "slice_update(x, stack([i, i]), -x[:2, :2])": (1, 3, 7),
    "roll(x, i, 1)": (0, 1, -7),
    "roll(x, i)": (3, -41),
    "x[i, ::-1]": (0, -1),
    "x[i:i + 2]": (0, 3, 4, 5, -1, -2, -3, -6),
    "x[1:, i - 1:i + 2:2]": (0, 1, 3),
}


def recorded(value: object) -> dict[str, object]:
    array = keras.ops.convert_to_numpy(value)
    return {"dtype": str(array.dtype), "shape": list(array.shape), "values": array.ravel().tolist()}


for number, (expression, starts) in enumerate(STARTS.items()):
    for start in starts:
        inputs = {"x": keras.ops.array(X), "i": keras.ops.array(start, "int32")}
        case = {
            "id": f"offsets/{number}/{start}",
            "expression": expression,
            "inputs": {name: recorded(value) for name, value in inputs.items()},
            "expect": [recorded(eval(expression, OPS | inputs))],
            "rtol": 0,
            "atol": 0,
        }
        print(json.dumps(case, separators=(",", ":")))
