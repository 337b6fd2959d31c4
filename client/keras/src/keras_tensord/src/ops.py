"""Keras's ops. The server's have their names, parameters and rules, so this is a table with few entries of its own."""

import inspect
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

import tensord
from keras_tensord.engine.parameters import bare_signature
from keras_tensord.engine.tensor import op
from keras_tensord.src import adapted_image_ops, adapted_ops, control_flow, differentiation


def _served(module: ModuleType, prefix: str = "") -> dict[str, Any]:
    return {name: op(prefix + name) for name in module.__all__ if inspect.isfunction(getattr(module, name))}


def _own(module: ModuleType) -> dict[str, Any]:
    functions = {name: getattr(module, name) for name in module.__all__}
    for function in functions.values():
        function.__signature__ = bare_signature(function)
    return functions


image = SimpleNamespace(**_served(tensord.ops.image, "image.") | _own(adapted_image_ops))

globals().update(_served(tensord.ops) | _own(adapted_ops) | _own(control_flow) | _own(differentiation))
core = linalg = math = nn = numpy = sys.modules[__name__]  # No two of Keras's families share a name.
