"""What a session holds besides tensors, and its names."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from tensord import _compute, _file_transfer, _local_checkpoints, _models, _objects, v1
from tensord._backend import Backend
from tensord._checkpoint_transfer import on_server
from tensord._checkpoints import Checkpoint
from tensord._compute import as_list
from tensord._errors import InvalidArgumentError, NotFoundError
from tensord._function import Function, find_function
from tensord._keras_config import config_json
from tensord._layers import Layer, Precision, layer_of
from tensord._local_files import Draft, PathLike, size_of
from tensord._models import Model
from tensord._objects import Children, ContainerKind, Initial, Object, Trackable
from tensord._request import Request
from tensord._tensor import Tensor, TensorList, Variable, named_tensor
from tensord._terms import Handle, Operand, Reference
from tensord._traced import Signature, Variables, create_traced_model
from tensord._values import DType

_Anything = object  # Within the class, `object` is a method.


class SessionContents(Backend):
    """The part of a Session that finds names, and makes layers, models, objects, checkpoints and files."""

    def describe(self) -> v1.DescribeSessionResponse:
        """Its settings, and its tensors, functions and objects in order of name."""
        return self._remote.call(v1.DescribeSessionRequest(), v1.DescribeSessionResponse)

    def __getitem__(self, name: str) -> Any:
        """The Variable, Tensor, TensorList, Function, Object, Layer or Model of a name or a path."""
        # Each call refuses what is of another kind.
        with suppress(InvalidArgumentError):
            found = self._remote.call(v1.DescribeObjectRequest(object=name), v1.DescribeObjectResponse)
            return _objects.handle_of(self._remote, found.object)
        if not name.isidentifier():
            raise InvalidArgumentError(f"'{name}' is no name, nor the path of an object; use session.expression")
        with suppress(InvalidArgumentError):
            return find_function(self._remote, name)
        tensors = _compute.describe(self._remote, name)
        if len(tensors) == 1 and tensors[0].name:
            return named_tensor(self._remote, tensors[0])
        return TensorList(Reference(name, self._remote, tensors[0].generation if tensors else 0), len(tensors))

    def __contains__(self, name: str) -> bool:
        try:
            self[name]
        except NotFoundError:
            self._config()  # It may be the session that is missing.
            return False
        return True

    __iter__ = None  # Or Python would try the subscripts 0, 1, and so on.

    def release(self, *names: Handle | str) -> None:
        """Drops names, all or none. Memory goes once nothing else needs it."""
        request = Request(self._remote, v1.ReleaseRequest())
        request.fields.names.extend([request.name(name, "released") for name in names])
        request.send(v1.ReleaseResponse)

    def layer(self, class_name: str, /, *, name: str | None = None, **config: _Anything) -> Layer:
        """Makes one of Keras's layers from the arguments of its constructor: `layer("Dense", units=8)`."""
        request = v1.CreateLayerRequest(name=name, class_name=class_name, config=config_json(config))
        layer: Layer = layer_of(self._remote, self._remote.call(request, v1.CreateLayerResponse).layer)
        return layer

    def model(self, inputs: Operand, outputs: Operand, name: str | None = None) -> Model:
        """Makes a Functional model of the layer calls and ops between some tensors."""
        request = Request(self._remote, v1.CreateModelRequest(name=name))
        request.fields.outputs.extend([request.expression(output) for output in as_list(outputs)])
        return _create_model(request, as_list(inputs))

    def sequential(self, layers: Sequence[Layer | Tensor | str], name: str | None = None) -> Model:
        """Makes a Sequential model. A placeholder before the layers builds it at once."""
        request = Request(self._remote, v1.CreateModelRequest(name=name))
        inputs = [first for first in layers[:1] if isinstance(first, Tensor)]
        request.fields.layers.extend([request.name(layer, "a layer") for layer in layers[len(inputs) :]])
        return _create_model(request, inputs)

    def traced_model(
        self,
        functions: Mapping[str, Signature | Function],
        weights: Variables | None = None,
        state: Variables | None = None,
        class_name: str = "Model",
        name: str | None = None,
    ) -> Model:
        """Makes a model that runs `functions["predict"]`, and is saved as a `.tensord` file.

        It shares the variables, which are given by path. Any other that a function uses joins the `state`.
        """
        request = Request(self._remote, v1.CreateTracedModelRequest(name=name, class_name=class_name))
        return create_traced_model(request, functions, weights or {}, state or {})

    def load_model(
        self,
        path: PathLike,
        name: str | None = None,
        compile: bool = True,
        replace: bool = False,
        precision: Precision | None = None,
    ) -> Model:
        """Reads a local `.keras`, `.h5` or `.tensord` file. With `replace`, it takes `name` from whatever has it.

        The model infers with `precision`, or by default as the file says. Training and saving ignore it.
        """
        if precision not in (None, *get_args(Precision)):
            raise InvalidArgumentError(f"{precision!r} is not a precision; use one of {', '.join(get_args(Precision))}")
        header = v1.LoadModelHeader(name=name, replace=replace, skip_compile=not compile, precision=precision)
        return _models.load_model(self._remote, path, header)

    def object(self, children: "Children" = (), name: str | None = None, kind: ContainerKind = "object") -> Object:
        """Makes a trackable object, such as a tf.Module. The children are a dict, or for a list its items."""
        fields = v1.CreateObjectRequest(name=name, kind=_objects.container_kind(kind))
        return _objects.create_object(Request(self._remote, fields), children)

    def template(self, scope_name: str, name: str | None = None) -> Object:
        """Makes an object for `capture_dependencies`."""
        fields = v1.CreateObjectRequest(name=name, kind=v1.OBJECT_KIND_TEMPLATE, scope_name=scope_name)
        return _objects.create_object(Request(self._remote, fields), ())

    def add_variable(
        self,
        name: str,
        shape: Sequence[int] = (),
        dtype: DType | None = None,
        initializer: Initial = None,
        trainable: bool = True,
    ) -> Variable:
        """As `Object.add_variable`, with no parent. `name` is its own name; the one in the session is generated."""
        fields = v1.AddVariableRequest(name=name, trainable=trainable, keep_as="")
        return _objects.add_variable(Request(self._remote, fields), shape, dtype, initializer)

    def name_object(self, trackable: "Trackable", name: str | None = None) -> Any:
        """Gives one more name to an object or a variable, which keeps it whatever becomes of its edges."""
        request = Request(self._remote, v1.NameObjectRequest(name=name))
        request.fields.object = request.name(trackable, "named")
        return _objects.handle_of(self._remote, request.send(v1.NameObjectResponse).object)

    def run_initializers(self, *objects: "Trackable") -> int:
        """Returns these variables, and those of these objects, to their initial values. Gives their number."""
        request = Request(self._remote, v1.RunInitializersRequest())
        request.fields.objects.extend([request.name(each, "initialized") for each in objects])
        return request.send(v1.RunInitializersResponse).initialized_count if objects else 0

    def checkpoint(self, /, **children: "Trackable") -> Checkpoint:
        """As `tf.train.Checkpoint(**children)`."""
        fields = v1.CreateObjectRequest(kind=v1.OBJECT_KIND_CHECKPOINT)
        return Checkpoint(_objects.create_object(Request(self._remote, fields), children))

    def load_checkpoint(self, prefix: PathLike, name: str | None = None, *, in_session: bool = False) -> Checkpoint:
        """Builds the objects and variables that a checkpoint describes, and gives their root."""
        if not prefix:
            raise InvalidArgumentError("there is no checkpoint to load; give a prefix")
        # A restore builds only under a free name, and under any other would overwrite variables.
        request = v1.RestoreCheckpointRequest()
        with self._remote.new_name("loaded_") as request.root:
            with on_server(self._remote, prefix, in_session) as (request.prefix, request.alias):
                status = self._remote.call(request, v1.RestoreCheckpointResponse).status
            if status.warning:
                warnings.warn(status.warning, stacklevel=2)
            return Checkpoint(self.name_object(request.root, name))

    def latest_checkpoint(self, folder: PathLike, *, in_session: bool = False) -> str | None:
        """The prefix of the last numbered save in a folder, or None."""
        if not in_session:
            return _local_checkpoints.latest_checkpoint(Path(folder))
        request = v1.LatestCheckpointRequest(directory=os.fspath(folder))
        return self._remote.call(request, v1.LatestCheckpointResponse).prefix or None

    def list_variables(self, prefix: PathLike, *, in_session: bool = False) -> list[tuple[str, list[int]]]:
        """The keys of any checkpoint, with their shapes."""
        entries = self._read_metadata(prefix, in_session, entries_only=True).entries
        return [(entry.key, list(entry.shape)) for entry in entries]

    def object_metadata(self, prefix: PathLike, *, in_session: bool = False) -> v1.ObjectMetadataResponse:
        """The objects, edges, slots and entries of an object-based checkpoint."""
        return self._read_metadata(prefix, in_session, entries_only=False)

    def upload_file(self, path: PathLike, name: str) -> None:
        """Creates or replaces a file of the session."""
        with open(path, "rb") as file, self._remote.transport.meter(f"uploading {path}") as meter:
            meter.expect(file, size_of(file))
            _file_transfer.upload_file(self._remote, file, name, meter)

    def download_file(self, name: str, path: PathLike) -> None:
        """Writes one version of a file of the session, whole or not at all."""
        with Draft(path) as draft, self._remote.transport.meter(f"downloading {name}") as meter:
            _file_transfer.download_file(self._remote, name, draft, meter)
            draft.commit()

    def list_files(self, prefix: str = "") -> dict[str, int]:
        """The sizes of the session's files, by name."""
        return _file_transfer.list_files(self._remote, prefix)

    def delete_files(self, *names: str) -> None:
        """Deletes all or none."""
        self._remote.call(v1.DeleteFilesRequest(names=names), v1.DeleteFilesResponse)

    def _read_metadata(self, prefix: PathLike, in_session: bool, entries_only: bool) -> v1.ObjectMetadataResponse:
        request = v1.ObjectMetadataRequest(entries_only=entries_only)
        with on_server(self._remote, prefix, in_session) as (request.prefix, _):
            return self._remote.call(request, v1.ObjectMetadataResponse)


def _create_model(request: Request[v1.CreateModelRequest], inputs: Sequence[Operand]) -> Model:
    request.fields.inputs.extend([request.name(x, "an input") for x in inputs])
    model: Model = layer_of(request.remote, request.send(v1.CreateModelResponse).model)
    return model
