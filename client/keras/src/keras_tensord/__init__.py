"""Keras 3's backend `tensord`, and the export of any Keras model to a file that needs no Python."""

from keras_tensord.exporting.api import export, load_weights
from keras_tensord.exporting.errors import ExportError
from keras_tensord.gradients import value_and_gradients

__all__ = ["ExportError", "export", "load_weights", "value_and_gradients"]
