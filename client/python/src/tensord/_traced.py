"""Traced models: functions and their variables, as a `.tensord` file holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tensord import v1
from tensord._function import Function
from tensord._layers import layer_of
from tensord._models import Model
from tensord._request import Request
from tensord._tensor import Variable

Variables = Mapping[str, Variable | str]


@dataclass(frozen=True)
class Signature:
    """A function of a traced model, with a name for each input and output. With none, it keeps its own."""

    function: Function | Model | str
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()


def create_traced_model(
    request: Request[v1.CreateTracedModelRequest],
    functions: Mapping[str, Signature | Function],
    weights: Variables,
    state: Variables,
) -> Model:
    for name, given in functions.items():
        signature = given if isinstance(given, Signature) else Signature(given)
        if isinstance(signature.inputs, str) or isinstance(signature.outputs, str):
            raise TypeError(f"the inputs and outputs of {name!r} are lists of names, not one str")
        function = request.name(signature.function, "traced")
        request.fields.functions.add(name=name, function=function, inputs=signature.inputs, outputs=signature.outputs)
    for field, variables in (request.fields.weights, weights), (request.fields.state, state):
        for path, variable in variables.items():
            field.add(path=path, variable=request.name(variable, "a variable of a model"))
    model: Model = layer_of(request.remote, request.send(v1.CreateTracedModelResponse).model)
    return model
