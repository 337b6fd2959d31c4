"""Keras models as `.tensord` files. Keras imports the package, so `api` and `errors` must not import Keras."""
