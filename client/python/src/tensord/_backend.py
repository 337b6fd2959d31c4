"""The calls of keras.backend, as methods of a session."""

from collections.abc import Sequence
from typing import Any, Literal

from tensord import _compute, v1
from tensord._compute import Feeds, Updates, add_computation, add_feeds, as_list
from tensord._function import Function
from tensord._holder import Holder
from tensord._remote import RemoteSession
from tensord._request import Request
from tensord._strings import as_strings, is_text, is_text_list
from tensord._tensor import Tensor, TensorList, Variable, named_tensor, text_tensor
from tensord._terms import Handle, OpCall, Operand, Reference, StandIn, call_term, op_call
from tensord._values import DType, Value, dtype_name, is_array, is_sparse, payload_of, type_message


class Backend:
    """The part of a Session that makes and computes tensors. Where it takes a tensor, a string is expression text."""

    _remote: RemoteSession

    def variable(
        self, value: Operand, dtype: DType | None = None, name: str | None = None, trainable: bool = True
    ) -> Variable:
        """Keeps a value on the server: the one given, or what a tensor or text evaluates to now."""
        if is_text_list(value):
            value = as_strings(value)
        if not isinstance(value, str) and not is_array(value):
            value = self.constant(value, dtype)
        info = _compute.create_variable(self._remote, value, dtype_name(dtype), name or "", trainable)
        return Variable(Reference(info.name, self._remote, info.generation), info)

    def placeholder(
        self,
        shape: Sequence[int | None],
        dtype: DType = "float32",
        sparse: bool = False,
        name: str | None = None,
        record_history: bool = True,
    ) -> Tensor:
        """Keras's KerasTensor: a shape and a dtype, whose value each call feeds. An unknown size is None."""
        info = type_message(shape, dtype, sparse)
        request = v1.CreatePlaceholderRequest(
            name=name, shape=info.shape, dtype=info.dtype, sparse=sparse, record_history=record_history
        )
        return self._named(self._remote.call(request, v1.CreatePlaceholderResponse).tensor)

    def stand_in(self, shape: Sequence[int | None], dtype: DType = "float32", sparse: bool = False) -> Tensor:
        """Some tensor of that type, for `infer`. Unlike a placeholder it takes no call, and can have no value."""
        return Tensor(OpCall("ops.copy", (StandIn(tuple(shape), dtype_name(dtype), sparse),), {}, (), self._remote))

    def infer(self, x: Operand) -> list[v1.TensorInfo]:
        """The types of a tensor, or of each in a list, in one call that computes nothing. An unknown size is -1."""
        return list(_compute.describe(self._remote, x))

    def holder(self) -> Holder:
        """Keeps results on the server, for as long as this process has a use for them."""
        return Holder(self._remote)

    def constant(self, value: Operand, dtype: DType | None = None) -> Tensor:
        """A tensor of this session for a value, which travels with each call that uses it. A str is a string."""
        owner = Reference("", self._remote)
        if is_text(value) or (dtype_name(dtype) == "string" and not is_array(value)):
            value = as_strings(value)
        if not is_array(value):
            return Tensor(call_term("ops.array", [value, dtype], {}, owner))
        typed = value if isinstance(value, Handle) else payload_of(value).copy()
        tensor = Tensor(call_term("ops.copy", [typed], {}, owner))
        return tensor if dtype is None else Tensor(op_call("cast", tensor, dtype))

    def expression(self, text: str) -> Tensor:
        """A tensor for text such as `relu(x @ w)`, whose names each call looks up."""
        return text_tensor(self._remote, text)

    def define(self, x: Operand, name: str | None = None) -> Any:
        """Keeps a graph on the server, so that later calls send only its name. For a list it gives a list."""
        request = Request(self._remote, v1.DefineRequest(name=name))
        request.fields.expression = request.expression(x)
        return _one_or_list(x, [self._named(info) for info in request.send(v1.DefineResponse).tensors])

    def eval(self, outputs: Operand, feeds: Feeds | None = None, updates: Updates | None = None) -> Any:
        """Computes a tensor, or a list of them, in one transaction.

        A feed gives a value to a placeholder or overrides another named tensor; under a name that the session does not
        hold, it binds that name for this call. All outputs and updates see the values from before the call.
        """
        return _one_or_list(outputs, _compute.evaluate(self._remote, as_list(outputs), feeds, updates))

    def function(
        self, inputs: Operand, outputs: Operand, updates: Updates | None = None, name: str | None = None
    ) -> Function:
        """Names outputs and updates once, so that each call sends only the values of `inputs`."""
        request = Request(self._remote, v1.CreateFunctionRequest(name=name))
        request.fields.inputs.extend([request.name(x, "an input") for x in as_list(inputs)])
        add_computation(request, as_list(outputs), updates)
        return Function(self._remote, request.send(v1.CreateFunctionResponse).function, _is_list(outputs))

    def explain(
        self, outputs: Operand, feeds: Feeds | None = None, updates: Updates | None = None
    ) -> v1.ExplainResponse:
        """Runs as `eval` does but commits nothing, and gives the graph and its fused steps with their times."""
        request = Request(self._remote, v1.ExplainRequest())
        add_computation(request, as_list(outputs), updates)
        add_feeds(request, feeds)
        return request.send(v1.ExplainResponse)

    def cast(self, x: Operand, dtype: DType, name: str | None = None) -> Tensor:
        """Defines `ops.cast(x, dtype)`."""
        request = Request(self._remote, v1.CastRequest(dtype=dtype_name(dtype), name=name))
        request.fields.x = request.expression(x)
        return self._named(request.send(v1.CastResponse).tensor)

    def to_dense(self, x: Operand, name: str | None = None) -> Tensor:
        """Defines `ops.to_dense(x)`."""
        request = Request(self._remote, v1.ToDenseRequest(name=name))
        request.fields.x = request.expression(x)
        return self._named(request.send(v1.ToDenseResponse).tensor)

    def cast_to_floatx(self, x: Operand) -> Value:
        """Converts a value to floatx. For a tensor it gives a tensor."""
        if isinstance(x, Handle | str):
            return Tensor(op_call("cast_to_floatx", self.expression(x) if isinstance(x, str) else x))
        return self.eval(Tensor(op_call("cast_to_floatx", payload_of(x))))

    def count_params(self, x: Operand) -> int:
        """The number of elements of a tensor, or of all the variables that an object leads to."""
        return _compute.count_params(self._remote, x)

    def is_sparse(self, x: Operand) -> bool:
        if not isinstance(x, Handle | str):
            return is_sparse(x)
        request = Request(self._remote, v1.IsSparseRequest())
        request.fields.x = request.expression(x)
        return request.send(v1.IsSparseResponse).sparse

    @staticmethod
    def is_keras_tensor(x: object) -> bool:
        """Whether `x` is a symbolic tensor. As in Keras, a variable is not."""
        return isinstance(x, Tensor) and not isinstance(x, Variable)

    def backend(self) -> str:
        return self._config().backend

    def floatx(self) -> str:
        """The dtype of floats that have no other."""
        return self._config().floatx

    def set_floatx(self, value: DType) -> None:
        self._remote.call(v1.UpdateConfigRequest(floatx=dtype_name(value)), v1.UpdateConfigResponse)

    def epsilon(self) -> float:
        """The small number that keeps divisions and logarithms finite."""
        return self._config().epsilon

    def set_epsilon(self, value: float) -> None:
        self._remote.call(v1.UpdateConfigRequest(epsilon=float(value)), v1.UpdateConfigResponse)

    def image_data_format(self) -> str:
        return self._config().image_data_format

    def set_image_data_format(self, data_format: Literal["channels_first", "channels_last"]) -> None:
        self._remote.call(v1.UpdateConfigRequest(image_data_format=str(data_format)), v1.UpdateConfigResponse)

    def get_uid(self, prefix: str = "") -> int:
        """Counts from 1 for each prefix. Generated names draw on the same counters."""
        return self._remote.call(v1.GetUidRequest(prefix=prefix), v1.GetUidResponse).uid

    def reset_uids(self) -> None:
        self._remote.call(v1.ResetUidsRequest(), v1.ResetUidsResponse)

    def clear_session(self) -> None:
        """Drops every name and counter, which makes all handles stale. The settings and the files stay."""
        self._remote.call(v1.ClearSessionRequest(), v1.ClearSessionResponse)

    def _config(self) -> v1.GetConfigResponse:
        return self._remote.call(v1.GetConfigRequest(), v1.GetConfigResponse)

    def _named(self, info: v1.TensorInfo) -> Tensor:
        tensor: Tensor = named_tensor(self._remote, info)
        return tensor


def _is_list(outputs: object) -> bool:
    return isinstance(outputs, list | tuple | TensorList)


def _one_or_list(outputs: object, results: list[Any]) -> Any:
    return results if _is_list(outputs) or len(results) != 1 else results[0]
