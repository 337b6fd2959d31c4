"""What the programs share. Their data and weights come from NumPy, since each backend has its own random numbers."""

import math

import keras
import numpy as np

PROGRAMS = {}
BATCH = 4
ROWS = 10  # So that the last batch is short.


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def floats(*shape, seed=0):
    return np.random.RandomState(seed).standard_normal(shape).astype("float32")


def integers(limit, *shape, seed=0):
    return np.random.RandomState(seed).randint(limit, size=shape).astype("int32")


def padded_tokens(vocabulary, length, seed=0):
    """Rows of 3 or more tokens, and then zeros."""
    lengths = 3 + integers(length - 2, ROWS, 1, seed=seed + 1)
    return (1 + integers(vocabulary - 1, ROWS, length, seed=seed)) * (np.arange(length) < lengths)


def with_weights(model):
    for seed, variable in enumerate(model.weights):
        if "float" not in variable.dtype:
            continue
        value = floats(*variable.shape, seed=seed)
        if variable.name in ("gamma", "moving_variance", "scale"):
            variable.assign(1 + 0.1 * abs(value))
        else:
            variable.assign(value / math.sqrt(max(math.prod(variable.shape[:-1]), 9)))
    return model


def adam(**options):
    """The usual epsilon would blow up the rounding errors of gradients that are 0, such as those of a key's bias."""
    return keras.optimizers.Adam(**{"learning_rate": 0.01, "epsilon": 1e-3, **options})


def flat(structure):
    arrays = map(keras.ops.convert_to_numpy, keras.tree.flatten(structure))
    return np.concatenate([array.astype("float32").ravel() for array in arrays])


def some_of_each_weight(model):
    return flat([weight.flat[:: weight.size // 13 + 1] for weight in model.get_weights()])


def trained(model, x, y=None, **options):
    """Predicts, and trains for two epochs of three steps."""
    predictions = flat(model.predict(x, batch_size=BATCH, verbose=0))
    history = model.fit(x, y, batch_size=BATCH, epochs=2, shuffle=False, verbose=0, **options).history
    logs = {name: flat(values) for name, values in history.items()}
    return {"predictions": predictions[:: predictions.size // 500 + 1], **logs, "weights": some_of_each_weight(model)}
