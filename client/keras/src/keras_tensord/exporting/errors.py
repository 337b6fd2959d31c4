"""Why a model has no file."""

import re
import traceback


class ExportError(ValueError):
    """A model cannot be exported, or cannot take the weights of a file."""


def summary(error: BaseException) -> str:
    """Its message in one line, without the configs and arguments that Keras appends."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    text = text.rpartition("Exception encountered: ")[2]
    text = re.split(r"Arguments received by |Full object config: ", text)[0]
    text = re.sub(r"; use ops\.cond .*", "", text)  # Running eagerly is no remedy here.
    text = " ".join(text.split()).rstrip(".")
    return text if isinstance(error, ExportError) else f"{type(error).__name__}: {text}"


def is_library(module: str) -> bool:
    """Whether it is a part of Keras, KerasHub or tensord, and so none of the user's."""
    return module.partition(".")[0] in ("keras", "keras_hub", "keras_tensord", "tensord")


def place_of(error: BaseException) -> str:
    """The last of the user's layers and lines that it passed, as words to follow a verb."""
    layer = line = ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        module, code = frame.f_globals.get("__name__", ""), frame.f_code
        owner = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
        if hasattr(type(owner), "compute_mask"):
            layer = f" in the layer {getattr(owner, 'name', '')!r}"
        if not is_library(module) and module.partition(".")[0] not in ("numpy", "optree"):
            line = f" at {code.co_filename}:{number}"
    return layer + line
