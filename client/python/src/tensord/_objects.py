"""TensorFlow's trackable objects: named edges that lead to other objects and to variables."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Literal, TypeAlias

from tensord import _compute, v1
from tensord._errors import InvalidArgumentError
from tensord._function import find_function
from tensord._remote import RemoteSession
from tensord._request import Fields, Request
from tensord._scopes import Scopes
from tensord._strings import is_text
from tensord._tensor import Variable, named_tensor
from tensord._terms import Handle, Operand, Reference
from tensord._text import spelled
from tensord._values import DType, dtype_name, is_array
from tensord.initializers import Initializer

ContainerKind: TypeAlias = Literal["object", "list", "dict"]
Trackable: TypeAlias = "Object | Variable | str"
"""An object or a variable, or the path of one."""
Children: TypeAlias = "Mapping[str, Trackable] | Iterable[Trackable]"
Initial: TypeAlias = Initializer | Operand | None
"""An initializer, Keras's text for one, or a value."""

_CONTAINER_KINDS = {"object": v1.OBJECT_KIND_PLAIN, "list": v1.OBJECT_KIND_LIST, "dict": v1.OBJECT_KIND_DICT}
_TEMPLATES: "Scopes[Object]" = Scopes("tensord_templates")


class Object(Handle):
    """A path in a session, such as `net["dense"]`, which each call follows anew.

    The object lives for as long as a name of the session leads to it.
    """

    _term: Reference
    _classes: ClassVar[dict[int, type["Object"]]] = {}

    def __init_subclass__(cls, kind: int | None = None) -> None:
        if kind is not None:
            cls._classes[kind] = cls

    def __init__(self, root: "Object | Reference") -> None:
        if not isinstance(root, Object | Reference):
            raise TypeError(f"an object of a session is wanted, not a {type(root).__name__}")
        self._term = root._term if isinstance(root, Object) else root

    @property
    def name(self) -> str:
        """Its name or path in the session."""
        return self._term.text

    @property
    def kind(self) -> str:
        """Such as "object", "list", "dict", "checkpoint", "layer" or "model"."""
        name: str = v1.ObjectKind.Name(self._inspect().object.kind)
        return name.removeprefix("OBJECT_KIND_").lower().replace("plain", "object")

    def keys(self) -> list[str]:
        """The names of its edges, in order."""
        return list(self._inspect().children)

    def __iter__(self) -> Iterator[Any]:
        """As in Python, a list gives its items and all else its keys."""
        found = self._inspect()
        is_list = found.object.kind == v1.OBJECT_KIND_LIST
        return (self[int(edge)] if is_list else edge for edge in found.children)

    def __contains__(self, edge: str | int) -> bool:
        return str(edge) in self._inspect().children

    def __getitem__(self, edge: str | int) -> Any:
        """The child: a Variable, an Object, a Layer, a Model or a Function."""
        return self._follow(spelled(edge if isinstance(edge, str) else operator.index(edge)))

    def __setitem__(self, edge: str | int, child: Trackable) -> None:
        self.attach(edge, child, replace=True)

    def __delitem__(self, edge: str | int) -> None:
        self._request(v1.DetachRequest(parent=self.name, name=str(edge))).send(v1.DetachResponse)

    def attach(self, edge: str | int, child: Trackable, *, replace: bool = False) -> None:
        """Adds an edge. A restore that waits for it fills the child at once."""
        request = self._request(v1.AttachRequest(parent=self.name, name=str(edge), replace=replace))
        request.fields.child = request.name(child, "attached")
        request.send(v1.AttachResponse)

    def append(self, child: Trackable) -> None:
        """For a list."""
        self.attach("", child)

    def add_object(self, edge: str | int, kind: ContainerKind = "object") -> "Object":
        """Makes a child, which needs no name in the session."""
        fields = v1.CreateObjectRequest(parent=self.name, edge=str(edge), kind=container_kind(kind))
        return create_object(self._request(fields), ())

    def add_variable(
        self,
        name: str,
        shape: Sequence[int] = (),
        dtype: DType | None = None,
        initializer: Initial = None,
        trainable: bool = True,
        variable_name: str | None = None,
    ) -> Variable:
        """Makes a variable under the edge `name`.

        It is float32 unless `dtype` or an array says otherwise. With no initializer, floats are Glorot uniform and all
        else is zero. `variable_name` is what templates and name-based checkpoints know it by, if that is not `name`.
        """
        fields = v1.AddVariableRequest(parent=self.name, name=name, trainable=trainable, variable_name=variable_name)
        return add_variable(self._request(fields), shape, dtype, initializer)

    def add_slot(self, variable: Trackable, name: str, initializer: Initial = None) -> Variable:
        """Makes this optimizer's variable for another variable, of the same shape and by default zero."""
        request = self._request(v1.AddSlotRequest(optimizer=self.name, name=name))
        request.fields.variable = request.name(variable, "given a slot")
        _set_initial(request, initializer)
        slot: Variable = handle_of(request.remote, request.send(v1.AddSlotResponse).variable)
        return slot

    def get_slot(self, variable: Trackable, name: str) -> Variable:
        path = self._request(v1.DescribeObjectRequest()).name(variable, "given a slot")
        slot: Variable = self._follow(f"{path}, {spelled(name)}")
        return slot

    def list_objects(self) -> list[Any]:
        """All that it leads to, once each and as a checkpoint numbers them: itself first, and slots last."""
        found = self._request(v1.ListObjectsRequest(root=self.name)).send(v1.ListObjectsResponse)
        return [handle_of(self._term.remote, info) for info in found.objects]

    def gather_initializers(self) -> list[Variable]:
        """The variables that it leads to which have an initializer."""
        found = self._request(v1.GatherInitializersRequest(root=self.name)).send(v1.GatherInitializersResponse)
        return [handle_of(self._term.remote, info) for info in found.variables]

    def count_params(self) -> int:
        return _compute.count_params(self._term.remote, self)

    def cancel_deferred_restores(self) -> int:
        """Ends the restores that wait on it or on what it leads to, and says how many there were."""
        request = self._request(v1.CancelDeferredRestoresRequest(root=self.name))
        return request.send(v1.CancelDeferredRestoresResponse).cancelled_count

    def __repr__(self) -> str:
        return f"<tensord.{type(self).__name__} {self.name}>"

    def _request(self, fields: Fields) -> Request[Fields]:
        request = Request(self._term.remote, fields)
        request.generation = self._term.generation
        return request

    def _inspect(self) -> v1.DescribeObjectResponse:
        return self._request(v1.DescribeObjectRequest(object=self.name)).send(v1.DescribeObjectResponse)

    def _follow(self, subscript: str) -> Any:
        request = self._request(v1.DescribeObjectRequest(object=f"{self.name}[{subscript}]"))
        return handle_of(request.remote, request.send(v1.DescribeObjectResponse).object)


def capture_dependencies(template: Object) -> AbstractContextManager[Object]:
    """In the block, a new variable whose own name starts with the template's scope and a slash becomes its child."""
    return _TEMPLATES.of(Object(template))


def handle_of(remote: RemoteSession, info: v1.ObjectInfo) -> Any:
    if info.kind == v1.OBJECT_KIND_VARIABLE:
        return named_tensor(remote, info.variable, info.expression)
    if info.kind == v1.OBJECT_KIND_FUNCTION:
        return find_function(remote, info.expression, info.generation)
    return Object._classes.get(info.kind, Object)(Reference(info.expression, remote, info.generation))


def container_kind(kind: str) -> v1.ObjectKind:
    if kind not in _CONTAINER_KINDS:
        raise InvalidArgumentError(f"the kind is {kind!r}; give 'object', 'list' or 'dict'")
    return _CONTAINER_KINDS[kind]


def create_object(request: Request[v1.CreateObjectRequest], children: Children) -> Object:
    edges = children.items() if isinstance(children, Mapping) else (("", child) for child in children)
    for edge, child in edges:
        request.fields.children.add(name=edge, child=request.name(child, "attached"))
    made: Object = handle_of(request.remote, request.send(v1.CreateObjectResponse).object)
    return made


def add_variable(
    request: Request[v1.AddVariableRequest], shape: Sequence[int], dtype: DType | None, initializer: Initial
) -> Variable:
    request.fields.shape.extend(map(operator.index, shape))
    request.fields.dtype = dtype_name(dtype)
    _set_initial(request, initializer)
    for template in _TEMPLATES.outermost_first():
        if template._term.remote.is_same(request.remote):
            request.fields.templates.append(request.name(template, "a template"))
    variable: Variable = handle_of(request.remote, request.send(v1.AddVariableResponse).variable)
    return variable


def _set_initial(request: Request[v1.AddVariableRequest] | Request[v1.AddSlotRequest], initializer: Initial) -> None:
    initial = request.fields.initial
    if isinstance(initializer, Initializer | str):
        initial.initializer = str(initializer)
    elif isinstance(initializer, Handle):
        initial.expression = request.name(initializer, "an initial value")
    elif is_array(initializer) or is_text(initializer):
        request.place(initializer, initial.value)
    elif initializer is not None:
        initial.initializer = spelled(initializer)
