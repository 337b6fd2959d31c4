"""Keras's layers."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

from numpy.typing import NDArray

from tensord import _compute, v1
from tensord._errors import InvalidArgumentError
from tensord._named_data import in_model_order
from tensord._objects import Object
from tensord._remote import RemoteSession
from tensord._strings import as_strings, is_text
from tensord._tensor import Tensor, TensorList, Variable, named_tensor
from tensord._terms import Argument, Reference, call_term
from tensord._values import Value, is_array, payload_of

Precision = Literal["float32", "bfloat16", "int8"]


class Layer(Object, kind=v1.OBJECT_KIND_LAYER):
    """A layer in a session. It can be the child of other objects, but its own edges cannot be changed."""

    def __call__(self, /, *args: Argument | Mapping[str, Argument], **kwargs: Argument) -> Any:
        """Gives a Tensor, or a TensorList for several outputs. The server checks the call and builds the layer now."""
        outputs = TensorList(call_term("__call__", [self, *map(self._as_argument, args)], kwargs))
        return Tensor(outputs._term) if len(outputs) == 1 else outputs

    @property
    def class_name(self) -> str:
        """Such as "Dense" or "Sequential"."""
        return self._describe().layer.class_name

    @property
    def precision(self) -> Precision | None:
        """The one that it, or the model that it came with, was loaded with."""
        return cast(Precision, self._describe().layer.precision) or None

    @property
    def trainable(self) -> bool:
        """Setting it freezes or thaws all that is in the layer, from the next training step on."""
        return self._describe().layer.trainable

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self._request(v1.SetTrainableRequest(layer=self.name, trainable=trainable)).send(v1.SetTrainableResponse)

    @property
    def weights(self) -> list[Variable]:
        return [named_tensor(self._term.remote, info) for info in self._describe().weights]

    @property
    def trainable_weights(self) -> list[Variable]:
        """Those that training changes, as things are."""
        return [each for each in self.weights if each.trainable]

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return [each for each in self.weights if not each.trainable]

    def get_weights(self) -> list[NDArray[Any]]:
        """The values of `weights`, all from one version of the session."""
        return _compute.evaluate(self._term.remote, self.weights)

    def set_weights(self, weights: Sequence[Value]) -> None:
        """Assigns all of `weights`, or none."""
        variables = self.weights
        if len(weights) != len(variables):
            raise InvalidArgumentError(f"{self.name} has {len(variables)} weights, but {len(weights)} were given")
        values = (payload_of(value).value() for value in weights)
        _compute.evaluate(self._term.remote, [], updates=zip(variables, values, strict=True))

    def reset_states(self) -> None:
        """Makes zero the states of a stateful layer, or of all those in a model."""
        self._request(v1.ResetStatesRequest(layer=self.name)).send(v1.ResetStatesResponse)

    def count_params(self) -> int:
        """The elements of its weights. An optimizer's do not count."""
        return self._describe().layer.param_count

    def get_config(self) -> dict[str, Any]:
        config: dict[str, Any] = json.loads(self._describe().config)
        return config

    def _describe(self) -> v1.DescribeLayerResponse:
        return self._request(v1.DescribeLayerRequest(layer=self.name)).send(v1.DescribeLayerResponse)

    def _as_argument(self, tensors: object) -> object:
        if isinstance(tensors, Mapping):
            inputs = self._in_order(tensors, "input")
        elif isinstance(tensors, list | tuple) and any(map(is_text, tensors)):
            has_tensors = any(is_array(each) and not is_text(each) for each in tensors)
            are_several = has_tensors or 1 < len(tensors) == len(self._describe().layer.inputs)
            inputs = list(tensors) if are_several else [tensors]
        else:
            return as_strings(tensors) if is_text(tensors) else tensors
        ordered = [_as_one_tensor(each) for each in inputs]
        return ordered[0] if len(ordered) == 1 else ordered

    def _in_order(self, data: Mapping[Any, Any], side: Literal["input", "output"]) -> list[Any]:
        description = self._describe()
        names = [info.name for info in getattr(description.layer, f"{side}s")]
        if names:
            layout = json.loads(description.config).get(f"{side}_layers")
            return in_model_order(data, names, layout, f"the {side}s of {self.name}")
        if side == "input" and description.layers:  # A Sequential model with no input of its own passes them on.
            first: Layer = layer_of(self._term.remote, description.layers[0])
            return first._in_order(data, side)
        raise InvalidArgumentError(
            f"{self.name} has no named {side}s for the keys {list(data)}, as only a built model has; give a list"
        )


def _as_one_tensor(data: object) -> object:
    """Among a model's inputs, the server would take the items of a list for further inputs."""
    is_plain_list = isinstance(data, list | tuple) and not any(map(is_array, data))
    return payload_of(data) if is_plain_list or is_text(data) else data


def layer_of(remote: RemoteSession, info: v1.LayerInfo) -> Any:
    is_model = info.functions or info.class_name in ("Functional", "Sequential")
    kind = v1.OBJECT_KIND_MODEL if is_model else v1.OBJECT_KIND_LAYER
    return Object._classes[kind](Reference(info.expression, remote, info.generation))
