# Generated from the op registry by `./dev build update_ops`. Do not edit.
"""Ops with Keras's names, parameters and defaults. They build a graph, and make no call."""

from typing import Any

from tensord._tensor import Tensor, TensorList
from tensord._terms import Argument, op_call
from tensord._values import DType

__all__ = ['resize']


def resize(images: Argument, size: Argument, interpolation: Argument = 'bilinear', antialias: bool = False,
           crop_to_aspect_ratio: bool = False, pad_to_aspect_ratio: bool = False, fill_mode: Argument = 'constant',
           fill_value: Argument = 0.0, data_format: Argument = None) -> Tensor:
    """Resamples at pixel centres to (height, width), by any of the eight methods of tf.image.resize. Its bicubic
    without antialias is table_bicubic."""
    return Tensor(op_call('image.resize', images, size, interpolation, antialias, crop_to_aspect_ratio,
                          pad_to_aspect_ratio, fill_mode, fill_value, data_format))
