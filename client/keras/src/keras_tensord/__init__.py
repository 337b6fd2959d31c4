"""Keras 3's backend `tensord`, and the export of any Keras model to a file that needs no Python."""

from keras_tensord.exporting.api import export, load_weights
from keras_tensord.exporting.errors import ExportError

__all__ = ["ExportError", "export", "load_weights"]
