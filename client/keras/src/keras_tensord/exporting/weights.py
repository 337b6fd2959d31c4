"""Gives a Keras model the values of a file. This works on any backend."""

import re
from pathlib import Path
from typing import Any

import keras

import tensord
from keras_tensord.engine.connection import connection
from keras_tensord.exporting.cleanup import released
from keras_tensord.exporting.errors import ExportError

_Saved = dict[str, tensord.Variable]


def optimizers_of(model: Any) -> dict[str, Any]:
    """By the first part of their variables' paths in a file: the compiled one's name, and the others' attributes."""
    compiled = getattr(model, "optimizer", None)
    others = {
        name: value
        for name, value in vars(model).items()
        if isinstance(value, keras.optimizers.Optimizer) and value is not compiled
    }
    return ({compiled.name: compiled} if compiled else {}) | others


def _mismatch(variables: list[Any], saved: _Saved) -> str | None:
    if len(variables) != len(saved):
        return f"it has {len(variables)} variables, but the file has {len(saved)}"
    for variable, (path, value) in zip(variables, saved.items(), strict=True):
        if tuple(variable.shape) != tuple(value.shape) or ("float" in variable.dtype) != ("float" in value.dtype):
            own = f"{variable.path} is {variable.dtype} {tuple(variable.shape)}"
            return f"{own}, but the file's {path} is {value.dtype} {tuple(value.shape)}"
    return None


def _saved_optimizers(model: Any, state: _Saved) -> list[tuple[Any, _Saved]]:
    groups: dict[str, _Saved] = {}
    for path, value in state.items():
        groups.setdefault(path.partition("/")[0], {})[path] = value
    own = optimizers_of(model)
    pairs = [(own.get(name, model.optimizer), saved) for name, saved in groups.items() if f"{name}/iteration" in saved]
    return [(optimizer, saved) for optimizer, saved in pairs if optimizer is not None]


def _other_slots(optimizer: Any, saved: _Saved) -> str | None:
    """Two kinds of optimizer may keep as many variables, of other meanings."""

    def kinds(paths: Any) -> list[str]:
        return sorted({re.findall("[a-z]+", path)[-1] for path in paths})

    own, wanted = kinds(variable.path for variable in optimizer.variables), kinds(saved)
    return None if own == wanted else f"its variables end in {own}, but the file's in {wanted}"


def _weights_to_build_for(model: Any, optimizer: Any, saved: _Saved) -> Any:
    """None if it is built. A copy is tried, so that it stays as it is if the file does not fit."""
    parts = [model, *(part for part in vars(model).values() if isinstance(part, keras.Model))]
    faults = []
    for weights in [None] if optimizer.built else [part.trainable_variables for part in parts]:
        tried = optimizer
        if weights is not None:
            tried = type(optimizer).from_config(optimizer.get_config())
            tried.build(weights)
        if not (fault := _mismatch(tried.variables, saved) or _other_slots(tried, saved)):
            return weights
        faults.append(fault)
    raise ExportError(
        f"the optimizer {optimizer.name!r} is not like the file's: {faults[0]}; compile the model as the exported one "
        "was, or give optimizer=False"
    )


def take_weights(model: Any, path: Path, with_optimizers: bool) -> None:
    if not (model.built or model.weights):
        raise ExportError(f"the model {model.name!r} is not built, so it has no weights yet; call it on a batch first")
    with connection().calling() as session, released(session.load_model(path)) as loaded:
        if not loaded.functions:
            raise ExportError(f"{path} is no .tensord file; Keras reads its own with model.load_weights")
        weights = loaded.weights_by_path
        if fault := _mismatch(model.weights, weights):
            raise ExportError(f"the model {model.name!r} is not like that of {path}: {fault}")
        optimizers = _saved_optimizers(model, loaded.state) if with_optimizers and model.compiled else []
        builds = [_weights_to_build_for(model, optimizer, saved) for optimizer, saved in optimizers]
        wanted = [*weights.values(), *(value for _, saved in optimizers for value in saved.values())]
        values = session.eval(wanted) if wanted else []
    variables = list(model.weights)
    for (optimizer, _), trained in zip(optimizers, builds, strict=True):
        if trained is not None:
            optimizer.build(trained)
        variables += optimizer.variables
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.Normalization) and layer.weights:
            layer.finalize_state()  # It computes with a copy of its weights.
    model.predict_function = model.test_function = model.train_function = None
