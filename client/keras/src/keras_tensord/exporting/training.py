"""The `train_step` and `test_step` of a file."""

import warnings
from dataclasses import replace
from typing import Any

import keras
from keras import tree

from keras_tensord.exporting.errors import ExportError, place_of, summary
from keras_tensord.exporting.examples import example
from keras_tensord.exporting.options import Options
from keras_tensord.exporting.rehearsal import Entry, Run, Trial, narrowing
from keras_tensord.exporting.signature import (
    Data,
    Spec,
    leaves,
    packed,
)
from keras_tensord.exporting.targets import likely_targets, sample_weights_for
from keras_tensord.exporting.trials import attempt


def _step(model: Any, name: str) -> Run:
    def run(data: Any) -> dict[str, Any]:
        model.reset_metrics()
        given = model._stateful_step(name)(keras.utils.pack_x_y_sample_weight(*data))
        if not isinstance(given, dict) or not given:
            raise ExportError(f"the model's {name} gives no logs; have it return a dict, such as {{'loss': loss}}")
        logs = {str(path[-1]): value for path, value in tree.flatten_with_path(given)}
        names = tree.flatten(model._flatten_metrics_in_order({key: key for key in logs}))
        return {key: logs[key] for key in sorted(names, key=lambda key: key != "loss")}

    return narrowing(model, run)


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


def step_entries(model: Any, options: Options, predict: Entry, outputs: Any) -> dict[str, Entry]:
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
