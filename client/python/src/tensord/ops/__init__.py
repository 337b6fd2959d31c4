# Generated from the op registry by `./dev build update_ops`. Do not edit.
"""Ops with Keras's names, parameters and defaults. They build a graph, and make no call."""

from typing import Any

from tensord._tensor import Tensor, TensorList
from tensord._terms import Argument, op_call
from tensord._values import DType
from tensord.ops import image
from tensord.ops import random
from tensord.ops import rnn

__all__ = ['abs', 'absolute', 'activation', 'add', 'all', 'any', 'arange', 'arccos', 'arccosh', 'arcsin', 'arcsinh',
           'arctan', 'arctan2', 'arctanh', 'argmax', 'argmin', 'argsort', 'array', 'average_pool', 'batch_dot',
           'batch_normalization', 'binary_crossentropy', 'bincount', 'bitwise_and', 'bitwise_invert', 'bitwise_not',
           'bitwise_or', 'bitwise_xor', 'broadcast_to', 'cast', 'cast_to_floatx', 'categorical_crossentropy', 'ceil',
           'celu', 'cholesky', 'clip', 'concatenate', 'conv', 'conv_transpose', 'copy', 'cos', 'cosh', 'count_nonzero',
           'count_tokens', 'cumprod', 'cumsum', 'depthwise_conv', 'det', 'diag', 'diagonal', 'diff', 'divide',
           'divide_no_nan', 'dot', 'dot_product_attention', 'einsum', 'elu', 'equal', 'erf', 'erfinv', 'exp', 'exp2',
           'expand_dims', 'expm1', 'eye', 'flip', 'floor', 'floor_divide', 'full', 'full_like', 'gather', 'gelu',
           'get_item', 'glu', 'gradients', 'greater', 'greater_equal', 'hard_shrink', 'hard_sigmoid', 'hard_silu',
           'hard_swish', 'hard_tanh', 'hash_bucket', 'hash_crossing', 'image', 'in_top_k', 'index_in', 'inv', 'isclose',
           'isfinite', 'isinf', 'isnan', 'l2_normalize', 'layer_normalization', 'leaky_relu', 'left_shift', 'less',
           'less_equal', 'linspace', 'log', 'log10', 'log1p', 'log2', 'log_sigmoid', 'log_softmax', 'logaddexp',
           'logical_and', 'logical_not', 'logical_or', 'logical_xor', 'logsumexp', 'matmul', 'max', 'max_pool',
           'maximum', 'mean', 'median', 'meshgrid', 'min', 'minimum', 'mod', 'moments', 'moveaxis', 'multi_hot',
           'multiply', 'nan_to_num', 'negative', 'nonzero', 'norm', 'normalize', 'not_equal', 'one_hot', 'ones',
           'ones_like', 'outer', 'pad', 'permute_dimensions', 'power', 'prod', 'random', 'ravel', 'reciprocal', 'relu',
           'relu6', 'repeat', 'reshape', 'right_shift', 'rms_normalization', 'rnn', 'roll', 'round', 'rsqrt', 'scatter',
           'scatter_update', 'searchsorted', 'segment_max', 'segment_sum', 'selu', 'separable_conv', 'shape', 'sigmoid',
           'sign', 'silu', 'sin', 'sinh', 'size', 'slice', 'slice_update', 'soft_shrink', 'softmax', 'softplus',
           'softsign', 'solve', 'solve_triangular', 'sort', 'sparse_categorical_crossentropy', 'sparse_plus',
           'sparse_sigmoid', 'sparsemax', 'split', 'sqrt', 'square', 'squareplus', 'squeeze', 'stack',
           'standardize_text', 'std', 'stop_gradient', 'subtract', 'sum', 'swapaxes', 'swish', 'switch', 'take',
           'take_along_axis', 'tan', 'tanh', 'tanh_shrink', 'tensordot', 'threshold', 'tile', 'to_dense', 'tokenize',
           'top_k', 'trace', 'transpose', 'tri', 'tril', 'triu', 'true_divide', 'trunc', 'unstack', 'var', 'where',
           'zeros', 'zeros_like']


def abs(x: Argument) -> Tensor:
    """The same as `absolute`."""
    return Tensor(op_call('abs', x))


def absolute(x: Argument) -> Tensor:
    """The magnitude."""
    return Tensor(op_call('absolute', x))


def activation(x: Argument, name: Argument) -> Tensor:
    """The function of keras.activations with that name and its defaults, or Keras 2's 'legacy_hard_sigmoid'."""
    return Tensor(op_call('activation', x, name))


def add(x1: Argument, x2: Argument) -> Tensor:
    """`x1 + x2`."""
    return Tensor(op_call('add', x1, x2))


def all(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """Whether every element is nonzero."""
    return Tensor(op_call('all', x, axis, keepdims))


def any(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """Whether some element is nonzero."""
    return Tensor(op_call('any', x, axis, keepdims))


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


def argsort(x: Argument, axis: Argument = -1) -> Tensor:
    """The indices that sort along an axis, with the lowest first among equals."""
    return Tensor(op_call('argsort', x, axis))


def array(x: Argument, dtype: DType | None = None) -> Tensor:
    """A tensor from a number, a nested list or another tensor."""
    return Tensor(op_call('array', x, dtype))


def average_pool(inputs: Argument, pool_size: Argument, strides: Argument = None, padding: Argument = 'valid',
                 data_format: Argument = None) -> Tensor:
    """The average of each window, not counting padding. Strides default to the window."""
    return Tensor(op_call('average_pool', inputs, pool_size, strides, padding, data_format))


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


def bitwise_not(x: Argument) -> Tensor:
    """The same as `bitwise_invert`."""
    return Tensor(op_call('bitwise_not', x))


def bitwise_or(x: Argument, y: Argument) -> Tensor:
    """The bits set in either integer."""
    return Tensor(op_call('bitwise_or', x, y))


def bitwise_xor(x: Argument, y: Argument) -> Tensor:
    """The bits set in just one integer."""
    return Tensor(op_call('bitwise_xor', x, y))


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


def ceil(x: Argument) -> Tensor:
    """Rounds up. Integers give floatx."""
    return Tensor(op_call('ceil', x))


def celu(x: Argument, alpha: Argument = 1.0) -> Tensor:
    """x, or alpha * (exp(x / alpha) - 1) below 0."""
    return Tensor(op_call('celu', x, alpha))


def cholesky(x: Argument, upper: bool = False) -> Tensor:
    """The triangular factor of positive definite matrices; others fail."""
    return Tensor(op_call('cholesky', x, upper))


def clip(x: Argument, x_min: Argument, x_max: Argument) -> Tensor:
    """Limits x to the bounds, of which either may be None."""
    return Tensor(op_call('clip', x, x_min, x_max))


def concatenate(xs: Argument, axis: Argument = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    return Tensor(op_call('concatenate', xs, axis))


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


def copy(x: Argument) -> Tensor:
    """Another tensor with the same value."""
    return Tensor(op_call('copy', x))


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


def cumprod(x: Argument, axis: Argument = None, dtype: DType | None = None) -> Tensor:
    """The running product along an axis, or of the flattened x."""
    return Tensor(op_call('cumprod', x, axis, dtype))


def cumsum(x: Argument, axis: Argument = None, dtype: DType | None = None) -> Tensor:
    """The running sum along an axis, or of the flattened x."""
    return Tensor(op_call('cumsum', x, axis, dtype))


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


def diagonal(x: Argument, offset: Argument = 0, axis1: Argument = 0, axis2: Argument = 1) -> Tensor:
    """A diagonal over two axes, as the new last axis."""
    return Tensor(op_call('diagonal', x, offset, axis1, axis2))


def diff(a: Argument, n: Argument = 1, axis: Argument = -1) -> Tensor:
    """Each element minus the one before it, n times over."""
    return Tensor(op_call('diff', a, n, axis))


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


def einsum(subscripts: Argument, *operands: Argument) -> Tensor:
    """Sums products in Einstein's notation, such as 'bij,bjk->bik'."""
    return Tensor(op_call('einsum', subscripts, *operands))


def elu(x: Argument, alpha: Argument = 1.0) -> Tensor:
    """x, or alpha * (exp(x) - 1) below 0."""
    return Tensor(op_call('elu', x, alpha))


def equal(x1: Argument, x2: Argument) -> Tensor:
    """`x1 == x2`."""
    return Tensor(op_call('equal', x1, x2))


def erf(x: Argument) -> Tensor:
    """The error function."""
    return Tensor(op_call('erf', x))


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


def eye(N: Argument, M: Argument = None, k: Argument = 0, dtype: DType | None = None) -> Tensor:
    """An N by M matrix with ones on diagonal k."""
    return Tensor(op_call('eye', N, M, k, dtype))


def flip(x: Argument, axis: Argument = None) -> Tensor:
    """Reverses the order along the axes, or along all."""
    return Tensor(op_call('flip', x, axis))


def floor(x: Argument) -> Tensor:
    """Rounds down. Integers give floatx."""
    return Tensor(op_call('floor', x))


def floor_divide(x1: Argument, x2: Argument) -> Tensor:
    """`x1 // x2`, rounded down. An integer divisor of 0 fails."""
    return Tensor(op_call('floor_divide', x1, x2))


def full(shape: Argument, fill_value: Argument, dtype: DType | None = None) -> Tensor:
    """fill_value, broadcast to the shape."""
    return Tensor(op_call('full', shape, fill_value, dtype))


def full_like(x: Argument, fill_value: Argument, dtype: DType | None = None) -> Tensor:
    """fill_value in the shape of x, and by default its dtype."""
    return Tensor(op_call('full_like', x, fill_value, dtype))


def gather(reference: Argument, indices: Argument) -> Tensor:
    """`take` along the first axis."""
    return Tensor(op_call('gather', reference, indices))


def gelu(x: Argument, approximate: bool = True) -> Tensor:
    """x times the normal distribution function, or its tanh approximation."""
    return Tensor(op_call('gelu', x, approximate))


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


def in_top_k(targets: Argument, predictions: Argument, k: Argument) -> Tensor:
    """Whether fewer than k predictions are above that for the target class."""
    return Tensor(op_call('in_top_k', targets, predictions, k))


def index_in(x: Argument, vocabulary: Argument, required: bool = False) -> Tensor:
    """The place of each string or integer in a vector. A missing one gives -1, or fails if required."""
    return Tensor(op_call('index_in', x, vocabulary, required))


def inv(x: Argument) -> Tensor:
    """The inverse of each matrix. A singular one gives infinities or NaN."""
    return Tensor(op_call('inv', x))


def isclose(x1: Argument, x2: Argument, rtol: Argument = 1e-05, atol: Argument = 1e-08,
            equal_nan: bool = False) -> Tensor:
    """Whether abs(x1 - x2) <= atol + rtol * abs(x2)."""
    return Tensor(op_call('isclose', x1, x2, rtol, atol, equal_nan))


def isfinite(x: Argument) -> Tensor:
    """Whether it is neither infinite nor NaN."""
    return Tensor(op_call('isfinite', x))


def isinf(x: Argument) -> Tensor:
    """Whether it is infinite."""
    return Tensor(op_call('isinf', x))


def isnan(x: Argument) -> Tensor:
    """Whether it is NaN."""
    return Tensor(op_call('isnan', x))


def l2_normalize(x: Argument, axis: Argument = None) -> Tensor:
    """tf.keras.backend's normalize: over all axes by default, with epsilon 1e-6."""
    return Tensor(op_call('l2_normalize', x, axis))


def layer_normalization(x: Argument, gamma: Argument = None, beta: Argument = None, axis: Argument = -1,
                        epsilon: Argument = None) -> Tensor:
    """Standardizes x by its own moments along the axes, then scales by gamma and adds beta."""
    return Tensor(op_call('layer_normalization', x, gamma, beta, axis, epsilon))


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


def logsumexp(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    return Tensor(op_call('logsumexp', x, axis, keepdims))


def matmul(x1: Argument, x2: Argument) -> Tensor:
    """`x1 @ x2`: the matrix product. Leading axes broadcast."""
    return Tensor(op_call('matmul', x1, x2))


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


def negative(x: Argument) -> Tensor:
    """`-x`."""
    return Tensor(op_call('negative', x))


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


def permute_dimensions(x: Argument, pattern: Argument) -> Tensor:
    """The same as `transpose`."""
    return Tensor(op_call('permute_dimensions', x, pattern))


def power(x1: Argument, x2: Argument) -> Tensor:
    """`x1 ** x2`. An integer to a negative power fails."""
    return Tensor(op_call('power', x1, x2))


def prod(x: Argument, axis: Argument = None, keepdims: bool = False, dtype: DType | None = None) -> Tensor:
    """The product."""
    return Tensor(op_call('prod', x, axis, keepdims, dtype))


def ravel(x: Argument) -> Tensor:
    """The elements as a vector, in row-major order."""
    return Tensor(op_call('ravel', x))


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


def right_shift(x: Argument, y: Argument) -> Tensor:
    """Moves the bits of x down by y places, keeping its sign."""
    return Tensor(op_call('right_shift', x, y))


def rms_normalization(x: Argument, scale: Argument = None, axis: Argument = -1, epsilon: Argument = None) -> Tensor:
    """Divides x by its root mean square along the axes, then scales it."""
    return Tensor(op_call('rms_normalization', x, scale, axis, epsilon))


def roll(x: Argument, shift: Argument, axis: Argument = None) -> Tensor:
    """Shifts cyclically along the axes, or in row-major order."""
    return Tensor(op_call('roll', x, shift, axis))


def round(x: Argument, decimals: Argument = 0) -> Tensor:
    """Rounds to that many decimal places, and a tie to the even digit."""
    return Tensor(op_call('round', x, decimals))


def rsqrt(x: Argument) -> Tensor:
    """1 / sqrt(x)."""
    return Tensor(op_call('rsqrt', x))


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


def segment_sum(data: Argument, segment_ids: Argument, num_segments: Argument = None, sorted: bool = False) -> Tensor:
    """The sum of the rows that have each id. A negative id drops its row."""
    return Tensor(op_call('segment_sum', data, segment_ids, num_segments, sorted))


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


def silu(x: Argument) -> Tensor:
    """x * sigmoid(x)."""
    return Tensor(op_call('silu', x))


def sin(x: Argument) -> Tensor:
    """The sine of radians."""
    return Tensor(op_call('sin', x))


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


def stop_gradient(variable: Argument) -> Tensor:
    """The same value, which gradients treat as a constant."""
    return Tensor(op_call('stop_gradient', variable))


def subtract(x1: Argument, x2: Argument) -> Tensor:
    """`x1 - x2`."""
    return Tensor(op_call('subtract', x1, x2))


def sum(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The sum along the axes, or of all elements."""
    return Tensor(op_call('sum', x, axis, keepdims))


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


def top_k(x: Argument, k: Argument, sorted: bool = True) -> TensorList:
    """The k largest along the last axis, always from the largest down, and their indices."""
    return TensorList(op_call('top_k', x, k, sorted))


def trace(x: Argument, offset: Argument = 0, axis1: Argument = 0, axis2: Argument = 1) -> Tensor:
    """The sum of a diagonal over two axes."""
    return Tensor(op_call('trace', x, offset, axis1, axis2))


def transpose(x: Argument, axes: Argument = None) -> Tensor:
    """Puts the axes in that order, or reverses them."""
    return Tensor(op_call('transpose', x, axes))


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


def unstack(x: Argument, num: Argument = None, axis: Argument = 0) -> TensorList:
    """The slices along an axis, without it. num is its size."""
    return TensorList(op_call('unstack', x, num, axis))


def var(x: Argument, axis: Argument = None, keepdims: bool = False) -> Tensor:
    """The mean squared distance from the mean. Integers give float32."""
    return Tensor(op_call('var', x, axis, keepdims))


def where(condition: Argument, x1: Argument = None, x2: Argument = None) -> Any:
    """x1 where the condition holds and x2 elsewhere. Without them, `nonzero`."""
    return (TensorList if x1 is None and x2 is None else Tensor)(op_call('where', condition, x1, x2))


def zeros(shape: Argument, dtype: DType | None = None) -> Tensor:
    """All zeros."""
    return Tensor(op_call('zeros', shape, dtype))


def zeros_like(x: Argument, dtype: DType | None = None) -> Tensor:
    """Zeros in the shape of x, and by default its dtype."""
    return Tensor(op_call('zeros_like', x, dtype))
