"""The package's functions."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from keras_tensord.exporting.errors import ExportError


def export(
    model: Any,
    path: str | os.PathLike[str],
    input_signature: Any = None,
    train: bool = False,
    *,
    sample_weight: bool = False,
    sampler: Any = None,
    stop_token_ids: Sequence[int] | Literal["auto"] | None = "auto",
) -> None:
    """Traces a Keras model into a `.tensord` file, which is written only if it computes what the model does.

    Args:
        model: It keeps its weights and state.
        path: The file, which is replaced whole or not at all.
        input_signature: The model's inputs, in their structure: each a `keras.InputSpec` or `KerasTensor` with None
            for an unknown size, or an example array. With `train` it may be the tuple `(x, y)` or
            `(x, y, sample_weight)`. By default the inputs are those that the model was built with.
        train: Adds `train_step` and `test_step`, as the model is compiled.
        sample_weight: Has those take sample weights after the targets: one for each sample, or each of its steps.
        sampler: For the `generate` of a KerasHub language model, such as "greedy". By default the compiled one.
        stop_token_ids: Where `generate` stops. By default at the end token of the model's preprocessor, if it has one.
    """
    import keras

    from keras_tensord.exporting.options import Options
    from keras_tensord.exporting.signature import read_signature

    if isinstance(model, keras.utils.FeatureSpace):
        model = keras.Model(model.get_inputs(), model.get_encoded_features(), name=model.name)
    if not isinstance(model, keras.Model):
        raise TypeError(f"only a keras.Model is exported, not a {type(model).__name__}; put a layer in a Sequential")
    target = check_target(path)
    if train and not model.compiled:
        raise ExportError(f"the model {model.name!r} is not compiled, so it has no train_step; compile it first")
    if sample_weight and not train:
        raise ExportError("sample weights are for training; ask for that too, or leave them out")
    options = Options(read_signature(model, input_signature, train), train, sample_weight, sampler, stop_token_ids)
    if keras.backend.backend() == "tensord":
        from keras_tensord.exporting.writing import write_model

        write_model(model, target, options)
    else:
        from keras_tensord.exporting.other_backends import export_in_child

        export_in_child(model, target, options)


def load_weights(model: Any, path: str | os.PathLike[str], *, optimizer: bool = True) -> None:
    """Gives a Keras model, on any backend, the weights of a `.tensord` file that was exported from one like it.

    A compiled model also takes the optimizer's state, if the file has that and `optimizer` is true. After an error
    nothing has changed.
    """
    from keras_tensord.exporting.weights import take_weights

    take_weights(model, Path(path), with_optimizers=optimizer)


def check_target(path: str | os.PathLike[str]) -> Path:
    """Refuses at once what could only fail after all the work."""
    target = Path(path)
    if target.suffix != ".tensord":
        raise ExportError(f"the name of an exported model ends in .tensord, but it is {str(target)!r}")
    if target.is_dir():
        raise IsADirectoryError(f"{target} is a folder; name a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {target.parent} for {target.name}; make it first")
    return target
