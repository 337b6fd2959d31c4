"""Imports the Keras that KERAS_RELEASE names, set up to run tiny models cheaply."""

import importlib
import os
from typing import Any

RELEASE = os.environ["KERAS_RELEASE"]
IS_KERAS_2 = RELEASE == "2"

os.environ.update(KERAS_BACKEND="tensorflow", TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0")
os.environ.update(TF_NUM_INTEROP_THREADS="1", TF_NUM_INTRAOP_THREADS="1", OPENBLAS_NUM_THREADS="1")
tf: Any = importlib.import_module("tensorflow")
keras: Any = importlib.import_module("tf_keras" if IS_KERAS_2 else "keras")
if not keras.__version__.startswith(f"{RELEASE}."):
    raise ImportError(f"Keras {RELEASE} is wanted, but the path leads to {keras.__version__}")
tf.debugging.disable_traceback_filtering()
if not IS_KERAS_2:
    keras.config.disable_traceback_filtering()


def private(module: str) -> Any:  # noqa: ANN401
    return importlib.import_module(f"{keras.__name__}.src.{module}")


def mend_channels_first() -> None:
    """On TensorFlow alone, 3.15 may add a convolution's bias along the width, and has no channels_first for a CPU."""
    backend = private("backend")
    add, conv = backend.numpy.add, backend.nn.conv

    def add_without_guessing(x1: Any, x2: Any) -> Any:  # noqa: ANN401
        return add(x1, x2 + tf.zeros_like(x1, x2.dtype) if tf.is_tensor(x2) else x2)

    def conv_as_channels_last(x: Any, kernel: Any, strides: Any, padding: str, form: str, rate: Any) -> Any:  # noqa: ANN401
        if form != "channels_first":
            return conv(x, kernel, strides, padding, form, rate)
        y = conv(backend.numpy.moveaxis(x, 1, -1), kernel, strides, padding, "channels_last", rate)
        return backend.numpy.moveaxis(y, -1, 1)

    backend.numpy.add, backend.nn.conv = add_without_guessing, conv_as_channels_last


if RELEASE == "3.15":
    mend_channels_first()

APPLICATION_LAYERS = {
    "LayerScale": private("applications.convnext").LayerScale,
    "StochasticDepth": private("applications.convnext").StochasticDepth,
    "CustomScaleLayer": private("applications.inception_resnet_v2").CustomScaleLayer,
}
