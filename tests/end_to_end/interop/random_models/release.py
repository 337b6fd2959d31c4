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


APPLICATION_LAYERS = {
    "LayerScale": private("applications.convnext").LayerScale,
    "StochasticDepth": private("applications.convnext").StochasticDepth,
    "CustomScaleLayer": private("applications.inception_resnet_v2").CustomScaleLayer,
}
