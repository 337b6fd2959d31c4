"""The models that the command names: files of Keras's, and presets of KerasHub's."""

import importlib
import importlib.util
import inspect
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

import keras

from keras_tensord.exporting.errors import ExportError, is_library, summary
from keras_tensord.exporting.language_models import stop_tokens_of

_FILE_SUFFIXES = ".keras", ".h5", ".hdf5"


def _import(name: str) -> ModuleType:
    if not name.endswith(".py"):
        return importlib.import_module(name)
    file = Path(name).resolve(strict=True)
    sys.path.insert(0, str(file.parent))  # For the modules beside it.
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(file.stem, module)
    spec.loader.exec_module(module)
    return module


def custom_objects_in(modules: list[str]) -> dict[str, Any]:
    """Their classes and functions by name, since they may not be registered."""
    found = {}
    for name in modules:
        try:
            module = _import(name)
        except Exception as error:
            raise ExportError(f"cannot import {name}: {summary(error)}") from error
        for value in vars(module).values():
            if (inspect.isclass(value) or inspect.isfunction(value)) and not is_library(value.__module__ or ""):
                found[value.__name__] = value
    return found


def is_file(source: str) -> bool:
    return source.endswith(_FILE_SUFFIXES) or Path(source).is_file()


def load_file(source: str, custom_objects: dict[str, Any], *, compile: bool, safe_mode: bool) -> Any:
    if not Path(source).exists():
        raise ExportError(f"there is no file {source}")
    try:
        return keras.saving.load_model(source, custom_objects, compile=compile, safe_mode=safe_mode)
    except Exception as error:
        cause = summary(error)
        if "safe_mode" in str(error) or "enable_unsafe_deserialization" in str(error):
            cause = "it holds Python code, such as a lambda, which loading would run; if you trust it, give --unsafe"
        elif "Could not locate" in cause or "Unknown " in cause:
            cause = f"{cause.partition('. ')[0]}; name the module that defines it with --import MODULE"
        raise ExportError(f"cannot load {source}: {cause}") from error


def _default_task(hub: Any, preset: str, backbone: type) -> Any:
    """What the preset was published for, where KerasHub loads all of that."""
    presets = importlib.import_module("keras_hub.src.utils.preset_utils")
    if presets.check_file_exists(preset, presets.TASK_CONFIG_FILE):
        return presets.check_config_class(presets.load_json(preset, presets.TASK_CONFIG_FILE))
    config = presets.load_json(preset, presets.CONFIG_FILE)
    architecture = "".join(config.get("architectures") or ())
    if presets.check_file_exists(preset, "modules.json"):  # One of sentence-transformers.
        task = hub.models.TextEmbedder
    elif "architecture" in config or architecture.endswith("ForImageClassification"):  # The first is timm's.
        task = hub.models.ImageClassifier
    elif not architecture or architecture.endswith(("CausalLM", "LMHeadModel", "ConditionalGeneration")):
        task = hub.models.CausalLM
    else:
        return hub.models.Backbone
    return task if any(each.backbone_cls is backbone for each in presets.list_subclasses(task)) else hub.models.Backbone


def load_preset(preset: str, task_name: str | None) -> tuple[Any, Any]:
    """Also gives its stop tokens, as `export` takes them."""
    try:
        hub = importlib.import_module("keras_hub")
    except ImportError as error:
        raise ExportError(f"{preset} is no .keras file, and a preset needs KerasHub; pip install keras-hub") from error
    try:
        loader = importlib.import_module("keras_hub.src.utils.preset_utils").get_preset_loader(preset)
    except ValueError as error:
        cause = summary(error).partition(". ")[0]
        raise ExportError(f"{preset} is no .keras file, and no preset such as hf://OWNER/NAME: {cause}") from error
    task: Any = (
        getattr(hub.models, task_name, None) if task_name else _default_task(hub, preset, loader.check_backbone_class())
    )
    if not hasattr(task, "from_preset") or not issubclass(task, keras.Model):
        raise ExportError(f"keras_hub.models has no task {task_name!r}; give one such as Backbone or CausalLM")
    if issubclass(task, hub.models.Backbone):
        return task.from_preset(preset), None
    # A preprocessor is no part of the file, and may need packages that are not there.
    model = task.from_preset(preset, preprocessor=None)
    if not issubclass(task, hub.models.CausalLM):
        return model, None
    try:
        return model, stop_tokens_of(model.preprocessor_cls.from_preset(preset))
    except Exception as error:
        stops = loader.config.get("eos_token_id")
        if stops is None:
            warnings.warn(f"generate has no stop token, so give --stop-token: {summary(error)}", stacklevel=2)
        return model, [stops] if isinstance(stops, int) else stops
