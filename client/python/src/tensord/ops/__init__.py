# Generated from the op registry by `./dev build update_ops`. Do not edit.
"""Ops with Keras's names, parameters and defaults. They build a graph, and make no call."""

from typing import Any

from tensord._tensor import Tensor, TensorList
from tensord._terms import Argument, op_call
from tensord._values import DType
from tensord._control_flow import while_loop
from tensord._control_flow import vectorized_map
from tensord._control_flow import scan
from tensord._control_flow import map
from tensord._control_flow import fori_loop
from tensord._control_flow import custom_gradient
from tensord._control_flow import cond
from tensord._control_flow import case
from tensord._control_flow import associative_scan
from tensord.ops import image
from tensord.ops import random
from tensord.ops import rnn

__all__ = ['abs', 'absolute', 'activation', 'adaptive_average_pool', 'adaptive_max_pool', 'add', 'all', 'allclose',
           'amax', 'amin', 'angle', 'any', 'append', 'arange', 'arccos', 'arccosh', 'arcsin', 'arcsinh', 'arctan',
           'arctan2', 'arctanh', 'argmax', 'argmin', 'argpartition', 'argsort', 'array', 'array_split',
           'associative_scan', 'average', 'average_pool', 'bartlett', 'batch_dot', 'batch_normalization',
           'binary_crossentropy', 'bincount', 'bitwise_and', 'bitwise_invert', 'bitwise_left_shift', 'bitwise_not',
           'bitwise_or', 'bitwise_right_shift', 'bitwise_xor', 'blackman', 'broadcast_to', 'case', 'cast',
           'cast_to_floatx', 'categorical_crossentropy', 'cbrt', 'cdist', 'ceil', 'celu', 'cholesky',
           'cholesky_inverse', 'clip', 'column_stack', 'concatenate', 'cond', 'conj', 'conjugate', 'conv',
           'conv_transpose', 'convert_to_tensor', 'copy', 'copysign', 'corrcoef', 'correlate', 'cos', 'cosh',
           'count_nonzero', 'count_tokens', 'cov', 'cross', 'ctc_decode', 'ctc_loss', 'cumprod', 'cumsum',
           'custom_gradient', 'deg2rad', 'depth_to_space', 'depthwise_conv', 'det', 'diag', 'diagflat', 'diagonal',
           'diff', 'digitize', 'divide', 'divide_no_nan', 'dot', 'dot_product_attention', 'dsplit', 'dstack', 'eig',
           'eigh', 'einsum', 'elu', 'empty', 'empty_like', 'equal', 'erf', 'erfc', 'erfinv', 'exp', 'exp2',
           'expand_dims', 'expm1', 'extract_sequences', 'eye', 'fabs', 'fft', 'fft2', 'flip', 'fliplr', 'flipud',
           'float_power', 'floor', 'floor_divide', 'fmax', 'fmin', 'fmod', 'fold', 'fori_loop', 'full', 'full_like',
           'gammainc', 'gather', 'gcd', 'gelu', 'geomspace', 'get_item', 'glu', 'gradients', 'greater', 'greater_equal',
           'hamming', 'hanning', 'hard_shrink', 'hard_sigmoid', 'hard_silu', 'hard_swish', 'hard_tanh', 'hash_bucket',
           'hash_crossing', 'heaviside', 'histogram', 'hsplit', 'hstack', 'hypot', 'i0', 'identity', 'ifft2', 'imag',
           'image', 'in_top_k', 'index_in', 'inner', 'inv', 'irfft', 'isclose', 'isfinite', 'isin', 'isinf', 'isnan',
           'isneginf', 'isposinf', 'isreal', 'istft', 'kaiser', 'kron', 'l2_normalize', 'layer_normalization', 'lcm',
           'ldexp', 'leaky_relu', 'left_shift', 'less', 'less_equal', 'lgamma', 'linspace', 'log', 'log10', 'log1p',
           'log2', 'log_sigmoid', 'log_softmax', 'logaddexp', 'logaddexp2', 'logdet', 'logical_and', 'logical_not',
           'logical_or', 'logical_xor', 'logspace', 'logsumexp', 'lstsq', 'lu_factor', 'map', 'matmul', 'matrix_power',
           'matrix_rank', 'max', 'max_pool', 'maximum', 'mean', 'median', 'meshgrid', 'min', 'minimum', 'mod',
           'moments', 'moveaxis', 'multi_hot', 'multiply', 'nan_to_num', 'nanargmax', 'nanargmin', 'nancumprod',
           'nancumsum', 'nanmax', 'nanmean', 'nanmedian', 'nanmin', 'nanpercentile', 'nanprod', 'nanquantile', 'nanstd',
           'nansum', 'nanvar', 'ndim', 'negative', 'nextafter', 'nonzero', 'norm', 'normalize', 'not_equal', 'one_hot',
           'ones', 'ones_like', 'outer', 'pad', 'percentile', 'permute_dimensions', 'pinv', 'power', 'prod', 'psnr',
           'ptp', 'qr', 'quantile', 'rad2deg', 'random', 'ravel', 'real', 'rearrange', 'reciprocal', 'relu', 'relu6',
           'repeat', 'reshape', 'rfft', 'right_shift', 'rms_normalization', 'rnn', 'roll', 'rot90', 'round',
           'round_to_float8', 'rsqrt', 'saturate_cast', 'scan', 'scatter', 'scatter_update', 'searchsorted',
           'segment_max', 'segment_min', 'segment_prod', 'segment_sum', 'select', 'selu', 'separable_conv', 'shape',
           'sigmoid', 'sign', 'signbit', 'silu', 'sin', 'sinc', 'sinh', 'size', 'slice', 'slice_update', 'slogdet',
           'soft_shrink', 'softmax', 'softplus', 'softsign', 'solve', 'solve_triangular', 'sort', 'space_to_depth',
           'sparse_categorical_crossentropy', 'sparse_plus', 'sparse_sigmoid', 'sparsemax', 'split', 'sqrt', 'square',
           'squareplus', 'squeeze', 'stack', 'standardize_text', 'std', 'stft', 'stop_gradient', 'subtract', 'sum',
           'svd', 'swapaxes', 'swish', 'switch', 'take', 'take_along_axis', 'tan', 'tanh', 'tanh_shrink', 'tensordot',
           'threshold', 'tile', 'to_dense', 'tokenize', 'top_k', 'trace', 'transpose', 'trapezoid', 'tri', 'tril',
           'triu', 'true_divide', 'trunc', 'unfold', 'unique', 'unravel_index', 'unstack', 'vander', 'var', 'vdot',
           'vectorized_map', 'view', 'vsplit', 'vstack', 'where', 'while_loop', 'zeros', 'zeros_like']


def abs(x: Argument) -> Tensor:
    """The same as `absolute`."""
    return Tensor(op_call('abs', x))


def absolute(x: Argument) -> Tensor:
    """The magnitude."""
    return Tensor(op_call('absolute', x))


def activation(x: Argument, name: Argument) -> Tensor:
    """The function of keras.activations with that name and its defaults, or Keras 2's 'legacy_hard_sigmoid'."""
    return Tensor(op_call('activation', x, name))


def adaptive_average_pool(inputs: Argument, output_size: Argument, data_format: Argument = None) -> Tensor:
    """The average of each of output_size windows that cover 1 to 3 axes."""
    return Tensor(op_call('adaptive_average_pool', inputs, output_size, data_format))


def adaptive_max_pool(inputs: Argument, output_size: Argument, data_format: Argument = None) -> Tensor:
    """The largest element of each of output_size windows that cover 1 to 3 axes."""
    return Tensor(op_call('adaptive_max_pool', inputs, output_size, data_format))


def add(x1: Argument, x2: Argument) -> Tensor:
    """`x1 + x2`."""
    return Tensor(op_call('add', x1, x2))


def all(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """Whether every element is nonzero."""
    return Tensor(op_call('all', x, axis, keepdims))


def allclose(x1: Argument, x2: Argument, rtol: Argument = 1e-05, atol: Argument = 1e-08,
             equal_nan: bool = False) -> Tensor:
    """Whether `isclose` holds everywhere."""
    return Tensor(op_call('allclose', x1, x2, rtol, atol, equal_nan))


def amax(x: Argument, axis: Argument = None, keepdims: bool = False, initial: Argument = None) -> Tensor:
    """The same as `max`."""
    return Tensor(op_call('amax', x, axis, keepdims, initial))


def amin(x: Argument, axis: Argument = None, keepdims: bool = False, initial: Argument = None) -> Tensor:
    """The same as `min`."""
    return Tensor(op_call('amin', x, axis, keepdims, initial))


def angle(x: Argument) -> Tensor:
    """The angle in the complex plane: pi if x is negative, and otherwise 0."""
    return Tensor(op_call('angle', x))


def any(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """Whether some element is nonzero."""
    return Tensor(op_call('any', x, axis, keepdims))


def append(x1: Argument, x2: Argument, axis: Argument = None) -> Tensor:
    """Joins two tensors along an axis, or flattened."""
    return Tensor(op_call('append', x1, x2, axis))


def arange(start: Argument, stop: Argument = None, step: Argument = None, dtype: DType | None = None) -> Tensor:
    """start, start + step, ... short of stop. A single bound is the stop, from 0."""
    return Tensor(op_call('arange', start, stop, step, dtype))


def arccos(x: Argument) -> Tensor:
    """The inverse cosine."""
    return Tensor(op_call('arccos', x))


def arccosh(x: Argument) -> Tensor:
    """The inverse hyperbolic cosine."""
    return Tensor(op_call('arccosh', x))


def arcsin(x: Argument) -> Tensor:
    """The inverse sine."""
    return Tensor(op_call('arcsin', x))


def arcsinh(x: Argument) -> Tensor:
    """The inverse hyperbolic sine."""
    return Tensor(op_call('arcsinh', x))


def arctan(x: Argument) -> Tensor:
    """The inverse tangent."""
    return Tensor(op_call('arctan', x))


def arctan2(x1: Argument, x2: Argument) -> Tensor:
    """The angle of the point (x2, x1), from -pi to pi."""
    return Tensor(op_call('arctan2', x1, x2))


def arctanh(x: Argument) -> Tensor:
    """The inverse hyperbolic tangent."""
    return Tensor(op_call('arctanh', x))


def argmax(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The first index of the largest element."""
    return Tensor(op_call('argmax', x, axis, keepdims))


def argmin(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The first index of the smallest element."""
    return Tensor(op_call('argmin', x, axis, keepdims))


def argpartition(x: Argument, kth: Argument, axis: Argument = -1) -> Tensor:
    """Indices along an axis that put element kth in its sorted place, with the smaller ones before it."""
    return Tensor(op_call('argpartition', x, kth, axis))


def argsort(x: Argument, axis: Argument = -1) -> Tensor:
    """The indices that sort along an axis, with the lowest first among equals."""
    return Tensor(op_call('argsort', x, axis))


def array(x: Argument, dtype: DType | None = None) -> Tensor:
    """A tensor from a number, a nested list or another tensor."""
    return Tensor(op_call('array', x, dtype))


def array_split(x: Argument, indices_or_sections: Argument, axis: Argument = 0) -> TensorList:
    """`split`, but the count need not divide the size: the first parts are then longer by one."""
    return TensorList(op_call('array_split', x, indices_or_sections, axis))


def average(x: Argument, axis: Argument = None, weights: Argument = None) -> Tensor:
    """The mean, with weights that have the shape of x or lie along the axes."""
    return Tensor(op_call('average', x, axis, weights))


def average_pool(inputs: Argument, pool_size: Argument, strides: Argument = None, padding: Argument = 'valid',
                 data_format: Argument = None) -> Tensor:
    """The average of each window, not counting padding. Strides default to the window."""
    return Tensor(op_call('average_pool', inputs, pool_size, strides, padding, data_format))


def bartlett(x: Argument) -> Tensor:
    """A triangular window of x samples."""
    return Tensor(op_call('bartlett', x))


def batch_dot(x: Argument, y: Argument, axes: Argument = None) -> Tensor:
    """`dot` for each pair along the first axis, over one axis of each."""
    return Tensor(op_call('batch_dot', x, y, axes))


def batch_normalization(x: Argument, mean: Argument, variance: Argument, axis: Argument, offset: Argument = None,
                        scale: Argument = None, epsilon: Argument = 0.001) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon) * scale + offset, with vectors that lie along the axis."""
    return Tensor(op_call('batch_normalization', x, mean, variance, axis, offset, scale, epsilon))


def binary_crossentropy(target: Argument, output: Argument, from_logits: bool = False) -> Tensor:
    """The loss of each element. Probabilities are clipped to [epsilon, 1 - epsilon]."""
    return Tensor(op_call('binary_crossentropy', target, output, from_logits))


def bincount(x: Argument, weights: Argument = None, minlength: Argument = 0, sparse: bool = False) -> Tensor:
    """How often each of 0, 1, ... occurs in a vector or in each row, or the sum of its weights."""
    return Tensor(op_call('bincount', x, weights, minlength, sparse))


def bitwise_and(x: Argument, y: Argument) -> Tensor:
    """The bits set in both integers."""
    return Tensor(op_call('bitwise_and', x, y))


def bitwise_invert(x: Argument) -> Tensor:
    """Flips every bit."""
    return Tensor(op_call('bitwise_invert', x))


def bitwise_left_shift(x: Argument, y: Argument) -> Tensor:
    """The same as `left_shift`."""
    return Tensor(op_call('bitwise_left_shift', x, y))


def bitwise_not(x: Argument) -> Tensor:
    """The same as `bitwise_invert`."""
    return Tensor(op_call('bitwise_not', x))


def bitwise_or(x: Argument, y: Argument) -> Tensor:
    """The bits set in either integer."""
    return Tensor(op_call('bitwise_or', x, y))


def bitwise_right_shift(x: Argument, y: Argument) -> Tensor:
    """The same as `right_shift`."""
    return Tensor(op_call('bitwise_right_shift', x, y))


def bitwise_xor(x: Argument, y: Argument) -> Tensor:
    """The bits set in just one integer."""
    return Tensor(op_call('bitwise_xor', x, y))


def blackman(x: Argument) -> Tensor:
    """A Blackman window of x samples."""
    return Tensor(op_call('blackman', x))


def broadcast_to(x: Argument, shape: Argument) -> Tensor:
    """Repeats x along new leading axes and those of size 1."""
    return Tensor(op_call('broadcast_to', x, shape))


def cast(x: Argument, dtype: DType | None) -> Tensor:
    """Converts to a dtype, or to floatx for None. Floats truncate to integers and saturate; integers wrap."""
    return Tensor(op_call('cast', x, dtype))


def cast_to_floatx(x: Argument) -> Tensor:
    """Converts to the session's floatx."""
    return Tensor(op_call('cast_to_floatx', x))


def categorical_crossentropy(target: Argument, output: Argument, from_logits: bool = False,
                             axis: Argument = -1) -> Tensor:
    """-sum(target * log(p)) along the axis. Probabilities are scaled to sum to 1, then clipped."""
    return Tensor(op_call('categorical_crossentropy', target, output, from_logits, axis))


def cbrt(x: Argument) -> Tensor:
    """The cube root."""
    return Tensor(op_call('cbrt', x))


def cdist(x: Argument, y: Argument) -> Tensor:
    """The Euclidean distance from each row of x to each row of y. Leading axes broadcast."""
    return Tensor(op_call('cdist', x, y))


def ceil(x: Argument) -> Tensor:
    """Rounds up. Integers give floatx."""
    return Tensor(op_call('ceil', x))


def celu(x: Argument, alpha: Argument = 1.0) -> Tensor:
    """x, or alpha * (exp(x / alpha) - 1) below 0."""
    return Tensor(op_call('celu', x, alpha))


def cholesky(x: Argument, upper: bool = False) -> Tensor:
    """The triangular factor of positive definite matrices; others fail."""
    return Tensor(op_call('cholesky', x, upper))


def cholesky_inverse(x: Argument, upper: bool = False) -> Tensor:
    """The inverse of the matrices whose Cholesky factors are x."""
    return Tensor(op_call('cholesky_inverse', x, upper))


def clip(x: Argument, x_min: Argument, x_max: Argument) -> Tensor:
    """Limits x to the bounds, of which either may be None."""
    return Tensor(op_call('clip', x, x_min, x_max))


def column_stack(xs: Argument) -> Tensor:
    """Joins tensors along the second axis. Vectors are columns."""
    return Tensor(op_call('column_stack', xs))


def concatenate(xs: Argument, axis: Argument = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    return Tensor(op_call('concatenate', xs, axis))


def conj(x: Argument) -> Tensor:
    """The same as `conjugate`."""
    return Tensor(op_call('conj', x))


def conjugate(x: Argument) -> Tensor:
    """The complex conjugate, which is x."""
    return Tensor(op_call('conjugate', x))


def conv(inputs: Argument, kernel: Argument, strides: Argument = 1, padding: Argument = 'valid',
         data_format: Argument = None, dilation_rate: Argument = 1) -> Tensor:
    """Convolves 1 to 3 axes with a kernel of (window..., in, out), in groups if `in` is below the channels."""
    return Tensor(op_call('conv', inputs, kernel, strides, padding, data_format, dilation_rate))


def conv_transpose(inputs: Argument, kernel: Argument, strides: Argument = 1, padding: Argument = 'valid',
                   output_padding: Argument = None, data_format: Argument = None,
                   dilation_rate: Argument = 1) -> Tensor:
    """The transpose of conv, which strides make larger. The kernel is (window..., out, in)."""
    return Tensor(op_call('conv_transpose', inputs, kernel, strides, padding, output_padding, data_format,
                          dilation_rate))


def convert_to_tensor(x: Argument, dtype: DType | None = None, sparse: Argument = None,
                      ragged: Argument = None) -> Tensor:
    """`array`, but sparse=False makes a sparse tensor dense."""
    return Tensor(op_call('convert_to_tensor', x, dtype, sparse, ragged))


def copy(x: Argument) -> Tensor:
    """Another tensor with the same value."""
    return Tensor(op_call('copy', x))


def copysign(x1: Argument, x2: Argument) -> Tensor:
    """The magnitude of x1 with the sign of x2."""
    return Tensor(op_call('copysign', x1, x2))


def corrcoef(x: Argument) -> Tensor:
    """Pearson's correlations of the rows. A single row gives a scalar."""
    return Tensor(op_call('corrcoef', x))


def correlate(x1: Argument, x2: Argument, mode: Argument = 'valid') -> Tensor:
    """The sums of products as one vector slides along another: 'valid', 'same' or 'full'."""
    return Tensor(op_call('correlate', x1, x2, mode))


def cos(x: Argument) -> Tensor:
    """The cosine of radians."""
    return Tensor(op_call('cos', x))


def cosh(x: Argument) -> Tensor:
    """The hyperbolic cosine."""
    return Tensor(op_call('cosh', x))


def count_nonzero(x: Argument, axis: Argument = None) -> Tensor:
    """How many elements are nonzero."""
    return Tensor(op_call('count_nonzero', x, axis))


def count_tokens(x: Argument, vocabulary: Argument, split: Argument = 'whitespace', ngrams: Argument = None) -> Tensor:
    """How many of each string's tokens are unknown, and then how many are each one of the vocabulary."""
    return Tensor(op_call('count_tokens', x, vocabulary, split, ngrams))


def cov(x: Argument) -> Tensor:
    """The sample covariances of the rows. A single row gives a scalar."""
    return Tensor(op_call('cov', x))


def cross(x1: Argument, x2: Argument, axisa: Argument = -1, axisb: Argument = -1, axisc: Argument = -1,
          axis: Argument = None) -> Tensor:
    """The cross product of vectors of 2 or 3 elements. Two of 2 give just its last element."""
    return Tensor(op_call('cross', x1, x2, axisa, axisb, axisc, axis))


def ctc_decode(inputs: Argument, sequence_lengths: Argument, strategy: Argument = 'greedy', beam_width: Argument = 100,
               top_paths: Argument = 1, merge_repeated: bool = True, mask_index: Argument = 0) -> TensorList:
    """The likeliest labels by 'greedy' or 'beam_search', as (paths, batch, frames) padded with -1, and scores."""
    return TensorList(op_call('ctc_decode', inputs, sequence_lengths, strategy, beam_width, top_paths, merge_repeated,
                              mask_index))


def ctc_loss(target: Argument, output: Argument, target_length: Argument, output_length: Argument,
             mask_index: Argument = 0) -> Tensor:
    """Minus the log probability of each target, given logits of (batch, frames, classes)."""
    return Tensor(op_call('ctc_loss', target, output, target_length, output_length, mask_index))


def cumprod(x: Argument, axis: Argument = None, dtype: DType | None = None) -> Tensor:
    """The running product along an axis, or of the flattened x."""
    return Tensor(op_call('cumprod', x, axis, dtype))


def cumsum(x: Argument, axis: Argument = None, dtype: DType | None = None) -> Tensor:
    """The running sum along an axis, or of the flattened x."""
    return Tensor(op_call('cumsum', x, axis, dtype))


def deg2rad(x: Argument) -> Tensor:
    """Degrees as radians."""
    return Tensor(op_call('deg2rad', x))


def depth_to_space(x: Argument, block_size: Argument, data_format: Argument = 'channels_last') -> Tensor:
    """Spreads the channels of each pixel over a square of pixels."""
    return Tensor(op_call('depth_to_space', x, block_size, data_format))


def depthwise_conv(inputs: Argument, kernel: Argument, strides: Argument = 1, padding: Argument = 'valid',
                   data_format: Argument = None, dilation_rate: Argument = 1) -> Tensor:
    """Convolves each channel apart, with a kernel of (window..., channels, multiplier)."""
    return Tensor(op_call('depthwise_conv', inputs, kernel, strides, padding, data_format, dilation_rate))


def det(x: Argument) -> Tensor:
    """The determinant of each matrix."""
    return Tensor(op_call('det', x))


def diag(x: Argument, k: Argument = 0) -> Tensor:
    """Diagonal k of a matrix, or the matrix that has a vector there."""
    return Tensor(op_call('diag', x, k))


def diagflat(x: Argument, k: Argument = 0) -> Tensor:
    """The matrix that has the flattened x on diagonal k."""
    return Tensor(op_call('diagflat', x, k))


def diagonal(x: Argument, offset: Argument = 0, axis1: Argument = 0, axis2: Argument = 1) -> Tensor:
    """A diagonal over two axes, as the new last axis."""
    return Tensor(op_call('diagonal', x, offset, axis1, axis2))


def diff(a: Argument, n: Argument = 1, axis: Argument = -1) -> Tensor:
    """Each element minus the one before it, n times over."""
    return Tensor(op_call('diff', a, n, axis))


def digitize(x: Argument, bins: Argument) -> Tensor:
    """For each element, the i with bins[i - 1] <= x < bins[i]. The bins may also fall."""
    return Tensor(op_call('digitize', x, bins))


def divide(x1: Argument, x2: Argument) -> Tensor:
    """The same as `true_divide`."""
    return Tensor(op_call('divide', x1, x2))


def divide_no_nan(x1: Argument, x2: Argument) -> Tensor:
    """`x1 / x2`, but 0 where x2 is 0."""
    return Tensor(op_call('divide_no_nan', x1, x2))


def dot(x1: Argument, x2: Argument) -> Tensor:
    """Sums products over the last axis of x1 and the last but one, or only, axis of x2."""
    return Tensor(op_call('dot', x1, x2))


def dot_product_attention(query: Argument, key: Argument, value: Argument, bias: Argument = None, mask: Argument = None,
                          scale: Argument = None, is_causal: bool = False, flash_attention: Argument = None,
                          attn_logits_soft_cap: Argument = None) -> Tensor:
    """softmax(query . key * scale + bias) . value for each head, on (batch, positions, heads, depth)."""
    return Tensor(op_call('dot_product_attention', query, key, value, bias, mask, scale, is_causal, flash_attention,
                          attn_logits_soft_cap))


def dsplit(x: Argument, indices_or_sections: Argument) -> TensorList:
    """`split` along the third axis."""
    return TensorList(op_call('dsplit', x, indices_or_sections))


def dstack(xs: Argument) -> Tensor:
    """Joins tensors along the third axis. Vectors are rows, and matrices have a depth of 1."""
    return Tensor(op_call('dstack', xs))


def eig(x: Argument) -> TensorList:
    """The eigenvalues of matrices of up to 512 rows, in any order, and their vectors as columns. Complex ones fail."""
    return TensorList(op_call('eig', x))


def eigh(x: Argument) -> TensorList:
    """The eigenvalues of symmetric matrices of up to 2048 rows, ascending, and their vectors as columns."""
    return TensorList(op_call('eigh', x))


def einsum(subscripts: Argument, *operands: Argument) -> Tensor:
    """Sums products in Einstein's notation, such as 'bij,bjk->bik'."""
    return Tensor(op_call('einsum', subscripts, *operands))


def elu(x: Argument, alpha: Argument = 1.0) -> Tensor:
    """x, or alpha * (exp(x) - 1) below 0."""
    return Tensor(op_call('elu', x, alpha))


def empty(shape: Argument, dtype: DType | None = None) -> Tensor:
    """The same as `zeros`."""
    return Tensor(op_call('empty', shape, dtype))


def empty_like(x: Argument, dtype: DType | None = None) -> Tensor:
    """The same as `zeros_like`."""
    return Tensor(op_call('empty_like', x, dtype))


def equal(x1: Argument, x2: Argument) -> Tensor:
    """`x1 == x2`."""
    return Tensor(op_call('equal', x1, x2))


def erf(x: Argument) -> Tensor:
    """The error function."""
    return Tensor(op_call('erf', x))


def erfc(x: Argument) -> Tensor:
    """1 - erf(x), accurate for large x."""
    return Tensor(op_call('erfc', x))


def erfinv(x: Argument) -> Tensor:
    """The inverse error function."""
    return Tensor(op_call('erfinv', x))


def exp(x: Argument) -> Tensor:
    """e to the power x."""
    return Tensor(op_call('exp', x))


def exp2(x: Argument) -> Tensor:
    """2 to the power x."""
    return Tensor(op_call('exp2', x))


def expand_dims(x: Argument, axis: Argument) -> Tensor:
    """Inserts axes of size 1, at those places of the result."""
    return Tensor(op_call('expand_dims', x, axis))


def expm1(x: Argument) -> Tensor:
    """exp(x) - 1, accurate near 0."""
    return Tensor(op_call('expm1', x))


def extract_sequences(x: Argument, sequence_length: Argument, sequence_stride: Argument) -> Tensor:
    """The last axis as (sequences, sequence_length): windows that fit wholly, and may overlap."""
    return Tensor(op_call('extract_sequences', x, sequence_length, sequence_stride))


def eye(N: Argument, M: Argument = None, k: Argument = 0, dtype: DType | None = None) -> Tensor:
    """An N by M matrix with ones on diagonal k."""
    return Tensor(op_call('eye', N, M, k, dtype))


def fabs(x: Argument) -> Tensor:
    """The magnitude, as a float."""
    return Tensor(op_call('fabs', x))


def fft(x: Argument) -> TensorList:
    """The Fourier transform along the last axis, from and to a pair (real, imaginary)."""
    return TensorList(op_call('fft', x))


def fft2(x: Argument) -> TensorList:
    """fft along the last two axes."""
    return TensorList(op_call('fft2', x))


def flip(x: Argument, axis: Argument = None) -> Tensor:
    """Reverses the order along the axes, or along all."""
    return Tensor(op_call('flip', x, axis))


def fliplr(x: Argument) -> Tensor:
    """Reverses the order along the second axis."""
    return Tensor(op_call('fliplr', x))


def flipud(x: Argument) -> Tensor:
    """Reverses the order along the first axis."""
    return Tensor(op_call('flipud', x))


def float_power(x1: Argument, x2: Argument) -> Tensor:
    """`x1 ** x2` in floats."""
    return Tensor(op_call('float_power', x1, x2))


def floor(x: Argument) -> Tensor:
    """Rounds down. Integers give floatx."""
    return Tensor(op_call('floor', x))


def floor_divide(x1: Argument, x2: Argument) -> Tensor:
    """`x1 // x2`, rounded down. An integer divisor of 0 fails."""
    return Tensor(op_call('floor_divide', x1, x2))


def fmax(x1: Argument, x2: Argument) -> Tensor:
    """The larger of the two, or the other if one is NaN."""
    return Tensor(op_call('fmax', x1, x2))


def fmin(x1: Argument, x2: Argument) -> Tensor:
    """The smaller of the two, or the other if one is NaN."""
    return Tensor(op_call('fmin', x1, x2))


def fmod(x1: Argument, x2: Argument) -> Tensor:
    """The remainder of x1 / x2, with the sign of x1. An integer divisor of 0 fails."""
    return Tensor(op_call('fmod', x1, x2))


def fold(x: Argument, output_size: Argument, kernel_size: Argument, dilation: Argument = 1, padding: Argument = 0,
         stride: Argument = 1) -> Tensor:
    """The reverse of `unfold`, which adds up windows where they overlap."""
    return Tensor(op_call('fold', x, output_size, kernel_size, dilation, padding, stride))


def full(shape: Argument, fill_value: Argument, dtype: DType | None = None) -> Tensor:
    """fill_value, broadcast to the shape."""
    return Tensor(op_call('full', shape, fill_value, dtype))


def full_like(x: Argument, fill_value: Argument, dtype: DType | None = None) -> Tensor:
    """fill_value in the shape of x, and by default its dtype."""
    return Tensor(op_call('full_like', x, fill_value, dtype))


def gammainc(x1: Argument, x2: Argument) -> Tensor:
    """The regularized lower incomplete gamma function of shape x1, up to x2."""
    return Tensor(op_call('gammainc', x1, x2))


def gather(reference: Argument, indices: Argument) -> Tensor:
    """`take` along the first axis."""
    return Tensor(op_call('gather', reference, indices))


def gcd(x1: Argument, x2: Argument) -> Tensor:
    """The greatest common divisor of integers."""
    return Tensor(op_call('gcd', x1, x2))


def gelu(x: Argument, approximate: bool = True) -> Tensor:
    """x times the normal distribution function, or its tanh approximation."""
    return Tensor(op_call('gelu', x, approximate))


def geomspace(start: Argument, stop: Argument, num: Argument = 50, endpoint: bool = True, dtype: DType | None = None,
              axis: Argument = 0) -> Tensor:
    """num points from start to stop along a new axis, each the same multiple of the one before."""
    return Tensor(op_call('geomspace', start, stop, num, endpoint, dtype, axis))


def get_item(x: Argument, key: Argument) -> Tensor:
    """`x[key]`, with NumPy's slices, new axes, index tensors and masks."""
    return Tensor(op_call('get_item', x, key))


def glu(x: Argument, axis: Argument = -1) -> Tensor:
    """The first half of the axis times the sigmoid of the second."""
    return Tensor(op_call('glu', x, axis))


def gradients(y: Argument, xs: Argument) -> TensorList:
    """For each of xs, the gradient of the sum of y, or zeros if y does not depend on it."""
    return TensorList(op_call('gradients', y, xs))


def greater(x1: Argument, x2: Argument) -> Tensor:
    """`x1 > x2`."""
    return Tensor(op_call('greater', x1, x2))


def greater_equal(x1: Argument, x2: Argument) -> Tensor:
    """`x1 >= x2`."""
    return Tensor(op_call('greater_equal', x1, x2))


def hamming(x: Argument) -> Tensor:
    """A Hamming window of x samples."""
    return Tensor(op_call('hamming', x))


def hanning(x: Argument) -> Tensor:
    """A Hann window of x samples."""
    return Tensor(op_call('hanning', x))


def hard_shrink(x: Argument, threshold: Argument = 0.5) -> Tensor:
    """x where its magnitude is above the threshold, and 0 elsewhere."""
    return Tensor(op_call('hard_shrink', x, threshold))


def hard_sigmoid(x: Argument) -> Tensor:
    """relu6(x + 3) / 6."""
    return Tensor(op_call('hard_sigmoid', x))


def hard_silu(x: Argument) -> Tensor:
    """x * hard_sigmoid(x)."""
    return Tensor(op_call('hard_silu', x))


def hard_swish(x: Argument) -> Tensor:
    """The same as `hard_silu`."""
    return Tensor(op_call('hard_swish', x))


def hard_tanh(x: Argument) -> Tensor:
    """x, clipped to [-1, 1]."""
    return Tensor(op_call('hard_tanh', x))


def hash_bucket(x: Argument, num_bins: Argument, salt: Argument = None) -> Tensor:
    """TensorFlow's hash of each string or integer, below num_bins: FarmHash, or with a salt SipHash."""
    return Tensor(op_call('hash_bucket', x, num_bins, salt))


def hash_crossing(xs: Argument, num_bins: Argument) -> Tensor:
    """TensorFlow's hash of the strings or integers at each place of several tensors."""
    return Tensor(op_call('hash_crossing', xs, num_bins))


def heaviside(x1: Argument, x2: Argument) -> Tensor:
    """0 where x1 is negative, x2 where it is 0, and 1 where it is positive."""
    return Tensor(op_call('heaviside', x1, x2))


def histogram(x: Argument, bins: Argument = 10, range: Argument = None) -> TensorList:
    """The counts in equal bins over a range, by default that of x, and the bins' edges. Both are floats."""
    return TensorList(op_call('histogram', x, bins, range))


def hsplit(x: Argument, indices_or_sections: Argument) -> TensorList:
    """`split` along the second axis, or along a vector."""
    return TensorList(op_call('hsplit', x, indices_or_sections))


def hstack(xs: Argument) -> Tensor:
    """Joins tensors along the second axis, or vectors end to end."""
    return Tensor(op_call('hstack', xs))


def hypot(x1: Argument, x2: Argument) -> Tensor:
    """sqrt(x1 ** 2 + x2 ** 2), without overflow."""
    return Tensor(op_call('hypot', x1, x2))


def i0(x: Argument) -> Tensor:
    """The modified Bessel function of the first kind and of order 0."""
    return Tensor(op_call('i0', x))


def identity(n: Argument, dtype: DType | None = None) -> Tensor:
    """The identity matrix of n rows."""
    return Tensor(op_call('identity', n, dtype))


def ifft2(x: Argument) -> TensorList:
    """The inverse of fft2."""
    return TensorList(op_call('ifft2', x))


def imag(x: Argument) -> Tensor:
    """The imaginary part, which is 0."""
    return Tensor(op_call('imag', x))


def in_top_k(targets: Argument, predictions: Argument, k: Argument) -> Tensor:
    """Whether fewer than k predictions are above that for the target class."""
    return Tensor(op_call('in_top_k', targets, predictions, k))


def index_in(x: Argument, vocabulary: Argument, required: bool = False) -> Tensor:
    """The place of each string or integer in a vector. A missing one gives -1, or fails if required."""
    return Tensor(op_call('index_in', x, vocabulary, required))


def inner(x1: Argument, x2: Argument) -> Tensor:
    """Sums products over the last axis of each."""
    return Tensor(op_call('inner', x1, x2))


def inv(x: Argument) -> Tensor:
    """The inverse of each matrix. A singular one gives infinities or NaN."""
    return Tensor(op_call('inv', x))


def irfft(x: Argument, fft_length: Argument = None) -> Tensor:
    """The inverse of rfft, by default for an even length."""
    return Tensor(op_call('irfft', x, fft_length))


def isclose(x1: Argument, x2: Argument, rtol: Argument = 1e-05, atol: Argument = 1e-08,
            equal_nan: bool = False) -> Tensor:
    """Whether abs(x1 - x2) <= atol + rtol * abs(x2)."""
    return Tensor(op_call('isclose', x1, x2, rtol, atol, equal_nan))


def isfinite(x: Argument) -> Tensor:
    """Whether it is neither infinite nor NaN."""
    return Tensor(op_call('isfinite', x))


def isin(x1: Argument, x2: Argument, assume_unique: bool = False, invert: bool = False) -> Tensor:
    """Whether each element of x1 occurs in x2, or with invert does not."""
    return Tensor(op_call('isin', x1, x2, assume_unique, invert))


def isinf(x: Argument) -> Tensor:
    """Whether it is infinite."""
    return Tensor(op_call('isinf', x))


def isnan(x: Argument) -> Tensor:
    """Whether it is NaN."""
    return Tensor(op_call('isnan', x))


def isneginf(x: Argument) -> Tensor:
    """Whether it is -inf."""
    return Tensor(op_call('isneginf', x))


def isposinf(x: Argument) -> Tensor:
    """Whether it is +inf."""
    return Tensor(op_call('isposinf', x))


def isreal(x: Argument) -> Tensor:
    """Whether the imaginary part is 0, as it always is."""
    return Tensor(op_call('isreal', x))


def istft(x: Argument, sequence_length: Argument, sequence_stride: Argument, fft_length: Argument,
          length: Argument = None, window: Argument = 'hann', center: bool = True) -> Tensor:
    """The inverse of stft, cut to at most `length` samples."""
    return Tensor(op_call('istft', x, sequence_length, sequence_stride, fft_length, length, window, center))


def kaiser(x: Argument, beta: Argument) -> Tensor:
    """A Kaiser window of x samples, which a larger beta makes narrower."""
    return Tensor(op_call('kaiser', x, beta))


def kron(x1: Argument, x2: Argument) -> Tensor:
    """The Kronecker product: a copy of x2 for each element of x1, scaled by it."""
    return Tensor(op_call('kron', x1, x2))


def l2_normalize(x: Argument, axis: Argument = None) -> Tensor:
    """tf.keras.backend's normalize: over all axes by default, with epsilon 1e-6."""
    return Tensor(op_call('l2_normalize', x, axis))


def layer_normalization(x: Argument, gamma: Argument = None, beta: Argument = None, axis: Argument = -1,
                        epsilon: Argument = None, rms_scaling: bool = False) -> Tensor:
    """Standardizes x by its own moments along the axes, then scales by gamma and adds beta. rms_scaling leaves out both
    shifts."""
    return Tensor(op_call('layer_normalization', x, gamma, beta, axis, epsilon, rms_scaling))


def lcm(x1: Argument, x2: Argument) -> Tensor:
    """The least common multiple of integers."""
    return Tensor(op_call('lcm', x1, x2))


def ldexp(x1: Argument, x2: Argument) -> Tensor:
    """x1 * 2 ** x2, for integers x2."""
    return Tensor(op_call('ldexp', x1, x2))


def leaky_relu(x: Argument, negative_slope: Argument = 0.2) -> Tensor:
    """x, or negative_slope * x below 0."""
    return Tensor(op_call('leaky_relu', x, negative_slope))


def left_shift(x: Argument, y: Argument) -> Tensor:
    """Moves the bits of x up by y places."""
    return Tensor(op_call('left_shift', x, y))


def less(x1: Argument, x2: Argument) -> Tensor:
    """`x1 < x2`."""
    return Tensor(op_call('less', x1, x2))


def less_equal(x1: Argument, x2: Argument) -> Tensor:
    """`x1 <= x2`."""
    return Tensor(op_call('less_equal', x1, x2))


def lgamma(x: Argument) -> Tensor:
    """The logarithm of the magnitude of the gamma function."""
    return Tensor(op_call('lgamma', x))


def linspace(start: Argument, stop: Argument, num: Argument = 50, endpoint: bool = True, retstep: bool = False,
             dtype: DType | None = None, axis: Argument = 0) -> Any:
    """num evenly spaced points along a new axis, and with retstep also their spacing."""
    return (TensorList if retstep else Tensor)(op_call('linspace', start, stop, num, endpoint, retstep, dtype, axis))


def log(x: Argument) -> Tensor:
    """The natural logarithm."""
    return Tensor(op_call('log', x))


def log10(x: Argument) -> Tensor:
    """The logarithm to base 10."""
    return Tensor(op_call('log10', x))


def log1p(x: Argument) -> Tensor:
    """log(1 + x), accurate near 0."""
    return Tensor(op_call('log1p', x))


def log2(x: Argument) -> Tensor:
    """The logarithm to base 2."""
    return Tensor(op_call('log2', x))


def log_sigmoid(x: Argument) -> Tensor:
    """log(sigmoid(x)), without underflow."""
    return Tensor(op_call('log_sigmoid', x))


def log_softmax(x: Argument, axis: Argument = -1) -> Tensor:
    """log(softmax(x)), without underflow."""
    return Tensor(op_call('log_softmax', x, axis))


def logaddexp(x1: Argument, x2: Argument) -> Tensor:
    """log(exp(x1) + exp(x2)), without overflow."""
    return Tensor(op_call('logaddexp', x1, x2))


def logaddexp2(x1: Argument, x2: Argument) -> Tensor:
    """log2(2 ** x1 + 2 ** x2), without overflow."""
    return Tensor(op_call('logaddexp2', x1, x2))


def logdet(x: Argument) -> Tensor:
    """The logarithm of the magnitude of each determinant."""
    return Tensor(op_call('logdet', x))


def logical_and(x1: Argument, x2: Argument) -> Tensor:
    """`x1 & x2`: whether both are nonzero."""
    return Tensor(op_call('logical_and', x1, x2))


def logical_not(x: Argument) -> Tensor:
    """`~x`: whether it is zero."""
    return Tensor(op_call('logical_not', x))


def logical_or(x1: Argument, x2: Argument) -> Tensor:
    """`x1 | x2`: whether either is nonzero."""
    return Tensor(op_call('logical_or', x1, x2))


def logical_xor(x1: Argument, x2: Argument) -> Tensor:
    """`x1 ^ x2`: whether just one is nonzero."""
    return Tensor(op_call('logical_xor', x1, x2))


def logspace(start: Argument, stop: Argument, num: Argument = 50, endpoint: bool = True, base: Argument = 10,
             dtype: DType | None = None, axis: Argument = 0) -> Tensor:
    """base to the powers that `linspace` gives."""
    return Tensor(op_call('logspace', start, stop, num, endpoint, base, dtype, axis))


def logsumexp(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    return Tensor(op_call('logsumexp', x, axis, keepdims))


def lstsq(a: Argument, b: Argument, rcond: Argument = None) -> Tensor:
    """The shortest x that brings `a @ x` nearest to b."""
    return Tensor(op_call('lstsq', a, b, rcond))


def lu_factor(x: Argument) -> TensorList:
    """L and U in one matrix, and the row that each step swapped with, as LAPACK gives them."""
    return TensorList(op_call('lu_factor', x))


def matmul(x1: Argument, x2: Argument) -> Tensor:
    """`x1 @ x2`: the matrix product. Leading axes broadcast."""
    return Tensor(op_call('matmul', x1, x2))


def matrix_power(x: Argument, n: Argument) -> Tensor:
    """Each matrix to an integer power, which may be negative."""
    return Tensor(op_call('matrix_power', x, n))


def matrix_rank(x: Argument, tol: Argument = None) -> Tensor:
    """How many singular values exceed tol, or by default rounding noise."""
    return Tensor(op_call('matrix_rank', x, tol))


def max(x: Argument, axis: Argument = None, keepdims: bool = False, initial: Argument = None) -> Tensor:
    """The largest element, or `initial` if that is larger."""
    return Tensor(op_call('max', x, axis, keepdims, initial))


def max_pool(inputs: Argument, pool_size: Argument, strides: Argument = None, padding: Argument = 'valid',
             data_format: Argument = None) -> Tensor:
    """The largest element of each window, over 1 to 3 axes. Strides default to the window."""
    return Tensor(op_call('max_pool', inputs, pool_size, strides, padding, data_format))


def maximum(x1: Argument, x2: Argument) -> Tensor:
    """The larger of the two, or NaN if either is."""
    return Tensor(op_call('maximum', x1, x2))


def mean(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The average. Integers give float32."""
    return Tensor(op_call('mean', x, axis, keepdims))


def median(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The middle element, or the mean of the middle two."""
    return Tensor(op_call('median', x, axis, keepdims))


def meshgrid(*x: Argument, indexing: Argument = 'xy') -> TensorList:
    """Each vector, broadcast over the grid that they span. 'xy' swaps the first two axes; 'ij' does not."""
    return TensorList(op_call('meshgrid', *x, indexing=indexing))


def min(x: Argument, axis: Argument = None, keepdims: bool = False, initial: Argument = None) -> Tensor:
    """The smallest element, or `initial` if that is smaller."""
    return Tensor(op_call('min', x, axis, keepdims, initial))


def minimum(x1: Argument, x2: Argument) -> Tensor:
    """The smaller of the two, or NaN if either is."""
    return Tensor(op_call('minimum', x1, x2))


def mod(x1: Argument, x2: Argument) -> Tensor:
    """`x1 % x2`, with the sign of x2. An integer divisor of 0 fails."""
    return Tensor(op_call('mod', x1, x2))


def moments(x: Argument, axes: Argument, keepdims: bool = False, synchronized: bool = False) -> TensorList:
    """The mean and the variance along the axes."""
    return TensorList(op_call('moments', x, axes, keepdims, synchronized))


def moveaxis(x: Argument, source: Argument, destination: Argument) -> Tensor:
    """Moves axes to new places; the others keep their order."""
    return Tensor(op_call('moveaxis', x, source, destination))


def multi_hot(inputs: Argument, num_classes: Argument = None, axis: Argument = -1, dtype: DType | None = None,
              sparse: bool = False) -> Tensor:
    """A 1 for each class that occurs in a vector, or in each row. num_classes is required."""
    return Tensor(op_call('multi_hot', inputs, num_classes, axis, dtype, sparse))


def multiply(x1: Argument, x2: Argument) -> Tensor:
    """`x1 * x2`."""
    return Tensor(op_call('multiply', x1, x2))


def nan_to_num(x: Argument, nan: Argument = 0.0, posinf: Argument = None, neginf: Argument = None) -> Tensor:
    """Replaces NaN and the infinities, the latter by default with the dtype's finite limits."""
    return Tensor(op_call('nan_to_num', x, nan, posinf, neginf))


def nanargmax(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The first index of the largest number, or -1 if there is none."""
    return Tensor(op_call('nanargmax', x, axis, keepdims))


def nanargmin(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The first index of the smallest number, or -1 if there is none."""
    return Tensor(op_call('nanargmin', x, axis, keepdims))


def nancumprod(x: Argument, axis: Argument = None, dtype: DType | None = None) -> Tensor:
    """`cumprod`, with NaN taken as 1."""
    return Tensor(op_call('nancumprod', x, axis, dtype))


def nancumsum(x: Argument, axis: Argument = None, dtype: DType | None = None) -> Tensor:
    """`cumsum`, with NaN taken as 0."""
    return Tensor(op_call('nancumsum', x, axis, dtype))


def nanmax(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The largest number, or NaN if there is none."""
    return Tensor(op_call('nanmax', x, axis, keepdims))


def nanmean(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """`mean` of the elements other than NaN."""
    return Tensor(op_call('nanmean', x, axis, keepdims))


def nanmedian(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """`median` of the elements other than NaN."""
    return Tensor(op_call('nanmedian', x, axis, keepdims))


def nanmin(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The smallest number, or NaN if there is none."""
    return Tensor(op_call('nanmin', x, axis, keepdims))


def nanpercentile(x: Argument, q: Argument, axis: Argument = None, method: Argument = 'linear',
                  keepdims: bool = False) -> Tensor:
    """`percentile` of the elements other than NaN."""
    return Tensor(op_call('nanpercentile', x, q, axis, method, keepdims))


def nanprod(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """`prod`, with NaN taken as 1."""
    return Tensor(op_call('nanprod', x, axis, keepdims))


def nanquantile(x: Argument, q: Argument, axis: Argument = None, method: Argument = 'linear',
                keepdims: bool = False) -> Tensor:
    """`quantile` of the elements other than NaN."""
    return Tensor(op_call('nanquantile', x, q, axis, method, keepdims))


def nanstd(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """`std` of the elements other than NaN."""
    return Tensor(op_call('nanstd', x, axis, keepdims))


def nansum(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """`sum`, with NaN taken as 0."""
    return Tensor(op_call('nansum', x, axis, keepdims))


def nanvar(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """`var` of the elements other than NaN."""
    return Tensor(op_call('nanvar', x, axis, keepdims))


def ndim(x: Argument) -> Tensor:
    """The number of axes, as an int32."""
    return Tensor(op_call('ndim', x))


def negative(x: Argument) -> Tensor:
    """`-x`."""
    return Tensor(op_call('negative', x))


def nextafter(x1: Argument, x2: Argument) -> Tensor:
    """The float that follows x1 in the direction of x2."""
    return Tensor(op_call('nextafter', x1, x2))


def nonzero(x: Argument) -> TensorList:
    """For each axis, the indices of the elements other than zero."""
    return TensorList(op_call('nonzero', x))


def norm(x: Argument, ord: Argument = None, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """NumPy's norm of vectors (one axis) or matrices (two); by default the root of the sum of squares."""
    return Tensor(op_call('norm', x, ord, axis, keepdims))


def normalize(x: Argument, axis: Argument = -1, order: Argument = 2, epsilon: Argument = None) -> Tensor:
    """Divides x by its norm along the axis, or by epsilon if that is larger."""
    return Tensor(op_call('normalize', x, axis, order, epsilon))


def not_equal(x1: Argument, x2: Argument) -> Tensor:
    """`x1 != x2`."""
    return Tensor(op_call('not_equal', x1, x2))


def one_hot(x: Argument, num_classes: Argument, axis: Argument = -1, dtype: DType | None = None,
            sparse: bool = False) -> Tensor:
    """A new axis with a 1 at each index, and all zeros for one that is out of range."""
    return Tensor(op_call('one_hot', x, num_classes, axis, dtype, sparse))


def ones(shape: Argument, dtype: DType | None = None) -> Tensor:
    """All ones."""
    return Tensor(op_call('ones', shape, dtype))


def ones_like(x: Argument, dtype: DType | None = None) -> Tensor:
    """Ones in the shape of x, and by default its dtype."""
    return Tensor(op_call('ones_like', x, dtype))


def outer(x1: Argument, x2: Argument) -> Tensor:
    """The matrix of the products of each element of x1 with each of x2."""
    return Tensor(op_call('outer', x1, x2))


def pad(x: Argument, pad_width: Argument, mode: Argument = 'constant', constant_values: Argument = None) -> Tensor:
    """Adds (before, after) elements to each axis: 'constant', 'reflect', 'symmetric', 'edge' or 'wrap'."""
    return Tensor(op_call('pad', x, pad_width, mode, constant_values))


def percentile(x: Argument, q: Argument, axis: Argument = None, method: Argument = 'linear',
               keepdims: bool = False) -> Tensor:
    """`quantile` for q from 0 to 100."""
    return Tensor(op_call('percentile', x, q, axis, method, keepdims))


def permute_dimensions(x: Argument, pattern: Argument) -> Tensor:
    """The same as `transpose`."""
    return Tensor(op_call('permute_dimensions', x, pattern))


def pinv(x: Argument, rcond: Argument = None) -> Tensor:
    """The pseudo-inverse. Singular values up to rcond times the largest count as zero."""
    return Tensor(op_call('pinv', x, rcond))


def power(x1: Argument, x2: Argument) -> Tensor:
    """`x1 ** x2`. An integer to a negative power fails."""
    return Tensor(op_call('power', x1, x2))


def prod(x: Argument, axis: Argument = None, keepdims: bool = False, dtype: DType | None = None) -> Tensor:
    """The product."""
    return Tensor(op_call('prod', x, axis, keepdims, dtype))


def psnr(x1: Argument, x2: Argument, max_val: Argument) -> Tensor:
    """The peak signal-to-noise ratio, in decibels."""
    return Tensor(op_call('psnr', x1, x2, max_val))


def ptp(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The largest element minus the smallest."""
    return Tensor(op_call('ptp', x, axis, keepdims))


def qr(x: Argument, mode: Argument = 'reduced') -> TensorList:
    """Orthonormal q and upper triangular r. The mode 'complete' makes q square."""
    return TensorList(op_call('qr', x, mode))


def quantile(x: Argument, q: Argument, axis: Argument = None, method: Argument = 'linear',
             keepdims: bool = False) -> Tensor:
    """The value at each fraction q of the sorted x: 'linear', 'lower', 'higher', 'midpoint' or 'nearest'."""
    return Tensor(op_call('quantile', x, q, axis, method, keepdims))


def rad2deg(x: Argument) -> Tensor:
    """Radians as degrees."""
    return Tensor(op_call('rad2deg', x))


def ravel(x: Argument) -> Tensor:
    """The elements as a vector, in row-major order."""
    return Tensor(op_call('ravel', x))


def real(x: Argument) -> Tensor:
    """The real part, which is x: there are no complex dtypes."""
    return Tensor(op_call('real', x))


def rearrange(tensor: Argument, pattern: Argument, axes_lengths: Argument = None) -> Tensor:
    """Splits, reorders and merges axes as in 'b (h w) -> (b w) h', given lengths such as [('h', 2)]."""
    return Tensor(op_call('rearrange', tensor, pattern, axes_lengths))


def reciprocal(x: Argument) -> Tensor:
    """`1 / x`."""
    return Tensor(op_call('reciprocal', x))


def relu(x: Argument) -> Tensor:
    """max(x, 0)."""
    return Tensor(op_call('relu', x))


def relu6(x: Argument) -> Tensor:
    """min(max(x, 0), 6)."""
    return Tensor(op_call('relu6', x))


def repeat(x: Argument, repeats: Argument, axis: Argument = None) -> Tensor:
    """Repeats each element in place, all equally often or each by its own count. No axis flattens x."""
    return Tensor(op_call('repeat', x, repeats, axis))


def reshape(x: Argument, newshape: Argument) -> Tensor:
    """The same elements in another shape, of which one size may be -1."""
    return Tensor(op_call('reshape', x, newshape))


def rfft(x: Argument, fft_length: Argument = None) -> TensorList:
    """The first fft_length // 2 + 1 bins of the fft of a real signal, cut or padded to that length."""
    return TensorList(op_call('rfft', x, fft_length))


def right_shift(x: Argument, y: Argument) -> Tensor:
    """Moves the bits of x down by y places, keeping its sign."""
    return Tensor(op_call('right_shift', x, y))


def rms_normalization(x: Argument, scale: Argument = None, axis: Argument = -1, epsilon: Argument = None) -> Tensor:
    """Divides x by its root mean square along the axes, then scales it."""
    return Tensor(op_call('rms_normalization', x, scale, axis, epsilon))


def roll(x: Argument, shift: Argument, axis: Argument = None) -> Tensor:
    """Shifts cyclically along the axes, or in row-major order."""
    return Tensor(op_call('roll', x, shift, axis))


def rot90(array: Argument, k: Argument = 1, axes: Argument = None) -> Tensor:
    """k quarter turns from the first of two axes towards the second. None is (0, 1)."""
    return Tensor(op_call('rot90', array, k, axes))


def round(x: Argument, decimals: Argument = 0) -> Tensor:
    """Rounds to that many decimal places, and a tie to the even digit."""
    return Tensor(op_call('round', x, decimals))


def round_to_float8(x: Argument, format: Argument) -> Tensor:
    """The nearest number that 'float8_e4m3fn' or 'float8_e5m2' holds, still in a wider dtype. Gradients pass
    unchanged."""
    return Tensor(op_call('round_to_float8', x, format))


def rsqrt(x: Argument) -> Tensor:
    """1 / sqrt(x)."""
    return Tensor(op_call('rsqrt', x))


def saturate_cast(x: Argument, dtype: DType | None) -> Tensor:
    """`cast`, but what is beyond the dtype's finite range becomes its nearest end."""
    return Tensor(op_call('saturate_cast', x, dtype))


def scatter(indices: Argument, values: Argument, shape: Argument) -> Tensor:
    """Zeros, with the values added at the coordinates in each row of indices."""
    return Tensor(op_call('scatter', indices, values, shape))


def scatter_update(inputs: Argument, indices: Argument, updates: Argument, reduction: Argument = None) -> Tensor:
    """inputs with updates put at those coordinates, or combined there by 'add', 'mul', 'max' or 'min'."""
    return Tensor(op_call('scatter_update', inputs, indices, updates, reduction))


def searchsorted(sorted_sequence: Argument, values: Argument, side: Argument = 'left') -> Tensor:
    """Where each value would go in a sorted vector: before its equals, or with 'right' after them."""
    return Tensor(op_call('searchsorted', sorted_sequence, values, side))


def segment_max(data: Argument, segment_ids: Argument, num_segments: Argument = None, sorted: bool = False) -> Tensor:
    """The maximum of the rows that have each id: -inf, or the lowest integer, if there are none."""
    return Tensor(op_call('segment_max', data, segment_ids, num_segments, sorted))


def segment_min(data: Argument, segment_ids: Argument, num_segments: Argument = None, sorted: bool = False) -> Tensor:
    """The minimum of the rows that have each id: inf, or the highest integer, if there are none."""
    return Tensor(op_call('segment_min', data, segment_ids, num_segments, sorted))


def segment_prod(data: Argument, segment_ids: Argument, num_segments: Argument = None, sorted: bool = False) -> Tensor:
    """The product of the rows that have each id."""
    return Tensor(op_call('segment_prod', data, segment_ids, num_segments, sorted))


def segment_sum(data: Argument, segment_ids: Argument, num_segments: Argument = None, sorted: bool = False) -> Tensor:
    """The sum of the rows that have each id. A negative id drops its row."""
    return Tensor(op_call('segment_sum', data, segment_ids, num_segments, sorted))


def select(condlist: Argument, choicelist: Argument, default: Argument = 0) -> Tensor:
    """For each element, the choice of the first condition that holds, or else the default."""
    return Tensor(op_call('select', condlist, choicelist, default))


def selu(x: Argument) -> Tensor:
    """1.0507 * elu(x, 1.6733), which keeps a mean of 0 and a variance of 1."""
    return Tensor(op_call('selu', x))


def separable_conv(inputs: Argument, depthwise_kernel: Argument, pointwise_kernel: Argument, strides: Argument = 1,
                   padding: Argument = 'valid', data_format: Argument = None, dilation_rate: Argument = 1) -> Tensor:
    """depthwise_conv, then a pointwise conv that mixes the channels."""
    return Tensor(op_call('separable_conv', inputs, depthwise_kernel, pointwise_kernel, strides, padding, data_format,
                          dilation_rate))


def shape(x: Argument) -> Tensor:
    """The sizes, as an int32 vector."""
    return Tensor(op_call('shape', x))


def sigmoid(x: Argument) -> Tensor:
    """1 / (1 + exp(-x))."""
    return Tensor(op_call('sigmoid', x))


def sign(x: Argument) -> Tensor:
    """-1, 0 or 1, and NaN for NaN."""
    return Tensor(op_call('sign', x))


def signbit(x: Argument) -> Tensor:
    """Whether the sign is negative, as that of -0.0 is."""
    return Tensor(op_call('signbit', x))


def silu(x: Argument) -> Tensor:
    """x * sigmoid(x)."""
    return Tensor(op_call('silu', x))


def sin(x: Argument) -> Tensor:
    """The sine of radians."""
    return Tensor(op_call('sin', x))


def sinc(x: Argument) -> Tensor:
    """sin(pi * x) / (pi * x), and 1 at 0."""
    return Tensor(op_call('sinc', x))


def sinh(x: Argument) -> Tensor:
    """The hyperbolic sine."""
    return Tensor(op_call('sinh', x))


def size(x: Argument) -> Tensor:
    """The number of elements, as int32."""
    return Tensor(op_call('size', x))


def slice(inputs: Argument, start_indices: Argument, shape: Argument) -> Tensor:
    """The block of that shape at the start. A size of -1 runs to the end."""
    return Tensor(op_call('slice', inputs, start_indices, shape))


def slice_update(inputs: Argument, start_indices: Argument, updates: Argument) -> Tensor:
    """inputs with the block at the start replaced by updates. A block that would stick out is moved inside."""
    return Tensor(op_call('slice_update', inputs, start_indices, updates))


def slogdet(x: Argument) -> TensorList:
    """The sign of each determinant, and the logarithm of its magnitude."""
    return TensorList(op_call('slogdet', x))


def soft_shrink(x: Argument, threshold: Argument = 0.5) -> Tensor:
    """x moved towards 0 by the threshold, but not past it."""
    return Tensor(op_call('soft_shrink', x, threshold))


def softmax(x: Argument, axis: Argument = -1) -> Tensor:
    """exp(x), scaled to sum to 1 along the axes."""
    return Tensor(op_call('softmax', x, axis))


def softplus(x: Argument) -> Tensor:
    """log(1 + exp(x)), without overflow."""
    return Tensor(op_call('softplus', x))


def softsign(x: Argument) -> Tensor:
    """x / (1 + abs(x))."""
    return Tensor(op_call('softsign', x))


def solve(a: Argument, b: Argument) -> Tensor:
    """The x with `a @ x == b`. b holds vectors if it has one axis fewer than a."""
    return Tensor(op_call('solve', a, b))


def solve_triangular(a: Argument, b: Argument, lower: bool = False) -> Tensor:
    """solve, reading only the upper or the lower triangle of a."""
    return Tensor(op_call('solve_triangular', a, b, lower))


def sort(x: Argument, axis: Argument = -1) -> Tensor:
    """Sorts along an axis, with NaN last. None flattens x."""
    return Tensor(op_call('sort', x, axis))


def space_to_depth(x: Argument, block_size: Argument, data_format: Argument = 'channels_last') -> Tensor:
    """Gathers each square of pixels into the channels of one."""
    return Tensor(op_call('space_to_depth', x, block_size, data_format))


def sparse_categorical_crossentropy(target: Argument, output: Argument, from_logits: bool = False,
                                    axis: Argument = -1) -> Tensor:
    """categorical_crossentropy for class numbers. One that is out of range has a loss of 0."""
    return Tensor(op_call('sparse_categorical_crossentropy', target, output, from_logits, axis))


def sparse_plus(x: Argument) -> Tensor:
    """0 up to -1, x from 1 on, and (x + 1) ** 2 / 4 between."""
    return Tensor(op_call('sparse_plus', x))


def sparse_sigmoid(x: Argument) -> Tensor:
    """(x + 1) / 2, clipped to [0, 1]."""
    return Tensor(op_call('sparse_sigmoid', x))


def sparsemax(x: Argument, axis: Argument = -1) -> Tensor:
    """The nearest probabilities to x along the axis, of which many may be 0."""
    return Tensor(op_call('sparsemax', x, axis))


def split(x: Argument, indices_or_sections: Argument, axis: Argument = 0) -> TensorList:
    """Cuts into that many equal parts, or before each index of a list."""
    return TensorList(op_call('split', x, indices_or_sections, axis))


def sqrt(x: Argument) -> Tensor:
    """The square root."""
    return Tensor(op_call('sqrt', x))


def square(x: Argument) -> Tensor:
    """`x * x`."""
    return Tensor(op_call('square', x))


def squareplus(x: Argument, b: Argument = 4) -> Tensor:
    """(x + sqrt(x * x + b)) / 2."""
    return Tensor(op_call('squareplus', x, b))


def squeeze(x: Argument, axis: Argument = None) -> Tensor:
    """Removes axes of size 1: those given, or all that are known to be."""
    return Tensor(op_call('squeeze', x, axis))


def stack(x: Argument, axis: Argument = 0) -> Tensor:
    """Joins tensors of one shape along a new axis."""
    return Tensor(op_call('stack', x, axis))


def standardize_text(x: Argument, lower: bool = True, strip_punctuation: bool = True) -> Tensor:
    """Lowers the capitals of ASCII, and removes its punctuation."""
    return Tensor(op_call('standardize_text', x, lower, strip_punctuation))


def std(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The square root of `var`."""
    return Tensor(op_call('std', x, axis, keepdims))


def stft(x: Argument, sequence_length: Argument, sequence_stride: Argument, fft_length: Argument,
         window: Argument = 'hann', center: bool = True) -> TensorList:
    """The rfft of windowed frames, as a pair. The window is 'hann', 'hamming', a vector or None."""
    return TensorList(op_call('stft', x, sequence_length, sequence_stride, fft_length, window, center))


def stop_gradient(variable: Argument) -> Tensor:
    """The same value, which gradients treat as a constant."""
    return Tensor(op_call('stop_gradient', variable))


def subtract(x1: Argument, x2: Argument) -> Tensor:
    """`x1 - x2`."""
    return Tensor(op_call('subtract', x1, x2))


def sum(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The sum along the axes, or of all elements."""
    return Tensor(op_call('sum', x, axis, keepdims))


def svd(x: Argument, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    """u, the singular values from the largest down, and the transpose of v; or the values alone."""
    return (TensorList if compute_uv else Tensor)(op_call('svd', x, full_matrices, compute_uv))


def swapaxes(x: Argument, axis1: Argument, axis2: Argument) -> Tensor:
    """Exchanges two axes."""
    return Tensor(op_call('swapaxes', x, axis1, axis2))


def swish(x: Argument) -> Tensor:
    """The same as `silu`."""
    return Tensor(op_call('swish', x))


def switch(condition: Argument, then_expression: Argument, else_expression: Argument) -> Tensor:
    """`where` as tf.keras.backend spells it. Both branches are computed, and they broadcast."""
    return Tensor(op_call('switch', condition, then_expression, else_expression))


def take(x: Argument, indices: Argument, axis: Argument = None) -> Tensor:
    """The slices at the indices along an axis, or elements of the flattened x."""
    return Tensor(op_call('take', x, indices, axis))


def take_along_axis(x: Argument, indices: Argument, axis: Argument = None) -> Tensor:
    """Picks from each row along an axis by that row of the indices."""
    return Tensor(op_call('take_along_axis', x, indices, axis))


def tan(x: Argument) -> Tensor:
    """The tangent of radians."""
    return Tensor(op_call('tan', x))


def tanh(x: Argument) -> Tensor:
    """The hyperbolic tangent."""
    return Tensor(op_call('tanh', x))


def tanh_shrink(x: Argument) -> Tensor:
    """x - tanh(x)."""
    return Tensor(op_call('tanh_shrink', x))


def tensordot(x1: Argument, x2: Argument, axes: Argument = 2) -> Tensor:
    """Sums products over that many last axes of x1 and first axes of x2, or over a pair of lists of axes."""
    return Tensor(op_call('tensordot', x1, x2, axes))


def threshold(x: Argument, threshold: Argument, default_value: Argument) -> Tensor:
    """x above the threshold, and default_value elsewhere."""
    return Tensor(op_call('threshold', x, threshold, default_value))


def tile(x: Argument, repeats: Argument) -> Tensor:
    """Repeats the whole tensor along each axis."""
    return Tensor(op_call('tile', x, repeats))


def to_dense(x: Argument) -> Tensor:
    """The dense form of a sparse tensor; a dense one stays as it is."""
    return Tensor(op_call('to_dense', x))


def tokenize(x: Argument, split: Argument = 'whitespace', ngrams: Argument = None, length: Argument = None) -> Tensor:
    """The words, or with 'character' the characters, of each string along a new axis, padded with ''. For split=None
    the last axis has the words."""
    return Tensor(op_call('tokenize', x, split, ngrams, length))


def top_k(x: Argument, k: Argument, sorted: bool = True, is_stable: bool = True) -> TensorList:
    """The k largest along the last axis, always from the largest down, and their indices."""
    return TensorList(op_call('top_k', x, k, sorted, is_stable))


def trace(x: Argument, offset: Argument = 0, axis1: Argument = 0, axis2: Argument = 1) -> Tensor:
    """The sum of a diagonal over two axes."""
    return Tensor(op_call('trace', x, offset, axis1, axis2))


def transpose(x: Argument, axes: Argument = None) -> Tensor:
    """Puts the axes in that order, or reverses them."""
    return Tensor(op_call('transpose', x, axes))


def trapezoid(y: Argument, x: Argument = None, dx: Argument = 1.0, axis: Argument = -1) -> Tensor:
    """The integral along an axis by the trapezoidal rule, over the points x or at a spacing of dx."""
    return Tensor(op_call('trapezoid', y, x, dx, axis))


def tri(N: Argument, M: Argument = None, k: Argument = 0, dtype: DType | None = None) -> Tensor:
    """An N by M matrix with ones on and below diagonal k."""
    return Tensor(op_call('tri', N, M, k, dtype))


def tril(x: Argument, k: Argument = 0) -> Tensor:
    """Zeroes what is above diagonal k of the last two axes."""
    return Tensor(op_call('tril', x, k))


def triu(x: Argument, k: Argument = 0) -> Tensor:
    """Zeroes what is below diagonal k of the last two axes."""
    return Tensor(op_call('triu', x, k))


def true_divide(x1: Argument, x2: Argument) -> Tensor:
    """`x1 / x2`. Integers give floatx."""
    return Tensor(op_call('true_divide', x1, x2))


def trunc(x: Argument) -> Tensor:
    """Rounds towards zero."""
    return Tensor(op_call('trunc', x))


def unfold(x: Argument, kernel_size: Argument, dilation: Argument = 1, padding: Argument = 0,
           stride: Argument = 1) -> Tensor:
    """The windows of (batch, channels, height, width), as (batch, channels * taps, windows)."""
    return Tensor(op_call('unfold', x, kernel_size, dilation, padding, stride))


def unique(x: Argument, sorted: bool = True, return_index: bool = False, return_inverse: bool = False,
           return_counts: bool = False, axis: Argument = None, size: Argument = None,
           fill_value: Argument = None) -> Any:
    """The distinct elements or slices, always sorted, and cut or padded to `size`; then the indices and counts asked
    for."""
    return (TensorList if return_index or return_inverse or return_counts else Tensor)(op_call('unique', x, sorted,
                                                                                               return_index,
                                                                                               return_inverse,
                                                                                               return_counts, axis,
                                                                                               size, fill_value))


def unravel_index(indices: Argument, shape: Argument) -> TensorList:
    """For each axis of the shape, the coordinates of row-major positions."""
    return TensorList(op_call('unravel_index', indices, shape))


def unstack(x: Argument, num: Argument = None, axis: Argument = 0) -> TensorList:
    """The slices along an axis, without it. num is its size."""
    return TensorList(op_call('unstack', x, num, axis))


def vander(x: Argument, N: Argument = None, increasing: bool = False) -> Tensor:
    """The matrix whose columns are a vector to the powers N - 1 down to 0. N defaults to its length."""
    return Tensor(op_call('vander', x, N, increasing))


def var(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The mean squared distance from the mean. Integers give float32."""
    return Tensor(op_call('var', x, axis, keepdims))


def vdot(x1: Argument, x2: Argument) -> Tensor:
    """The sum of the products of the flattened tensors."""
    return Tensor(op_call('vdot', x1, x2))


def view(x: Argument, dtype: DType | None = None) -> Tensor:
    """The same bytes as another dtype. The last axis grows or shrinks to fit."""
    return Tensor(op_call('view', x, dtype))


def vsplit(x: Argument, indices_or_sections: Argument) -> TensorList:
    """`split` along the first axis."""
    return TensorList(op_call('vsplit', x, indices_or_sections))


def vstack(xs: Argument) -> Tensor:
    """Joins tensors along the first axis. Vectors are rows."""
    return Tensor(op_call('vstack', xs))


def where(condition: Argument, x1: Argument = None, x2: Argument = None) -> Any:
    """x1 where the condition holds and x2 elsewhere. Without them, `nonzero`."""
    return (TensorList if x1 is None and x2 is None else Tensor)(op_call('where', condition, x1, x2))


def zeros(shape: Argument, dtype: DType | None = None) -> Tensor:
    """All zeros."""
    return Tensor(op_call('zeros', shape, dtype))


def zeros_like(x: Argument, dtype: DType | None = None) -> Tensor:
    """Zeros in the shape of x, and by default its dtype."""
    return Tensor(op_call('zeros_like', x, dtype))
