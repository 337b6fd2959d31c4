"""Keras's models."""

import errno
import functools
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from google.protobuf.message import Message

from tensord import _compute, v1
from tensord._channel import Response
from tensord._compute import Feeds, add_feeds, as_list
from tensord._errors import InvalidArgumentError
from tensord._file_transfer import stream_file
from tensord._function import ModelFunction
from tensord._keras_config import Identifier, keras_object
from tensord._layers import Layer, layer_of
from tensord._local_files import Draft, PathLike, size_of
from tensord._remote import RemoteSession
from tensord._request import Request
from tensord._strings import as_strings, is_text, is_text_list
from tensord._tensor import TensorList, Variable, named_tensor, text_tensor
from tensord._terms import Handle, call_term, is_tensor_like
from tensord._training import FitProgress, History, Verbosity, follow_fit, ordered_logs
from tensord._values import SparseArray, Value, dense, is_array, is_scipy_sparse, is_sparse, payload_of

_Training = TypeVar("_Training", v1.TrainOnBatchRequest, v1.FitRequest, v1.EvaluateModelRequest)
_FORMATS = {".keras": v1.MODEL_FORMAT_KERAS, ".tensord": v1.MODEL_FORMAT_TENSORD}


def _positive(count: int, what: str) -> int:
    if count < 1:  # The server would take zero for its default.
        raise InvalidArgumentError(f"{what} is {count}; give 1 or more")
    return count


class Model(Layer, kind=v1.OBJECT_KIND_MODEL):
    """A Functional, Sequential or traced model in a session.

    Several inputs or targets are a list of arrays, or a dict with just the model's keys. Data may also be tensors or
    text, and so stay on the server. For an input of strings, a list of str is data.
    """

    @property
    def layers(self) -> list[Layer]:
        """In order, without inputs and ops."""
        return [layer_of(self._term.remote, info) for info in self._describe().layers]

    @property
    def functions(self) -> list[str]:
        """Of a traced model, the subscripts that give its functions. Any other has none."""
        return list(self._describe().layer.functions)

    @property
    def weights_by_path(self) -> dict[str, Variable]:
        """Of a traced model, `weights` in order and under their paths."""
        description = self._describe()
        return self._by_path(description.weight_paths, description.weights)

    @property
    def state(self) -> dict[str, Variable]:
        """Of a traced model, the variables that are no weights, such as its optimizer's, under their paths."""
        description = self._describe()
        return self._by_path(description.state_paths, description.state)

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        if name is not None and index is None:
            layer: Layer = self[name]
            return layer
        if index is not None and name is None:
            return self.layers[index]
        raise TypeError("give either the name or the index of a layer")

    def summary(self, print_fn: Callable[[str], object] = print) -> None:
        """Prints Keras's table of the layers."""
        print_fn(self._describe().summary.rstrip("\n"))

    def predict(self, x: Value, batch_size: int | None = None) -> Any:
        """The output in inference mode, or a list of several. By default all samples go in one call.

        The server then works in batches that fit its memory, wherever that cannot change the answer.
        """
        inputs = self._inputs(x)
        if batch_size is None:
            outputs = self._predict(inputs)
        else:
            batches = [self._predict(batch) for batch in _batches(inputs, _positive(batch_size, "the batch size"))]
            outputs = [np.concatenate([dense(part) for part in parts]) for parts in zip(*batches, strict=True)]
        return outputs[0] if len(outputs) == 1 else outputs

    def predict_on_batch(self, x: Value) -> Any:
        return self.predict(x)

    def compile(
        self,
        optimizer: Identifier = "rmsprop",
        loss: Identifier | Sequence[Identifier] = (),
        loss_weights: Sequence[float] | None = None,
        metrics: Sequence[Identifier] | None = None,
    ) -> None:
        """Gives it a new optimizer, a loss for all outputs or for each, and metrics that are computed for every one."""
        fields = v1.CompileModelRequest(
            model=self.name,
            optimizer=keras_object(optimizer),
            losses=[keras_object(each) for each in as_list(loss)],
            loss_weights=loss_weights,
            metrics=[keras_object(each) for each in as_list(metrics or ())],
        )
        self._request(fields).send(v1.CompileModelResponse)

    def train_on_batch(
        self,
        x: Value,
        y: Value = None,
        sample_weight: Value = None,
        *,
        feeds: Feeds | None = None,
        request_id: str = "",
    ) -> dict[str, float]:
        """Makes one step, and gives the loss and the metrics from before it."""
        request = self._with_data(v1.TrainOnBatchRequest(request_id=request_id), feeds, x, y, sample_weight)
        return ordered_logs(request.send(v1.TrainOnBatchResponse).logs)

    def fit(
        self,
        x: Value,
        y: Value = None,
        batch_size: int = 32,
        epochs: int = 1,
        verbose: Verbosity = "auto",
        *,
        validation_data: Sequence[Value] | None = None,
        shuffle: bool = True,
        sample_weight: Value = None,
        initial_epoch: int = 0,
        seed: int = 0,
        callback: Callable[[FitProgress], object] | None = None,
        feeds: Feeds | None = None,
        request_id: str = "",
    ) -> History:
        """Trains on the server, which commits each epoch. The timeout is for each report.

        `callback` is called a few times a second and at each commit, and stops the training if it raises. The server
        does not wait for it, and so may have committed further epochs by then.
        """
        fields = v1.FitRequest(
            request_id=request_id,
            epochs=_positive(epochs, "the number of epochs"),
            batch_size=_positive(batch_size, "the batch size"),
            shuffle=shuffle,
            seed=seed,
            initial_epoch=initial_epoch,
        )
        request = self._with_data(fields, feeds, x, y, sample_weight)
        if validation_data is not None:
            if not isinstance(validation_data, list | tuple) or len(validation_data) not in (2, 3):
                raise TypeError("validation_data is (x, y) or (x, y, sample_weight)")
            self._add_dataset(request, fields.validation_data, *validation_data)
        return follow_fit(request, verbose, callback)

    def evaluate(
        self,
        x: Value,
        y: Value = None,
        batch_size: int = 32,
        *,
        sample_weight: Value = None,
        feeds: Feeds | None = None,
    ) -> dict[str, float]:
        """The loss and the metrics in inference mode, as means over the samples."""
        fields = v1.EvaluateModelRequest(batch_size=_positive(batch_size, "the batch size"))
        request = self._with_data(fields, feeds, x, y, sample_weight)
        response = request.deliver(lambda: request.remote.call(fields, v1.EvaluateModelResponse, reads_only=True))
        return ordered_logs(response.logs)

    def load_weights(self, path: PathLike) -> None:
        """Takes the weights in a `.weights.h5`, `.keras`, `.h5` or `.tensord` file on this machine, all or none."""
        request = self._request(v1.LoadWeightsHeader(model=self.name))
        response = request.deliver(
            lambda: _send_file(
                request.remote, path, v1.LoadWeightsRequest(header=request.fields), v1.LoadWeightsResponse
            )
        )
        for warning in response.warnings:
            warnings.warn(f"{path}: {warning}", stacklevel=2)

    def save(self, path: PathLike, *, include_optimizer: bool = True) -> None:
        """Writes a `.keras` file on this machine, or for a traced model a `.tensord` file, whole or not at all."""
        if os.fspath(path).endswith((".h5", ".hdf5")):
            raise InvalidArgumentError(
                f"models are saved in the .keras format, which Keras would not open as {path}; end the name in .keras"
            )
        wanted = _FORMATS.get(Path(path).suffix)
        request = self._request(v1.SaveModelRequest(model=self.name, skip_compile=not include_optimizer, format=wanted))
        transport = request.remote.transport

        def consume(parts: Iterator[v1.SaveModelResponse]) -> None:
            draft.fill(meter.track(draft, (part.data for part in parts)))

        with Draft(path) as draft, transport.meter(f"saving {path}") as meter:
            request.deliver(lambda: transport.download(request.fields, v1.SaveModelResponse, consume))
            draft.commit()

    def _by_path(self, paths: Sequence[str], infos: Sequence[v1.TensorInfo]) -> dict[str, Variable]:
        if len(paths) != len(infos):
            raise InvalidArgumentError(f"{self.name} is no traced model, so its weights have no paths; use `weights`")
        return {path: named_tensor(self._term.remote, info) for path, info in zip(paths, infos, strict=True)}

    def _several(self, data: Value, side: Literal["input", "output"] = "input") -> list[Value]:
        if isinstance(data, Mapping):
            return self._in_order(data, side)
        return list(data) if isinstance(data, list | tuple) and data and all(map(is_tensor_like, data)) else [data]

    def _inputs(self, data: Value) -> list[Value]:
        """A list of str is also several expressions, so it takes the dtypes of the inputs to tell."""
        inputs = self._several(data)
        if not ((isinstance(data, list | tuple) and any(map(is_text, data))) or any(map(is_text_list, inputs))):
            return inputs
        described = self._function.info.inputs if self._function else self._describe().layer.inputs
        takes_strings = [info.dtype == "string" for info in described]
        if not any(takes_strings):
            return inputs
        if not isinstance(data, Mapping):
            inputs = [data] if len(takes_strings) == 1 else list(data)
        return [as_strings(each) if is_text_list(each) else each for each in inputs]

    def _with_data(self, fields: _Training, feeds: Feeds | None, *data: Value) -> Request[_Training]:
        fields.model = self.name
        request = self._request(fields)
        self._add_dataset(request, fields.data, *data)
        add_feeds(request, feeds)
        return request

    def _add_dataset(
        self, request: Request[Any], dataset: v1.Dataset, x: Value, y: Value, sample_weight: Value = None
    ) -> None:
        dataset.x.extend([request.expression(each) for each in self._inputs(x)])
        if y is not None:
            dataset.y.extend([request.expression(each) for each in self._several(y, "output")])
        if sample_weight is not None:
            dataset.sample_weight.extend([request.expression(each) for each in self._several(sample_weight, "output")])

    @functools.cached_property
    def _function(self) -> ModelFunction | None:
        """The fastest way to run it, which is closed to one that has only a path or is not built."""
        if not (self.name.isidentifier() and self._describe().layer.inputs):
            return None
        info = self._request(v1.DescribeFunctionRequest(name=self.name)).send(v1.DescribeFunctionResponse).function
        return ModelFunction(self._term.remote, info, gives_list=True)

    def _predict(self, inputs: list[Value]) -> list[Value]:
        # In an expression, a model also takes sparse values for its dense inputs.
        if self._function and not any(isinstance(x, Handle | str) or is_sparse(x) for x in inputs):
            shapes = iter(info.shape for info in self._function.info.inputs)
            outputs: list[Value] = self._function.call([_as_column(x, next(shapes, ())) for x in inputs])
            return outputs
        inputs = [text_tensor(self._term.remote, x) if isinstance(x, str) else x for x in inputs]
        call = call_term("__call__", [self, inputs[0] if len(inputs) == 1 else inputs], {})
        return _compute.evaluate(self._term.remote, [TensorList(call)])


def _as_column(x: Value, wanted: Sequence[int]) -> Value:
    """As in Keras, a last axis of size 1 may be left out, as it is from a column of a table or a list of sentences."""
    if len(wanted) < 2 or wanted[-1] != 1:
        return x
    array = x if is_array(x) else payload_of(x).value()
    return np.expand_dims(array, -1) if np.ndim(array) == len(wanted) - 1 else array


def _batches(inputs: list[Value], size: int) -> Iterator[list[Value]]:
    if any(isinstance(x, str | SparseArray) for x in inputs):
        raise TypeError("text and a SparseArray cannot be cut into batches; leave batch_size out")
    inputs = [x.tocsr() if is_scipy_sparse(x) else x for x in inputs]
    counts = [x.shape[0] if is_scipy_sparse(x) else len(x) for x in inputs]
    if len(set(counts)) != 1:
        raise InvalidArgumentError(f"the inputs have {counts} samples; give each the same number")
    for start in range(0, max(counts[0], 1), size):
        yield [x[start : start + size] for x in inputs]


def _send_file(remote: RemoteSession, path: PathLike, first: Message, response_type: type[Response]) -> Response:
    if Path(path).is_dir():
        fault = (
            "a TensorFlow SavedModel, which tensord does not read; "
            "load it in Keras and save it with model.save('NAME.keras')"
            if Path(path, "saved_model.pb").exists()
            else "a folder; give a .keras or .h5 file, or a .tensord one"
        )
        raise IsADirectoryError(errno.EISDIR, f"{os.fspath(path)} is {fault}")
    with open(path, "rb") as file, remote.transport.meter(f"loading {path}") as meter:
        meter.expect(file, size_of(file))
        return stream_file(remote, first, file, meter, response_type)


def load_model(remote: RemoteSession, path: PathLike, header: v1.LoadModelHeader) -> Model:
    header.session = remote.name
    response = _send_file(remote, path, v1.LoadModelRequest(header=header), v1.LoadModelResponse)
    for warning in response.warnings:
        warnings.warn(f"{path}: {warning}", stacklevel=3)
    model: Model = layer_of(remote, response.model)
    return model
