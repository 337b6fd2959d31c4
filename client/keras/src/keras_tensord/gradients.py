"""Gradients for variables, as a model's own `train_step` needs them."""

from collections.abc import Callable, Sequence
from typing import Any


def value_and_gradients(function: Callable[[], Any], variables: Sequence[Any]) -> tuple[Any, list[Any]]:
    """Calls `function`, and gives its result and the gradient of that for each variable.

    If the result is a tuple, its first item is what is differentiated. As on JAX, what it assigns to these variables is
    differentiated too, and lasts only until it returns.
    """
    from keras_tensord.engine.tape import Tape  # It imports Keras, which imports this package.

    with Tape() as tape:
        watched = [tape.watch_variable(variable) for variable in variables]
        result = function()
        gradients = tape.gradients(result[0] if isinstance(result, tuple) else result, watched)
        for variable, value in zip(variables, watched, strict=True):
            if variable.current() is not value:
                variable.assign(value)
    return result, gradients
