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
    text = " ".join(text.split()).rstrip(".")
    return text if isinstance(error, ExportError) else f"{type(error).__name__}: {text}"


def is_library(module: str) -> bool:
    """Whether it is a part of Keras, KerasHub or tensord, and so none of the user's."""
    return module.partition(".")[0] in ("keras", "keras_hub", "keras_tensord", "tensord")


def place_of(error: BaseException) -> str:
    """The last of the user's layers that it passed, as words to follow a verb."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        owner = frame.f_locals.get("self")
        if hasattr(owner, "compute_output_spec") and not is_library(frame.f_globals.get("__name__", "")):
            place = f" in the layer {getattr(owner, 'name', '')!r} ({frame.f_code.co_filename}:{line})"
    return place
