"""Traces a live model's functions, writes their file, and checks that."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from keras.src.backend.common import global_state
from keras.src.random.seed_generator import GLOBAL_SEED_GENERATOR

import tensord
from keras_tensord.engine.cell import Cell, synchronize
from keras_tensord.engine.connection import connection
from keras_tensord.engine.function import Traced
from keras_tensord.exporting.cleanup import released, replacing
from keras_tensord.exporting.comparing import difference, shapes_of, tolerance_for
from keras_tensord.exporting.entries import find_entries
from keras_tensord.exporting.errors import ExportError, place_of, summary
from keras_tensord.exporting.language_models import using_sampler
from keras_tensord.exporting.options import Options
from keras_tensord.exporting.rehearsal import Entry, Trial, call, distance
from keras_tensord.exporting.signature import distinct, leaves
from keras_tensord.exporting.sizes import SIZE_READINGS, SizeReading
from keras_tensord.exporting.trials import attempt
from keras_tensord.exporting.weights import optimizers_of

_REMEDY = (
    "Compute with keras.ops on ops.shape(x), not with Python or NumPy on a size; or fix the size in input_signature"
)
_UPDATE_TOLERANCE = 20  # Times that of outputs. Adam makes a step of full size from a gradient that is all rounding.


def write_model(model: Any, target: Path, options: Options) -> dict[str, Entry]:
    with using_sampler(model, options.sampler), replacing(target) as draft:
        entries = find_entries(model, options, batch_only=False)
        try:
            _write_somehow(model, entries, draft)
        except ExportError as error:
            specs = leaves(entries["predict"].inputs)
            if not any(spec.seen and spec.seen[1:] != spec.shape[1:] for spec in specs):
                raise
            entries = find_entries(model, options, batch_only=True)
            _write_somehow(model, entries, draft)
            warnings.warn(f"only the batch size of {target} is unknown, since {error}", stacklevel=3)
    return entries


def _write_somehow(model: Any, entries: dict[str, Entry], draft: Path) -> None:
    """Python code can read an unknown size in several ways. Any that gives a right file will do."""
    readings = dict.fromkeys(entries, 0)
    traces: dict[str, tuple[Traced, list[str]]] = {}
    first_errors: dict[str, ExportError] = {}

    def try_next(name: str, error: ExportError) -> None:
        first_errors.setdefault(name, error)
        traces.pop(name, None)
        readings[name] += 1
        if readings[name] == len(SIZE_READINGS):
            raise first_errors[name]

    while True:
        for name, entry in entries.items():
            while name not in traces:
                try:
                    traces[name] = _trace(name, entry, SIZE_READINGS[readings[name]])
                except ExportError as error:
                    try_next(name, error)
        faults = _write_and_check(model, entries, traces, draft)
        if not faults:
            return
        for name, fault in faults.items():
            try_next(name, ExportError(f"the file's {name} would differ from the model's: {fault}. {_REMEDY}"))


def _trace(name: str, entry: Entry, reading: type[SizeReading]) -> tuple[Traced, list[str]]:
    with reading([trial.reshapes for trial in entry.trials]):
        outcome: tuple[Traced, list[str]] | Exception = attempt(entry.trace, [x.shape for x in leaves(entry.inputs)])
    if isinstance(outcome, Exception):
        raise ExportError(
            f"{name} fails{place_of(outcome)} when sizes are unknown: {summary(outcome)}. {_REMEDY}"
        ) from outcome
    return outcome


def _paths(model: Any, used: list[Cell]) -> tuple[dict[str, Cell], dict[str, Cell]]:
    """Of the weights and of the state. An optimizer is there whole and in order, for `load_weights`."""
    weights = {variable.cell: variable.path for variable in model.weights}
    state: dict[Cell, str] = {}
    is_used = set(used).__contains__
    for prefix, optimizer in optimizers_of(model).items():
        if any(is_used(variable.cell) for variable in optimizer.variables):
            state |= {v.cell: f"{prefix}/{v.path.rpartition('/')[2]}" for v in optimizer.variables}
    others = [*model.variables, *model.metrics_variables, *getattr(getattr(model, "sampler", None), "variables", ())]
    if generator := global_state.get_global_attribute(GLOBAL_SEED_GENERATOR):
        others.append(generator.state)
    known = {variable.cell: variable.path for variable in others}
    for cell in used:
        if cell not in weights:
            state.setdefault(cell, known.get(cell, "variable"))

    def by_path(paths: dict[Cell, str]) -> dict[str, Cell]:
        return dict(zip(distinct(list(paths.values())), paths, strict=True))

    return by_path(weights), by_path(state)


def _write_and_check(
    model: Any, entries: dict[str, Entry], traces: dict[str, tuple[Traced, list[str]]], draft: Path
) -> dict[str, str]:
    """Gives the faults of the file's functions."""
    weights, state = _paths(model, [cell for traced, _ in traces.values() for cell in (*traced.reads, *traced.writes)])
    signatures = {
        name: tensord.Signature(traced.function, [spec.name for spec in leaves(entries[name].inputs)], outputs)
        for name, (traced, outputs) in traces.items()
    }
    of_weights, of_state = ({path: cell.remote() for path, cell in group.items()} for group in (weights, state))
    synchronize()
    with connection().calling() as session:
        with released(session.traced_model(signatures, of_weights, of_state, class_name=type(model).__name__)) as made:
            made.save(draft)
        with released(session.load_model(draft)) as loaded:
            found = [*loaded.weights_by_path.values(), *loaded.state.values()]
            copies = dict(zip([*weights.values(), *state.values()], found, strict=False))
            faults: dict[str, str] = {}
            for name, entry in entries.items():
                for trial in entry.trials:
                    fault = _fault(loaded[name], trial, copies, traces[name], tolerance_for(model))
                    if fault:
                        faults.setdefault(name, f"for inputs of {shapes_of(trial.inputs)}, {fault}")
    return faults


def _fault(
    function: tensord.Function,
    trial: Trial,
    copies: dict[Cell, tensord.Variable],
    trace: tuple[Traced, list[str]],
    tolerance: float,
) -> str | None:
    """Runs a function of the file, and then sets the file's variables back to the model's."""
    traced, names = trace
    outputs = attempt(call, function, trial.inputs)
    if isinstance(outputs, Exception):
        return f"it fails with {summary(outputs)}"
    moved = connection().session.eval(
        [distance(copies[cell], cell.remote()) for cell in traced.writes] or [0],
        updates={copies[cell]: cell.remote() for cell in traced.writes},
    )
    if names != list(trial.outputs):
        return f"its outputs are {names} in place of {list(trial.outputs)}"
    faults = [difference(repr(name), y, trial.outputs[name], tolerance) for name, y in zip(names, outputs, strict=True)]
    changes = dict(zip(traced.writes, moved, strict=False))
    for is_trainable in True, False:
        found, wanted = (
            np.array(sum(float(far) for cell, far in each.items() if cell.remote().trainable == is_trainable), float)
            for each in (changes, trial.changes)
        )
        faults.append(difference("the update of its variables", found, wanted, _UPDATE_TOLERANCE * tolerance))
    return next(filter(None, faults), None)
