"""Exports a model that lives on JAX, TensorFlow or PyTorch. A process has one backend, so a child does the work."""

import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
from keras import tree

from keras_tensord.exporting.cleanup import replacing
from keras_tensord.exporting.comparing import difference, shapes_of, tolerance_for
from keras_tensord.exporting.errors import ExportError, is_library, summary
from keras_tensord.exporting.options import Options
from keras_tensord.exporting.signature import call_parameters, has_call, leaves, packed


def _custom_modules(config: Any) -> Iterator[str]:
    if isinstance(config, dict) and "class_name" in config and isinstance(config.get("module"), str):
        yield config["module"]
    for part in config.values() if isinstance(config, dict) else config if isinstance(config, list | tuple) else ():
        yield from _custom_modules(part)


def _refusal(cause: str) -> ExportError:
    return ExportError(
        f"the model is on the backend {keras.backend.backend()}, and {cause}; run this program with "
        "KERAS_BACKEND=tensord KERAS_ALLOW_UNOFFICIAL_BACKEND=1, or save the model and run "
        "`keras-tensord export FILE.keras OUT.tensord --import MODULE`"
    )


def export_in_child(model: Any, target: Path, options: Options) -> None:
    if options.train and type(model).compile is not keras.Model.compile:
        raise _refusal("a .keras file would not keep what its own `compile` was given")
    with tempfile.TemporaryDirectory() as name, replacing(target) as draft:
        folder = Path(name)
        try:
            config = keras.saving.serialize_keras_object(model)
            keras.saving.save_model(model, folder / "model.keras")
        except Exception as error:
            raise _refusal(f"cannot be saved for another: {summary(error)}") from error
        modules = {*_custom_modules(config), *(type(layer).__module__ for layer in model._flatten_layers())}
        if "__main__" in modules:
            raise _refusal("has classes of the main program, which no other process can import")
        if sampler := options.sampler or getattr(model, "sampler", None):
            hub = sys.modules["keras_hub"]
            options = options._replace(sampler=hub.samplers.serialize(hub.samplers.get(sampler)))
        custom = sorted(module for module in modules if not is_library(module) and module != "builtins")
        settings = keras.config.floatx(), keras.config.epsilon(), keras.config.image_data_format()
        (folder / "job").write_bytes(pickle.dumps((custom, settings, options, draft.resolve())))
        backend = {"KERAS_BACKEND": "tensord", "KERAS_ALLOW_UNOFFICIAL_BACKEND": "1"}
        child = subprocess.run(
            [sys.executable, "-m", __name__, name],
            env=os.environ | backend | {"PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if child.returncode:
            last_line = child.stderr.strip().rpartition("\n")[2] or f"status {child.returncode}"
            raise _refusal(f"its copy on tensord failed: {last_line}")
        trials, notes = pickle.loads((folder / "result").read_bytes())
        for note in notes:
            warnings.warn(note, stacklevel=3)
        for inputs, outputs in trials:
            _compare(model, inputs, outputs)


def _compare(model: Any, inputs: Any, outputs: dict[str, Any]) -> None:
    """The child has compared the file with its copy of the model, but a config may have left something out."""
    x = tree.map_structure(lambda part: part if part is None else keras.ops.convert_to_tensor(part), inputs)
    with keras.StatelessScope():
        live = model(*x) if len(call_parameters(model)) > 1 else model(x)
    for (name, found), wanted in zip(outputs.items(), leaves(live), strict=True):
        wanted = keras.ops.convert_to_numpy(wanted)
        if fault := difference(repr(name), found, wanted, 10 * tolerance_for(model)):  # A GPU rounds more.
            raise _refusal(f"differs once it is saved and loaded: for inputs of {shapes_of(leaves(inputs))}, {fault}")


def _work(folder: Path) -> None:
    from keras_tensord.engine.conversion import has_wide_ids
    from keras_tensord.exporting.sources import custom_objects_in, load_file
    from keras_tensord.exporting.writing import write_model

    modules, (floatx, epsilon, data_format), options, draft = pickle.loads((folder / "job").read_bytes())
    keras.config.set_floatx(floatx)
    keras.config.set_epsilon(epsilon)
    keras.config.set_image_data_format(data_format)
    # The parent has only just written the file, so its code is the caller's own.
    model = load_file(str(folder / "model.keras"), custom_objects_in(modules), compile=options.train, safe_mode=False)
    with warnings.catch_warnings(record=True) as caught:
        predict = write_model(model, draft, options)["predict"]
    # Random numbers and the states of a recurrent layer are each backend's own, and not all have strings or 64 bits.
    is_called = has_call(model) and type(model).predict_step is keras.Model.predict_step
    trials = [
        (packed(predict.inputs, trial.inputs), trial.outputs)
        for trial in predict.trials
        if is_called and not trial.changes and not any(x.dtype == object or has_wide_ids(x) for x in trial.inputs)
    ]
    (folder / "result").write_bytes(pickle.dumps((trials, [str(warning.message) for warning in caught])))


if __name__ == "__main__":
    try:
        _work(Path(sys.argv[1]))
    except ExportError as failure:
        sys.exit(summary(failure))
