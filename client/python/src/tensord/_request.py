"""Writes handles, graphs and values into a request."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from tensord import v1
from tensord._channel import Response
from tensord._courier import Courier
from tensord._errors import FailedPreconditionError, InvalidArgumentError
from tensord._remote import RemoteSession
from tensord._strings import is_text
from tensord._terms import Body, Handle, Held, OpCall, Parameter, Reference, StandIn, Subgraph, Term, op_call
from tensord._transport import Result
from tensord._values import Payload, Value, is_array, payload_of, type_message, write_numbers

Fields = TypeVar("Fields", bound=Message)


class Request(Generic[Fields]):
    """One request to a session, while its `fields` are filled in. `session`, `generation` and `nodes` are seen to."""

    def __init__(self, remote: RemoteSession, fields: Fields) -> None:
        self.remote = remote
        self.fields = fields
        self.courier = Courier(remote)
        self.generation = 0
        self._any_fields: Any = fields
        self._positions: dict[Term, int] = {}
        self._subgraph_ids: dict[Body, int] = {}

    def expression(self, x: object) -> str:
        """The text for a field that holds an expression. A list with tensors or text in it stays a list."""
        if isinstance(x, list | tuple) and any(isinstance(item, Handle | str) for item in x):
            return f"[{', '.join(map(self.expression, x))}]"
        if isinstance(x, str):
            if not x.strip():  # The server would take it for the last node, whatever that is.
                raise InvalidArgumentError("the expression is empty; give a name, or text such as 'x + 1'")
            return x
        term = x._term if isinstance(x, Handle) else self._constant(x)
        if isinstance(term, Reference):
            return self.name(x, "used")
        self._add_nodes(term)
        position = self._positions[term]
        if self._any_fields.nodes[position].subgraph:
            raise InvalidArgumentError("the tensor was made in a function, and has no value outside it; return it")
        name = self._any_fields.nodes[position].name = f"_tensord_node_{position}"
        return name

    def name(self, x: object, to_be: str) -> str:
        """The text for a field that holds a name or a path."""
        if isinstance(x, str):
            return x
        if not isinstance(x, Handle):
            raise TypeError(f"a name or a handle can be {to_be}, but not a value of type {type(x).__name__}")
        if not isinstance(x._term, Reference):
            raise InvalidArgumentError(f"only a tensor with a name can be {to_be}; `define` gives it one")
        self._admit(x._term)
        return x._term.text

    def place(self, value: Value, slot: v1.Tensor, dtype: str = "") -> None:
        """Makes `slot`, a part of the request, stand for `value`, converted if `dtype` is given."""
        if isinstance(value, Handle):
            match value._term:
                case OpCall(args=(Held() as held,), inputs=(Reference() as owner,)):
                    self._admit(owner)
                    slot.handle = held.handle
                case _:
                    raise TypeError("a value is wanted here, not a tensor; call its numpy()")
        elif dtype:
            self.courier.place(payload_of(value).converted(dtype), slot)
        elif is_array(value) or is_text(value):
            self.courier.place(payload_of(value), slot)
        else:
            write_numbers(value, slot)

    def send(self, response_type: type[Response]) -> Response:
        return self.deliver(lambda: self.remote.call(self.fields, response_type))

    def deliver(self, send: Callable[[], Result]) -> Result:
        """Finishes the request, and leaves the sending to `send`."""
        self._any_fields.session = self.remote.name
        self._any_fields.generation = self.generation
        return self.courier.deliver(send)

    @staticmethod
    def _constant(value: object) -> OpCall:
        # Only an op call can be a node. An array is sent before it can change, and so needs no copy.
        if is_array(value) or is_text(value):
            return OpCall("ops.copy", (payload_of(value),), {}, (), None)
        return op_call("array", value)

    def _admit(self, term: Reference) -> None:
        if not self.remote.is_same(term.remote):
            aside = " under other credentials" if str(term.remote) == str(self.remote) else ""
            raise InvalidArgumentError(
                f"a tensor of {term.remote} cannot be used in {self.remote}{aside}; pass its numpy() instead"
            )
        if term.generation and self.generation not in (0, term.generation):
            raise FailedPreconditionError(
                f"the call mixes tensors from before and after {self.remote} was cleared; create the stale ones again"
            )
        self.generation = term.generation or self.generation

    def _add_nodes(self, root: OpCall) -> None:
        """Adds each call after its inputs. Graphs get far deeper than Python's stack."""
        path = [] if root in self._positions else [(root, iter(self._inputs(root)))]
        while path:
            call, inputs = path[-1]
            term = next(inputs, None)
            if term is None:
                path.pop()
                self._add_node(call)
            elif isinstance(term, Reference):
                self._admit(term)
            elif term not in self._positions:
                path.append((term, iter(self._inputs(term))))

    @staticmethod
    def _example(call: OpCall) -> OpCall | None:
        return call.example if call.body and call.body.is_open else None

    def _inputs(self, call: OpCall) -> tuple[Term, ...]:
        example = self._example(call)
        if example and not isinstance(self.fields, v1.DescribeRequest):
            raise InvalidArgumentError(
                "the parameters of a function have no values while it is traced; return the tensor, and use the op's "
                "result"
            )
        return (example,) if example else call.inputs

    def _subgraph_id(self, body: Body) -> int:
        return self._subgraph_ids.setdefault(body, len(self._subgraph_ids) + 1)

    def _add_node(self, call: OpCall) -> None:
        if example := self._example(call):
            self._positions[call] = self._positions[example]
            return
        self._positions[call] = len(self._any_fields.nodes)
        node = self._any_fields.nodes.add(op=call.op)
        # A request from within a function asks about its calls as they are so far.
        if call.body and not call.body.is_open:
            node.subgraph = self._subgraph_id(call.body)
        for value in call.args:
            self._write(value, node.args.add())
        for keyword, value in call.kwargs.items():
            self._write(value, node.kwargs[keyword])

    def _write(self, value: object, argument: v1.Argument) -> None:
        match value:  # The commonest first, since each case takes time.
            case OpCall():
                argument.node = self._positions[value]
            case None:
                argument.SetInParent()
            case bool():
                argument.bool_value = value
            case int() if value < 2**63:
                argument.int_value = value
            case int():
                argument.uint_value = value
            case Held():
                argument.tensor.handle = value.handle
            case float():
                argument.float_value = value
            case str():
                argument.string_value = value
            case list() | tuple():
                sequence = argument.tuple if isinstance(value, tuple) else argument.list
                sequence.SetInParent()
                for item in value:
                    self._write(item, sequence.items.add())
            case Reference():
                argument.expression = value.text
            case Payload():
                self.courier.place(value, argument.tensor)
            case slice():
                self._write(value.start, argument.slice.start)
                self._write(value.stop, argument.slice.stop)
                self._write(value.step, argument.slice.step)
            case Subgraph():
                argument.subgraph.id = self._subgraph_id(value.body)
                argument.subgraph.parameter_count = value.parameter_count
                self._write(value.result, argument.subgraph.result)
            case Parameter():
                argument.parameter.subgraph = self._subgraph_id(value.body)
                argument.parameter.position = value.position
            case StandIn():
                argument.stand_in.CopyFrom(type_message(value.shape, value.dtype, value.sparse))
            case _:
                argument.ellipsis.SetInParent()
