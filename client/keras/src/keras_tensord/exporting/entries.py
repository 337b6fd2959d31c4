"""The functions that a model's file has."""

import warnings
from typing import Any

import keras
from keras import tree

from keras_tensord.engine.tensor import as_tensor
from keras_tensord.exporting.errors import ExportError
from keras_tensord.exporting.language_models import generates, stop_tokens_of
from keras_tensord.exporting.options import Options
from keras_tensord.exporting.readers import with_dtypes
from keras_tensord.exporting.rehearsal import Entry, narrowing
from keras_tensord.exporting.signature import (
    Spec,
    built_inputs,
    call_parameters,
    distinct,
    graph_of,
    has_call,
    leaf_names,
    leaves,
    packed,
)
from keras_tensord.exporting.sizes import SizeReading
from keras_tensord.exporting.training import step_entries
from keras_tensord.exporting.trials import attempt, find_trials, loosened


class _Prediction:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.structure: Any = None
        """That of the outputs, once it has run."""

    def __call__(self, x: Any) -> dict[str, Any]:
        if len(call_parameters(self._model)) > 1 and isinstance(x, list | tuple):
            outputs = self._model(*x)
        else:
            outputs = self._model._stateful_step("predict_step")(keras.utils.pack_x_y_sample_weight(x))
        self.structure = tree.map_structure(lambda y: y if y is None else as_tensor(y).type.dtype, outputs)
        names = leaf_names(outputs, "output", getattr(graph_of(self._model), "output_names", None))
        return dict(zip(distinct(names), leaves(outputs), strict=True))

    def outputs(self, entry: Entry) -> Any:
        """As `Spec`s. A size is unknown if the trials differ in it, or, but for the last, if a trace cannot tell it."""
        first, last = ([y.shape for y in entry.trials[place].outputs.values()] for place in (0, -1))
        structure = self.structure
        with SizeReading([]):
            outcome = attempt(entry.trace, [spec.shape for spec in leaves(entry.inputs)])
        traced = first if isinstance(outcome, Exception) else [y.type.shape for y in outcome[0].result]
        shapes = [
            tuple(
                size if size == b[axis] and (c[axis : axis + 1] != (None,) or 0 < axis == len(a) - 1) else None
                for axis, size in enumerate(a)
            )
            for a, b, c in zip(first, last, traced, strict=True)
        ]
        return packed(structure, map(Spec, shapes, leaves(structure)))


def _predict_entry(model: Any, specs: Any, batch_only: bool) -> tuple[Entry, _Prediction]:
    prediction = _Prediction(model)
    run = narrowing(model, prediction)
    entry = Entry(with_dtypes(model, specs, run), run)
    entry.inputs = loosened(entry, batch_only=batch_only)
    entry.trials = find_trials(model, entry)
    return entry, prediction


def _generate_entry(model: Any, predict: Entry, stop_token_ids: Any) -> dict[str, Entry]:
    if getattr(model, "sampler", None) is None:
        raise ExportError(f"the model {model.name!r} has no sampler for generate; compile it, or give sampler='greedy'")
    is_auto = isinstance(stop_token_ids, str)
    stops = tuple(map(int, stop_tokens_of(model.preprocessor) if is_auto else stop_token_ids or ()))

    def run(inputs: Any) -> dict[str, Any]:
        outputs = model.generate_step(inputs, stop_token_ids=stops or None)
        return dict(zip(leaf_names(outputs, "output"), leaves(outputs), strict=True))

    entry = Entry(predict.inputs, narrowing(model, run))
    try:
        entry.trials = find_trials(model, entry)
    except ExportError as error:
        warnings.warn(f"the file has no generate, since {error}", stacklevel=2)
        return {}
    return {"generate": entry}


def _entries_without_call(model: Any, options: Options, batch_only: bool) -> dict[str, Entry]:
    """A GAN or a VAE often has only a `train_step`. The models in it become functions under their attributes' names."""
    parts = {
        name: _predict_entry(part, built_inputs(part), batch_only)
        for name, part in vars(model).items()
        if isinstance(part, keras.Model) and built_inputs(part) is not None
    }
    error = ExportError(f"the model {model.name!r} has no `call`, and no built model in it; give it a `call`")
    for name, (predict, prediction) in parts.items():
        try:
            if options.data.x is not None:
                predict, prediction = _predict_entry(getattr(model, name), options.data.x, batch_only)
            steps = step_entries(model, options, predict, prediction.outputs(predict)) if options.train else {}
        except ExportError as refusal:
            error = refusal
            continue
        return {name: entry for name, (entry, _) in parts.items()} | {"predict": predict} | steps
    raise error


def find_entries(model: Any, options: Options, *, batch_only: bool) -> dict[str, Entry]:
    """With their trials. `batch_only` keeps the other sizes of an example or of a build."""
    if not has_call(model) and type(model).predict_step is keras.Model.predict_step:
        return _entries_without_call(model, options, batch_only)
    if options.data.x is None:
        raise ExportError(
            f"the inputs of the model {model.name!r} are not known; give input_signature, such as "
            "[keras.InputSpec(shape=(None, 8), dtype='float32')], or to the command --input 'float32[?,8]'"
        )
    predict, prediction = _predict_entry(model, options.data.x, batch_only)
    entries = {"predict": predict}
    if options.train:
        entries |= step_entries(model, options, predict, prediction.outputs(predict))
    if generates(model):
        entries |= _generate_entry(model, predict, options.stop_token_ids)
    return entries
