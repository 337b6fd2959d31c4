"""Records what the programs that are named, or all, give on JAX."""

import sys

import keras
import numpy as np
from keras.src import backend
from keras.src.backend.common import masking

if __name__ == "__main__":
    if keras.backend.backend() != "jax":
        sys.exit("the records are JAX's; set KERAS_BACKEND=jax")
    # KerasHub 0.32 looks for these where Keras 3.16 no longer has them.
    backend.get_keras_mask, backend.set_keras_mask = masking.get_keras_mask, masking.set_keras_mask
    from programs import PROGRAMS, RECORDS

    for name in sys.argv[1:] or PROGRAMS:
        keras.backend.clear_session()
        np.savez_compressed(RECORDS / f"{name}.npz", **PROGRAMS[name]())
