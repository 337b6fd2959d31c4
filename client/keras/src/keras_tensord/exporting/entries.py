"""The functions that a model's file has."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import keras
from keras import tree

from keras_tensord.engine.dtypes import narrowed
from keras_tensord.engine.tensor import Tensor, as_tensor, op
from keras_tensord.exporting.errors import ExportError, place_of, summary
from keras_tensord.exporting.examples import example
from keras_tensord.exporting.language_models import generates, stop_tokens_of
from keras_tensord.exporting.options import Options
from keras_tensord.exporting.readers import with_dtypes
from keras_tensord.exporting.rehearsal import Entry, Trial
from keras_tensord.exporting.signature import (
    Data,
    Spec,
    built_inputs,
    call_parameters,
    graph_of,
    has_call,
    leaf_names,
    leaves,
    packed,
)
from keras_tensord.exporting.targets import likely_targets, sample_weights_for
from keras_tensord.exporting.trials import attempt, find_trials, loosened
from keras_tensord.src.layer import reads_wide_ids

_Run = Callable[[Any], dict[str, Any]]


def _narrowing(model: Any, run: _Run) -> _Run:
    """The file takes the declared dtypes. Keras computes with 32 bits, but a lookup or a hash needs all of an id."""
    kept = "int64" if reads_wide_ids(model) else ""

    def narrow(x: Tensor) -> Any:
        dtype = x.type.dtype
        return x if dtype in (kept, narrowed(dtype)) else op("cast")(x, dtype)

    return lambda inputs: run(packed(inputs, map(narrow, leaves(inputs))))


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

    def outputs(self, trials: list[Trial]) -> Any:
        """As `Spec`s. What differs between the trials is unknown."""
        first, last = (trial.outputs.values() for trial in (trials[0], trials[-1]))
        shapes = [
            tuple(size if size == other else None for size, other in zip(a.shape, b.shape, strict=True))
            for a, b in zip(first, last, strict=True)
        ]
        return packed(self.structure, map(Spec, shapes, leaves(self.structure)))


def distinct(names: list[str]) -> list[str]:
    """Numbers the repeats."""
    taken: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for wanted in names:
        name = wanted
        while name in taken:
            repeats[wanted] = repeats.get(wanted, 0) + 1
            name = f"{wanted}_{repeats[wanted]}"
        taken[name] = None
    return list(taken)


def _predict_entry(model: Any, specs: Any, batch_only: bool) -> tuple[Entry, Any]:
    """Also gives its outputs."""
    prediction = _Prediction(model)
    run = _narrowing(model, prediction)
    entry = Entry(with_dtypes(model, specs, run), run)
    entry.inputs = loosened(entry, batch_only=batch_only)
    entry.trials = find_trials(model, entry)
    return entry, prediction.outputs(entry.trials)


def _step(model: Any, name: str) -> _Run:
    def run(data: Any) -> dict[str, Any]:
        model.reset_metrics()
        given = model._stateful_step(name)(keras.utils.pack_x_y_sample_weight(*data))
        if not isinstance(given, dict) or not given:
            raise ExportError(f"the model's {name} gives no logs; have it return a dict, such as {{'loss': loss}}")
        logs = {str(path[-1]): value for path, value in tree.flatten_with_path(given)}
        names = tree.flatten(model._flatten_metrics_in_order({key: key for key in logs}))
        return {key: logs[key] for key in sorted(names, key=lambda key: key != "loss")}

    return _narrowing(model, run)


def _batch_like(trial: Trial, specs: list[Spec]) -> list[Any]:
    """Targets or sample weights for a trial of `predict`. Their unknown sizes are those of its outputs or inputs."""
    outputs = list(trial.outputs.values())
    batch = []
    for place, spec in enumerate(specs):
        output = next((y for name, y in trial.outputs.items() if spec.name in (name, f"y_{name}")), None)
        output = outputs[min(place, len(outputs) - 1)] if output is None else output
        sizes = [*output.shape, *trial.inputs[0].shape[output.ndim :], *[2] * len(spec.shape)]
        shape = tuple(size or sizes[axis] for axis, size in enumerate(spec.shape))
        batch.append(example(spec, shape, [], classes=output.shape[-1] if output.ndim > len(shape) else 2))
    return batch


def _step_entry(model: Any, name: str, data: Data, predictions: list[Trial]) -> Entry:
    entry = Entry(tuple(data), _step(model, name))
    for trial in predictions:
        batch = [*trial.inputs, *_batch_like(trial, leaves(data.y)), *_batch_like(trial, leaves(data.sample_weight))]
        if model._takes_state(name):  # Such a step cannot build what it is given.
            model._symbolic_build(data_batch=packed(entry.inputs, batch))
        entry.trials.append(entry.rehearse(batch))
    return entry


def _like_outputs(given: Any, outputs: Any) -> Any:
    """Where an example of a target has a size that the output leaves unknown, so does it."""
    shapes = [spec.shape for spec in leaves(outputs)]

    def opened(place: int, spec: Spec) -> Spec:
        output = shapes[min(place, len(shapes) - 1)]
        shape = [None if output[axis : axis + 1] == (None,) else size for axis, size in enumerate(spec.shape)]
        shape = shape if spec.is_one_case else list(spec.shape)
        return replace(spec, shape=tuple(shape), dtype=spec.dtype or keras.config.floatx())

    return packed(given, (opened(place, spec) for place, spec in enumerate(leaves(given))))


def _step_entries(model: Any, options: Options, predict: Entry, outputs: Any) -> dict[str, Entry]:
    given = options.data
    guesses = likely_targets(model, outputs, list(predict.trials[0].outputs))
    refusals = []
    for y in guesses if given.y is None else [_like_outputs(given.y, outputs)]:
        weights = _like_outputs(given.sample_weight, outputs)
        if weights is None and options.sample_weight:
            weights = sample_weights_for(y)
        data = Data(predict.inputs, y, weights)
        outcome = attempt(_step_entry, model, "train_step", data, predict.trials)
        if isinstance(outcome, Entry):
            entries = {"train_step": outcome}
            tests = attempt(_step_entry, model, "test_step", data, predict.trials)
            if isinstance(tests, Entry):
                entries["test_step"] = tests
            else:
                warnings.warn(f"the file has no test_step, since the model's own fails: {summary(tests)}", stacklevel=2)
            return entries
        refusals.append((y, outcome))
    y, error = refusals[0]
    targets = ", ".join(f"{spec.dtype} {spec.shape}" for spec in leaves(y)) or "none"
    raise ExportError(
        f"the train_step of {model.name!r} fails{place_of(error)} (its targets: {targets}): "
        f"{summary(error)}. If it takes other data, give input_signature=(x, y)"
    ) from error


def _generate_entry(model: Any, predict: Entry, stop_token_ids: Any) -> dict[str, Entry]:
    if getattr(model, "sampler", None) is None:
        raise ExportError(f"the model {model.name!r} has no sampler for generate; compile it, or give sampler='greedy'")
    is_auto = isinstance(stop_token_ids, str)
    stops = tuple(map(int, stop_tokens_of(model.preprocessor) if is_auto else stop_token_ids or ()))

    def run(inputs: Any) -> dict[str, Any]:
        outputs = model.generate_step(inputs, stop_token_ids=stops or None)
        return dict(zip(leaf_names(outputs, "output"), leaves(outputs), strict=True))

    entry = Entry(predict.inputs, _narrowing(model, run))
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
    for name, (predict, outputs) in parts.items():
        try:
            if options.data.x is not None:
                predict, outputs = _predict_entry(getattr(model, name), options.data.x, batch_only)
            steps = _step_entries(model, options, predict, outputs) if options.train else {}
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
    predict, outputs = _predict_entry(model, options.data.x, batch_only)
    entries = {"predict": predict}
    if options.train:
        entries |= _step_entries(model, options, predict, outputs)
    if generates(model):
        entries |= _generate_entry(model, predict, options.stop_token_ids)
    return entries
