# Generated from the op registry by `./dev build update_ops`. Do not edit.
"""Ops with Keras's names, parameters and defaults. They build a graph, and make no call."""

from typing import Any

from tensord._tensor import Tensor, TensorList
from tensord._terms import Argument, op_call
from tensord._values import DType

__all__ = ['affine_transform', 'compute_homography_matrix', 'crop_images', 'elastic_transform', 'extract_patches',
           'extract_patches_3d', 'gaussian_blur', 'hsv_to_rgb', 'map_coordinates', 'pad_images',
           'perspective_transform', 'reconstruct_patches', 'resize', 'rgb_to_grayscale', 'rgb_to_hsv',
           'scale_and_translate', 'sobel_edges', 'ssim']


def affine_transform(images: Argument, transform: Argument, interpolation: Argument = 'bilinear',
                     fill_mode: Argument = 'constant', fill_value: Argument = 0,
                     data_format: Argument = None) -> Tensor:
    """With (a0, a1, a2, b0, b1, b2, c0, c1), pixel (x, y) reads (a0 x + a1 y + a2, b0 x + b1 y + b2) / (c0 x + c1 y +
    1)."""
    return Tensor(op_call('image.affine_transform', images, transform, interpolation, fill_mode, fill_value,
                          data_format))


def compute_homography_matrix(start_points: Argument, end_points: Argument) -> Tensor:
    """The rows of 8 with which `image.affine_transform` warps as `image.perspective_transform` does."""
    return Tensor(op_call('image.compute_homography_matrix', start_points, end_points))


def crop_images(images: Argument, top_cropping: Argument = None, left_cropping: Argument = None,
                bottom_cropping: Argument = None, right_cropping: Argument = None, target_height: Argument = None,
                target_width: Argument = None, data_format: Argument = None) -> Tensor:
    """Cuts margins off. Each axis takes two of its margins and its target size."""
    return Tensor(op_call('image.crop_images', images, top_cropping, left_cropping, bottom_cropping, right_cropping,
                          target_height, target_width, data_format))


def elastic_transform(images: Argument, alpha: Argument = 20.0, sigma: Argument = 5.0,
                      interpolation: Argument = 'bilinear', fill_mode: Argument = 'reflect', fill_value: Argument = 0.0,
                      seed: Argument = None, data_format: Argument = None) -> Tensor:
    """Moves each pixel by random noise, blurred by sigma and scaled by alpha."""
    return Tensor(op_call('image.elastic_transform', images, alpha, sigma, interpolation, fill_mode, fill_value, seed,
                          data_format))


def extract_patches(images: Argument, size: Argument, strides: Argument = None, dilation_rate: Argument = 1,
                    padding: Argument = 'valid', data_format: Argument = None) -> Tensor:
    """A grid of patches, each flattened into the channels. A size of three numbers is for volumes."""
    return Tensor(op_call('image.extract_patches', images, size, strides, dilation_rate, padding, data_format))


def extract_patches_3d(volumes: Argument, size: Argument, strides: Argument = None, dilation_rate: Argument = 1,
                       padding: Argument = 'valid', data_format: Argument = None) -> Tensor:
    """extract_patches for volumes."""
    return Tensor(op_call('image.extract_patches_3d', volumes, size, strides, dilation_rate, padding, data_format))


def gaussian_blur(images: Argument, kernel_size: Argument = 3, sigma: Argument = 1.0,
                  data_format: Argument = None) -> Tensor:
    """Blurs with zeros around the edges. kernel_size and sigma may each be (vertical, horizontal)."""
    return Tensor(op_call('image.gaussian_blur', images, kernel_size, sigma, data_format))


def hsv_to_rgb(images: Argument, data_format: Argument = None) -> Tensor:
    """The inverse of rgb_to_hsv."""
    return Tensor(op_call('image.hsv_to_rgb', images, data_format))


def map_coordinates(inputs: Argument, coordinates: Argument, order: Argument, fill_mode: Argument = 'constant',
                    fill_value: Argument = 0) -> Tensor:
    """Reads the nearest element (order 0) or blends the neighbours (1). Beyond the edges it is 'constant', 'nearest',
    'wrap', 'mirror' or 'reflect', which repeats the edge."""
    return Tensor(op_call('image.map_coordinates', inputs, coordinates, order, fill_mode, fill_value))


def pad_images(images: Argument, top_padding: Argument = None, left_padding: Argument = None,
               bottom_padding: Argument = None, right_padding: Argument = None, target_height: Argument = None,
               target_width: Argument = None, data_format: Argument = None) -> Tensor:
    """Adds margins of zeros. Each axis takes two of its margins and its target size."""
    return Tensor(op_call('image.pad_images', images, top_padding, left_padding, bottom_padding, right_padding,
                          target_height, target_width, data_format))


def perspective_transform(images: Argument, start_points: Argument, end_points: Argument,
                          interpolation: Argument = 'bilinear', fill_value: Argument = 0,
                          data_format: Argument = None) -> Tensor:
    """Warps so that four points (x, y) move from start_points to end_points."""
    return Tensor(op_call('image.perspective_transform', images, start_points, end_points, interpolation, fill_value,
                          data_format))


def reconstruct_patches(patches: Argument, size: Argument, output_size: Argument = None, strides: Argument = None,
                        padding: Argument = 'valid', data_format: Argument = None,
                        reduction: Argument = 'mean') -> Tensor:
    """The inverse of extract_patches, with the 'mean' or the 'sum' where patches overlap."""
    return Tensor(op_call('image.reconstruct_patches', patches, size, output_size, strides, padding, data_format,
                          reduction))


def resize(images: Argument, size: Argument, interpolation: Argument = 'bilinear', antialias: bool = False,
           crop_to_aspect_ratio: bool = False, pad_to_aspect_ratio: bool = False, fill_mode: Argument = 'constant',
           fill_value: Argument = 0.0, data_format: Argument = None) -> Tensor:
    """Resamples at pixel centres to (height, width), by any of the eight methods of tf.image.resize. Its bicubic
    without antialias is table_bicubic."""
    return Tensor(op_call('image.resize', images, size, interpolation, antialias, crop_to_aspect_ratio,
                          pad_to_aspect_ratio, fill_mode, fill_value, data_format))


def rgb_to_grayscale(images: Argument, data_format: Argument = None) -> Tensor:
    """The luminance, as one channel."""
    return Tensor(op_call('image.rgb_to_grayscale', images, data_format))


def rgb_to_hsv(images: Argument, data_format: Argument = None) -> Tensor:
    """Hue, saturation and value, each from 0 to 1."""
    return Tensor(op_call('image.rgb_to_hsv', images, data_format))


def scale_and_translate(images: Argument, output_shape: Argument, scale: Argument, translation: Argument,
                        spatial_dims: Argument, method: Argument, antialias: bool = True) -> Tensor:
    """Resamples so that x comes to x * scale + translation, by 'linear', 'cubic', 'lanczos3' or 'lanczos5'."""
    return Tensor(op_call('image.scale_and_translate', images, output_shape, scale, translation, spatial_dims, method,
                          antialias))


def sobel_edges(images: Argument, data_format: Argument = None) -> Tensor:
    """The vertical and the horizontal slope on a new last axis, with zeros around the edges."""
    return Tensor(op_call('image.sobel_edges', images, data_format))


def ssim(image1: Argument, image2: Argument, max_val: Argument = 1.0, filter_size: Argument = 11,
         filter_sigma: Argument = 1.5, k1: Argument = 0.01, k2: Argument = 0.03,
         data_format: Argument = None) -> Tensor:
    """The structural similarity of each pair of images, which is 1 for equal ones."""
    return Tensor(op_call('image.ssim', image1, image2, max_val, filter_size, filter_sigma, k1, k2, data_format))
