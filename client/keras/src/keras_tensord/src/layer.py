"""The base of Keras's layers, which stands in for those that cannot be traced: most compute with TensorFlow."""

import functools
import json
from collections.abc import Callable
from typing import Any

from keras.src import tree

import tensord
from keras_tensord.engine.connection import connection
from keras_tensord.engine.dtypes import TensorType
from keras_tensord.engine.op import Op
from keras_tensord.engine.tensor import Tensor, as_tensor, op
from keras_tensord.src import control_flow

_SERVED = frozenset(["HashedCrossing", "Hashing", "IntegerLookup", "StringLookup", "TextVectorization"])


class BackendLayer:
    def __init_subclass__(cls: Any, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if not cls.__module__.startswith("keras.src.layers."):
            return
        if cls.__name__ in _SERVED:
            cls.call = _if_traced(functools.partial(_call_served, cls), otherwise=cls.call)
            cls._is_served = True
        elif cls.__name__ == "FeatureSpace":
            cls.__call__ = _if_traced(_encode_features, otherwise=cls.__call__)
        elif cls.__name__ == "TimeDistributed":
            cls.call = _for_any_length(cls.call)
        elif cls.__name__ == "AugMix":  # It knows only the traces of JAX and TensorFlow.
            knows_trace = cls._is_tracing
            cls._is_tracing = lambda self, x: _is_traced(x) or knows_trace(self, x)


def reads_wide_ids(model: Any) -> bool:
    """Whether it has a layer that takes all 64 bits of an integer."""
    return any(getattr(layer, "_is_served", False) for layer in model._flatten_layers())


def _if_traced(serve: Callable[[Any, Any], Any], otherwise: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(otherwise)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        given = [*args, *kwargs.values()]
        if len(given) == 1 and _is_traced(given[0]):
            return serve(self, given[0])
        return otherwise(self, *args, **kwargs)

    return call


def _is_traced(inputs: Any) -> bool:
    parts = inputs.values() if isinstance(inputs, dict) else inputs if isinstance(inputs, list | tuple) else [inputs]
    return any(isinstance(x, Tensor) and x.trace for x in parts)


def _config_of(kind: Any, layer: Any) -> dict[str, Any]:
    """With the vocabulary that it has now, whether that was given or adapted."""
    config: dict[str, Any] = kind.get_config(layer)
    for option in "standardize", "split":
        if callable(config.get(option)):
            raise ValueError(
                f"the {option} of the layer {layer.name!r} is a Python function, which cannot be traced; "
                "use one of Keras's own, or apply the function before the model"
            )
    if hasattr(layer, "get_vocabulary"):
        is_weighted = config["output_mode"] == "tf_idf"
        config["vocabulary"] = layer.get_vocabulary(include_special_tokens=is_weighted)
        config["idf_weights"] = (
            getattr(layer, "_lookup_layer", layer).idf_weights_const.numpy() if is_weighted else None
        )
        del config["dtype"]
    return {option: value for option, value in config.items() if option not in ("name", "trainable")}


@functools.lru_cache(maxsize=256)
def _served(class_name: str, config: str) -> Op:
    with connection().calling() as session:
        layer = session.layer(class_name, **json.loads(config))

    def apply(inputs: Any) -> Any:
        return layer(inputs)

    connection().release_when_unused(layer)
    return Op(apply, Tensor)


def _call_served(kind: Any, layer: Any, inputs: Any) -> Any:
    served = _served(kind.__name__, json.dumps(_config_of(kind, layer), default=lambda value: value.tolist()))
    x = tree.map_structure(as_tensor, inputs)
    if getattr(layer, "invert", False):  # Its results are the ids, which stay wide if its operand is.
        return served(Tensor(TensorType(x.shape, "int64"), tensord.ops.cast(x.graph(), "int64"), x.trace))
    y = served(x)
    return op("cast")(y, "int32") if y.type.dtype == "int64" else y


def _encode_features(space: Any, data: dict[str, Any]) -> Any:
    space._check_if_built()
    columns = {name: op("reshape")(x, (-1, 1)) if as_tensor(x).ndim < 2 else x for name, x in data.items()}
    features = space._preprocess_features(columns)
    return space._merge_features(features, space._cross_features(features))


def _for_any_length(own_call: Callable[..., Any]) -> Callable[..., Any]:
    """Where the number of steps is unknown, Keras's TimeDistributed takes the batch size for it."""

    @functools.wraps(own_call)
    def call(self: Any, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        if not isinstance(inputs, Tensor) or inputs.shape[1] is not None:
            return own_call(self, inputs, training, mask)
        layer = self.layer
        given = {"mask": mask} if mask is not None and layer._call_has_mask_arg else {}
        options = {"training": training} if layer._call_has_training_arg else {}
        by_step = tree.map_structure(lambda x: op("swapaxes")(x, 0, 1), (inputs, given))
        return op("swapaxes")(control_flow.map(lambda step: layer.call(step[0], **step[1], **options), by_step), 0, 1)

    return call
