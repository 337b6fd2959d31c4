"""The backend, as `keras.src.backend` imports it."""

from keras.src.backend.common.masking import get_keras_mask, set_keras_mask
from keras.src.backend.common.name_scope import name_scope

from keras_tensord.src import ops, random, rnn
from keras_tensord.src.devices import device_scope
from keras_tensord.src.output_spec import compute_output_spec
from keras_tensord.src.variable import Variable

IS_THREAD_SAFE = True
SUPPORTS_COMPLEX_DTYPES = False
SUPPORTS_GRADIENT = True
SUPPORTS_RAGGED_TENSORS = False
SUPPORTS_SPARSE_TENSORS = False  # Keras knows the sparse tensors of its own backends only.
distribution_lib = None

__all__ = [
    "IS_THREAD_SAFE",
    "SUPPORTS_COMPLEX_DTYPES",
    "SUPPORTS_GRADIENT",
    "SUPPORTS_RAGGED_TENSORS",
    "SUPPORTS_SPARSE_TENSORS",
    "Variable",
    "compute_output_spec",
    "device_scope",
    "distribution_lib",
    "get_keras_mask",  # KerasHub looks for these two here.
    "name_scope",
    "ops",
    "random",
    "rnn",
    "set_keras_mask",
]
