"""Keras's classes by name, with their arguments in JSON."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np

from tensord import v1
from tensord._values import dtype_name
from tensord.initializers import Initializer


class KerasObject:
    """An optimizer, a loss, a metric, a regularizer or an inner layer: `KerasObject("Adam", learning_rate=0.01)`."""

    def __init__(self, class_name: str, /, **config: object) -> None:
        self.class_name = class_name
        self.config = config

    def __repr__(self) -> str:
        arguments = "".join(f", {name}={value!r}" for name, value in self.config.items())
        return f"KerasObject({self.class_name!r}{arguments})"


class _Configurable(Protocol):
    def get_config(self) -> dict[str, Any]: ...


Identifier: TypeAlias = str | KerasObject | _Configurable | Mapping[str, Any]
"""A name, a KerasObject, one of Keras's own objects, or its serialized form."""


def config_json(config: Mapping[str, object]) -> str:
    return json.dumps(config, default=_plain)


def keras_object(identifier: Identifier) -> v1.KerasObject:
    if isinstance(identifier, str):
        return v1.KerasObject(class_name=identifier)
    serialized = identifier if isinstance(identifier, Mapping) else _serialized(identifier)
    if "class_name" not in serialized:
        raise TypeError("a dict here needs a 'class_name'; for several outputs, give a list in their order")
    return v1.KerasObject(class_name=serialized["class_name"], config=config_json(serialized.get("config", {})))


def _serialized(value: object) -> dict[str, Any]:
    if isinstance(value, KerasObject):
        return {"class_name": value.class_name, "config": value.config}
    if isinstance(value, Initializer):
        return {"class_name": type(value).__name__, "config": dataclasses.asdict(value)}
    if not hasattr(value, "get_config") or isinstance(value, type):
        raise TypeError(
            f"{value!r} cannot run on the server; give the name of one of Keras's classes, or a KerasObject"
        )
    class_name = getattr(value, "class_name", type(value).__name__)
    # Keras's losses and metrics also list the function that they wrap, though only a wrapper takes one.
    is_wrapper = class_name.endswith("Wrapper")
    config = {name: setting for name, setting in value.get_config().items() if name != "fn" or is_wrapper}
    if "traced_class" in config:
        raise TypeError("a traced model has no config to build a layer from; call it on a tensor, or wrap it in Keras")
    return {"class_name": class_name, "config": config}


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return dtype_name(value)
    return _serialized(value)
