"""Keras 3's backend `tensord`, and the export of any Keras model to a file that needs no Python."""
