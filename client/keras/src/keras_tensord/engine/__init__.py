"""Eager and traced tensors on a tensord server. `keras_tensord.src` gives them the shape that Keras asks for."""
