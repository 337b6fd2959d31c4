"""The targets of training, which Keras never declares."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import tree
from keras.src.backend import compute_output_spec

from keras_tensord.exporting.signature import Spec, leaf_names, leaves, named, packed
from keras_tensord.exporting.trials import attempt


def _dense(output: Spec) -> Spec:
    return Spec(output.shape, keras.config.floatx())


def _sparse(output: Spec) -> Spec:
    return Spec(output.shape[:-1] or output.shape, "int32")


def _target_for(loss: Any, output: Spec) -> Spec | None:
    if loss is None:
        return None
    function = keras.losses.get(loss)
    name = getattr(getattr(function, "fn", function), "__name__", type(function).__name__).lower()
    if name == "ctc":
        return Spec((output.shape[0], None), "int32")
    if name == "circle" or (name.startswith("sparse") and "crossentropy" in name):
        return _sparse(output)
    y_pred = keras.KerasTensor(output.shape, output.dtype)
    fits = not isinstance(attempt(compute_output_spec, function, y_pred, y_pred), Exception)
    return _dense(output) if fits else _sparse(output)


def _targets_for(losses: Any, outputs: Any, output_names: list[str]) -> Any:
    if isinstance(losses, dict):
        by_name = outputs if isinstance(outputs, dict) else dict(zip(output_names, leaves(outputs), strict=True))
        targets = {key: _targets_for(loss, by_name[key], []) for key, loss in losses.items() if loss is not None}
        is_whole = not isinstance(outputs, dict) and len(targets) == len(by_name)
        return packed(outputs, (targets[name] for name in by_name)) if is_whole else targets
    each = tree.flatten(losses) if tree.is_nested(losses) else [losses] * len(leaves(outputs))
    return packed(outputs, map(_target_for, each, leaves(outputs)))


def likely_targets(model: Any, outputs: Any, output_names: list[str]) -> Iterator[Any]:
    """Structures of `Spec`, the most likely first. None is for a model that needs no targets."""
    guesses = [None, *(packed(outputs, map(kind, leaves(outputs))) for kind in (_dense, _sparse))]
    if model._compile_loss is not None:
        by_losses = attempt(_targets_for, model.loss, outputs, output_names)
        guesses = [*guesses[1:], None] if isinstance(by_losses, Exception) else [by_losses, None]
    for targets in guesses:
        flat = leaves(targets)
        names = leaf_names(targets, "output", output_names)
        yield packed(
            targets, (named(spec, "y" if len(flat) == 1 else f"y_{n}") for spec, n in zip(flat, names, strict=True))
        )


def sample_weights_for(targets: Any) -> Any:
    """One for each loss: a dense target has an axis of classes or values more, and a sparse one has none."""

    def weights(y: Spec) -> Spec:
        return Spec(y.shape[:-1] or y.shape if "float" in y.dtype else y.shape, keras.config.floatx())

    return named(packed(targets, map(weights, leaves(targets))), "sample_weight")
