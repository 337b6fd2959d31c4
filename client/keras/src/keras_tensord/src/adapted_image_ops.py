"""The image ops whose arguments in Keras are not quite the server's."""

from typing import Any

from keras_tensord.engine.tensor import op
from keras_tensord.src.random import seeded

__all__ = ["elastic_transform", "gaussian_blur"]

elastic_transform = seeded("image.elastic_transform")


def gaussian_blur(images: Any, kernel_size: Any = (3, 3), sigma: Any = (1.0, 1.0), data_format: Any = None) -> Any:
    return op("image.gaussian_blur")(images, kernel_size, sigma, data_format)
