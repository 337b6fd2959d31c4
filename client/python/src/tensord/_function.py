"""Functions: outputs and updates that the server computes from inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

from tensord import v1
from tensord._compute import Feeds, add_feeds, fetch_results
from tensord._remote import RemoteSession
from tensord._request import Request
from tensord._tensor import Tensor, TensorList
from tensord._terms import Handle, Reference, call_term, is_tensor_like
from tensord._values import Value


class Function(Handle):
    """Keras's Function. It keeps the variables that it uses, even once their names are released."""

    _term: Reference

    def __init__(self, remote: RemoteSession, info: v1.FunctionInfo, gives_list: bool = False) -> None:
        self._term = Reference(info.name, remote, info.generation)
        self._gives_list = gives_list or len(info.outputs) != 1
        self.info = info
        """Its inputs and outputs, and the variables that it updates."""

    @property
    def name(self) -> str:
        return self._term.text

    def __call__(self, /, *args: Value, **kwargs: Value) -> Any:
        """Runs it on values. With a tensor among the arguments it gives tensors instead, as an op does.

        The inputs go by position and then by name, or as in Keras all in one list.
        """
        if len(args) == 1 and not kwargs and self._is_list_of_inputs(args[0]):
            args = tuple(args[0])
        if not any(isinstance(value, Handle) for value in (*args, *kwargs.values())):
            return self.call(args, kwargs)
        if self.name.isidentifier():
            term = call_term(self.name, args, kwargs, owner=self._term)
        else:
            term = call_term("__call__", [self, *args], kwargs)
        count = len(self.info.outputs)
        return self._shaped([Tensor(term)] if count == 1 else list(TensorList(term, count)))

    def call(self, args: Sequence[Value] = (), kwargs: Mapping[str, Value] | None = None, request_id: str = "") -> Any:
        """Runs it. For ten minutes, a repeat with the same `request_id` updates nothing and gets the first answer."""
        request = call_request(self, args, kwargs or {}, request_id)
        fields = request.fields
        as_download = None if self.info.updates else lambda: v1.DownloadRequest(nodes=[self._as_node(fields)])
        return self._shaped(fetch_results(request, v1.CallResponse, as_download))

    def explain(self, inputs: Feeds | None = None) -> v1.ExplainResponse:
        """Runs it without committing its updates, and gives its graph and its fused steps with their times."""
        request = Request(self._term.remote, v1.ExplainRequest())
        request.fields.function = request.name(self, "explained")
        add_feeds(request, inputs)
        return request.send(v1.ExplainResponse)

    def __repr__(self) -> str:
        return f"<tensord.Function {self.name}({', '.join(info.name for info in self.info.inputs)})>"

    def _is_list_of_inputs(self, value: object) -> bool:
        if not isinstance(value, list | tuple) or len(value) != len(self.info.inputs):
            return False
        if len(value) != 1:
            return True
        if isinstance(value[0], str | bytes):
            return not self.info.inputs[0].shape
        # One array in a list may also be a batch of one. The rank tells which.
        return is_tensor_like(value[0]) and getattr(value[0], "ndim", None) != len(self.info.inputs[0].shape) - 1

    def _shaped(self, results: list[Any]) -> Any:
        return results if self._gives_list else results[0]

    def _as_node(self, call: v1.CallRequest) -> v1.Node:
        callee = [] if call.function.isidentifier() else [v1.Argument(expression=call.function)]
        return v1.Node(
            op="__call__" if callee else call.function,
            args=[*callee, *(v1.Argument(tensor=value) for value in call.args)],
            kwargs={name: v1.Argument(tensor=value) for name, value in call.kwargs.items()},
        )


def find_function(remote: RemoteSession, name: str, generation: int = 0) -> Function:
    request = v1.DescribeFunctionRequest(name=name, generation=generation)
    return Function(remote, remote.call(request, v1.DescribeFunctionResponse).function)


def call_request(
    function: Function, args: Sequence[Value], kwargs: Mapping[str, Value], request_id: str
) -> Request[v1.CallRequest]:
    fields = v1.CallRequest(request_id=request_id)
    request = Request(function._term.remote, fields)
    fields.function = request.name(function, "called")
    dtypes = {info.name: info.dtype for info in function.info.inputs}
    by_position = iter(info.dtype for info in function.info.inputs)
    for value in args:
        request.place(value, fields.args.add(), next(by_position, ""))
    for name, value in kwargs.items():
        request.place(value, fields.kwargs[name], dtypes.get(name, ""))
    return request


class ModelFunction(Function):
    """A model, run as a function."""

    def _as_node(self, call: v1.CallRequest) -> v1.Node:
        node = super()._as_node(call)
        if len(node.args) == 1:
            return node
        # As an op, a model takes several inputs in one list.
        return v1.Node(op=node.op, args=[v1.Argument(list=v1.ArgumentList(items=node.args))])
