// Generated from the op registry by `./dev build update_ops`. Do not edit.
// clang-format off

#pragma once

#include "tensord/argument.h"
#include "tensord/tensor.h"

// keras.ops, with Keras's parameters and defaults. These functions build a graph and make no call.
namespace tensord {

// ---- Activations ----

// The function of keras.activations with that name and its defaults, or Keras 2's 'legacy_hard_sigmoid'.
Tensor Activation(const Argument& x, const Argument& name);

// x, or alpha * (exp(x / alpha) - 1) below 0.
Tensor Celu(const Argument& x, const Argument& alpha = 1.0);

// x, or alpha * (exp(x) - 1) below 0.
Tensor Elu(const Argument& x, const Argument& alpha = 1.0);

// x times the normal distribution function, or its tanh approximation.
Tensor Gelu(const Argument& x, const Argument& approximate = true);

// The first half of the axis times the sigmoid of the second.
Tensor Glu(const Argument& x, const Argument& axis = -1);

// x where its magnitude is above the threshold, and 0 elsewhere.
Tensor HardShrink(const Argument& x, const Argument& threshold = 0.5);

// relu6(x + 3) / 6.
Tensor HardSigmoid(const Argument& x);

// x * hard_sigmoid(x).
Tensor HardSilu(const Argument& x);

// The same as `hard_silu`.
Tensor HardSwish(const Argument& x);

// x, clipped to [-1, 1].
Tensor HardTanh(const Argument& x);

// x, or negative_slope * x below 0.
Tensor LeakyRelu(const Argument& x, const Argument& negative_slope = 0.2);

// log(sigmoid(x)), without underflow.
Tensor LogSigmoid(const Argument& x);

// log(softmax(x)), without underflow.
Tensor LogSoftmax(const Argument& x, const Argument& axis = -1);

// max(x, 0).
Tensor Relu(const Argument& x);

// min(max(x, 0), 6).
Tensor Relu6(const Argument& x);

// 1.0507 * elu(x, 1.6733), which keeps a mean of 0 and a variance of 1.
Tensor Selu(const Argument& x);

// 1 / (1 + exp(-x)).
Tensor Sigmoid(const Argument& x);

// x * sigmoid(x).
Tensor Silu(const Argument& x);

// x moved towards 0 by the threshold, but not past it.
Tensor SoftShrink(const Argument& x, const Argument& threshold = 0.5);

// exp(x), scaled to sum to 1 along the axes.
Tensor Softmax(const Argument& x, const Argument& axis = -1);

// log(1 + exp(x)), without overflow.
Tensor Softplus(const Argument& x);

// x / (1 + abs(x)).
Tensor Softsign(const Argument& x);

// 0 up to -1, x from 1 on, and (x + 1) ** 2 / 4 between.
Tensor SparsePlus(const Argument& x);

// (x + 1) / 2, clipped to [0, 1].
Tensor SparseSigmoid(const Argument& x);

// The nearest probabilities to x along the axis, of which many may be 0.
Tensor Sparsemax(const Argument& x, const Argument& axis = -1);

// (x + sqrt(x * x + b)) / 2.
Tensor Squareplus(const Argument& x, const Argument& b = 4);

// The same as `silu`.
Tensor Swish(const Argument& x);

// x - tanh(x).
Tensor TanhShrink(const Argument& x);

// x above the threshold, and default_value elsewhere.
Tensor Threshold(const Argument& x, const Argument& threshold, const Argument& default_value);

// ---- Arithmetic ----

// The same as `absolute`.
Tensor Abs(const Argument& x);

// The magnitude.
Tensor Absolute(const Argument& x);

// `x1 + x2`.
Tensor Add(const Argument& x1, const Argument& x2);

// Limits x to the bounds, of which either may be None.
Tensor Clip(const Argument& x, const Argument& x_min, const Argument& x_max);

// The same as `true_divide`.
Tensor Divide(const Argument& x1, const Argument& x2);

// `x1 / x2`, but 0 where x2 is 0.
Tensor DivideNoNan(const Argument& x1, const Argument& x2);

// `x1 // x2`, rounded down. An integer divisor of 0 fails.
Tensor FloorDivide(const Argument& x1, const Argument& x2);

// The larger of the two, or NaN if either is.
Tensor Maximum(const Argument& x1, const Argument& x2);

// The smaller of the two, or NaN if either is.
Tensor Minimum(const Argument& x1, const Argument& x2);

// `x1 % x2`, with the sign of x2. An integer divisor of 0 fails.
Tensor Mod(const Argument& x1, const Argument& x2);

// `x1 * x2`.
Tensor Multiply(const Argument& x1, const Argument& x2);

// `-x`.
Tensor Negative(const Argument& x);

// `x1 ** x2`. An integer to a negative power fails.
Tensor Power(const Argument& x1, const Argument& x2);

// `1 / x`.
Tensor Reciprocal(const Argument& x);

// -1, 0 or 1, and NaN for NaN.
Tensor Sign(const Argument& x);

// `x * x`.
Tensor Square(const Argument& x);

// `x1 - x2`.
Tensor Subtract(const Argument& x1, const Argument& x2);

// `x1 / x2`. Integers give floatx.
Tensor TrueDivide(const Argument& x1, const Argument& x2);

// ---- Attention ----

// softmax(query . key * scale + bias) . value for each head, on (batch, positions, heads, depth).
Tensor DotProductAttention(const Argument& query, const Argument& key, const Argument& value,
                           const Argument& bias = kNone, const Argument& mask = kNone, const Argument& scale = kNone,
                           const Argument& is_causal = false, const Argument& flash_attention = kNone,
                           const Argument& attn_logits_soft_cap = kNone);

// ---- Bits ----

// The bits set in both integers.
Tensor BitwiseAnd(const Argument& x, const Argument& y);

// Flips every bit.
Tensor BitwiseInvert(const Argument& x);

// The same as `bitwise_invert`.
Tensor BitwiseNot(const Argument& x);

// The bits set in either integer.
Tensor BitwiseOr(const Argument& x, const Argument& y);

// The bits set in just one integer.
Tensor BitwiseXor(const Argument& x, const Argument& y);

// Moves the bits of x up by y places.
Tensor LeftShift(const Argument& x, const Argument& y);

// Moves the bits of x down by y places, keeping its sign.
Tensor RightShift(const Argument& x, const Argument& y);

// ---- Comparison and logic ----

// `x1 == x2`.
Tensor Equal(const Argument& x1, const Argument& x2);

// `x1 > x2`.
Tensor Greater(const Argument& x1, const Argument& x2);

// `x1 >= x2`.
Tensor GreaterEqual(const Argument& x1, const Argument& x2);

// Whether abs(x1 - x2) <= atol + rtol * abs(x2).
Tensor Isclose(const Argument& x1, const Argument& x2, const Argument& rtol = 1e-05, const Argument& atol = 1e-08,
               const Argument& equal_nan = false);

// Whether it is neither infinite nor NaN.
Tensor Isfinite(const Argument& x);

// Whether it is infinite.
Tensor Isinf(const Argument& x);

// Whether it is NaN.
Tensor Isnan(const Argument& x);

// `x1 < x2`.
Tensor Less(const Argument& x1, const Argument& x2);

// `x1 <= x2`.
Tensor LessEqual(const Argument& x1, const Argument& x2);

// `x1 & x2`: whether both are nonzero.
Tensor LogicalAnd(const Argument& x1, const Argument& x2);

// `~x`: whether it is zero.
Tensor LogicalNot(const Argument& x);

// `x1 | x2`: whether either is nonzero.
Tensor LogicalOr(const Argument& x1, const Argument& x2);

// `x1 ^ x2`: whether just one is nonzero.
Tensor LogicalXor(const Argument& x1, const Argument& x2);

// For each axis, the indices of the elements other than zero.
TensorList Nonzero(const Argument& x);

// `x1 != x2`.
Tensor NotEqual(const Argument& x1, const Argument& x2);

// `where` as tf.keras.backend spells it. Both branches are computed, and they broadcast.
Tensor Switch(const Argument& condition, const Argument& then_expression, const Argument& else_expression);

// x1 where the condition holds and x2 elsewhere. Without them, `nonzero`. Wrap a list result in TensorList.
Tensor Where(const Argument& condition, const Argument& x1 = kNone, const Argument& x2 = kNone);

// ---- Conversion ----

// A tensor from a number, a nested list or another tensor.
Tensor ArrayOp(const Argument& x, const Argument& dtype = kNone);

// Converts to a dtype, or to floatx for None. Floats truncate to integers and saturate; integers wrap.
Tensor Cast(const Argument& x, const Argument& dtype);

// Converts to the session's floatx.
Tensor CastToFloatx(const Argument& x);

// Another tensor with the same value.
Tensor Copy(const Argument& x);

// The dense form of a sparse tensor; a dense one stays as it is.
Tensor ToDense(const Argument& x);

// ---- Convolution ----

// Convolves 1 to 3 axes with a kernel of (window..., in, out), in groups if `in` is below the channels.
Tensor Conv(const Argument& inputs, const Argument& kernel, const Argument& strides = 1,
            const Argument& padding = "valid", const Argument& data_format = kNone, const Argument& dilation_rate = 1);

// The transpose of conv, which strides make larger. The kernel is (window..., out, in).
Tensor ConvTranspose(const Argument& inputs, const Argument& kernel, const Argument& strides = 1,
                     const Argument& padding = "valid", const Argument& output_padding = kNone,
                     const Argument& data_format = kNone, const Argument& dilation_rate = 1);

// Convolves each channel apart, with a kernel of (window..., channels, multiplier).
Tensor DepthwiseConv(const Argument& inputs, const Argument& kernel, const Argument& strides = 1,
                     const Argument& padding = "valid", const Argument& data_format = kNone,
                     const Argument& dilation_rate = 1);

// depthwise_conv, then a pointwise conv that mixes the channels.
Tensor SeparableConv(const Argument& inputs, const Argument& depthwise_kernel, const Argument& pointwise_kernel,
                     const Argument& strides = 1, const Argument& padding = "valid",
                     const Argument& data_format = kNone, const Argument& dilation_rate = 1);

// ---- Creation ----

// start, start + step, ... short of stop. A single bound is the stop, from 0.
Tensor Arange(const Argument& start, const Argument& stop = kNone, const Argument& step = kNone,
              const Argument& dtype = kNone);

// fill_value, broadcast to the shape.
Tensor Full(const Argument& shape, const Argument& fill_value, const Argument& dtype = kNone);

// fill_value in the shape of x, and by default its dtype.
Tensor FullLike(const Argument& x, const Argument& fill_value, const Argument& dtype = kNone);

// num evenly spaced points along a new axis, and with retstep also their spacing. Wrap a list result in TensorList.
Tensor Linspace(const Argument& start, const Argument& stop, const Argument& num = 50, const Argument& endpoint = true,
                const Argument& retstep = false, const Argument& dtype = kNone, const Argument& axis = 0);

// Each vector, broadcast over the grid that they span. 'xy' swaps the first two axes; 'ij' does not.
TensorList Meshgrid(const std::vector<Argument>& x, const Argument& indexing = "xy");

// All ones.
Tensor Ones(const Argument& shape, const Argument& dtype = kNone);

// Ones in the shape of x, and by default its dtype.
Tensor OnesLike(const Argument& x, const Argument& dtype = kNone);

// All zeros.
Tensor Zeros(const Argument& shape, const Argument& dtype = kNone);

// Zeros in the shape of x, and by default its dtype.
Tensor ZerosLike(const Argument& x, const Argument& dtype = kNone);

// ---- Crossentropy ----

// The loss of each element. Probabilities are clipped to [epsilon, 1 - epsilon].
Tensor BinaryCrossentropy(const Argument& target, const Argument& output, const Argument& from_logits = false);

// -sum(target * log(p)) along the axis. Probabilities are scaled to sum to 1, then clipped.
Tensor CategoricalCrossentropy(const Argument& target, const Argument& output, const Argument& from_logits = false,
                               const Argument& axis = -1);

// categorical_crossentropy for class numbers. One that is out of range has a loss of 0.
Tensor SparseCategoricalCrossentropy(const Argument& target, const Argument& output,
                                     const Argument& from_logits = false, const Argument& axis = -1);

// ---- Diagonals and triangles ----

// Diagonal k of a matrix, or the matrix that has a vector there.
Tensor Diag(const Argument& x, const Argument& k = 0);

// A diagonal over two axes, as the new last axis.
Tensor Diagonal(const Argument& x, const Argument& offset = 0, const Argument& axis1 = 0, const Argument& axis2 = 1);

// An N by M matrix with ones on diagonal k.
Tensor Eye(const Argument& n, const Argument& m = kNone, const Argument& k = 0, const Argument& dtype = kNone);

// The sum of a diagonal over two axes.
Tensor Trace(const Argument& x, const Argument& offset = 0, const Argument& axis1 = 0, const Argument& axis2 = 1);

// An N by M matrix with ones on and below diagonal k.
Tensor Tri(const Argument& n, const Argument& m = kNone, const Argument& k = 0, const Argument& dtype = kNone);

// Zeroes what is above diagonal k of the last two axes.
Tensor Tril(const Argument& x, const Argument& k = 0);

// Zeroes what is below diagonal k of the last two axes.
Tensor Triu(const Argument& x, const Argument& k = 0);

// ---- Gradients ----

// For each of xs, the gradient of the sum of y, or zeros if y does not depend on it.
TensorList Gradients(const Argument& y, const Argument& xs);

// The same value, which gradients treat as a constant.
Tensor StopGradient(const Argument& variable);

// ---- Images ----

namespace image {
// Resamples at pixel centres to (height, width), by any of the eight methods of tf.image.resize. Its bicubic without
// antialias is table_bicubic.
Tensor Resize(const Argument& images, const Argument& size, const Argument& interpolation = "bilinear",
              const Argument& antialias = false, const Argument& crop_to_aspect_ratio = false,
              const Argument& pad_to_aspect_ratio = false, const Argument& fill_mode = "constant",
              const Argument& fill_value = 0.0, const Argument& data_format = kNone);
}  // namespace image

// ---- Indexing ----

// `take` along the first axis.
Tensor Gather(const Argument& reference, const Argument& indices);

// `x[key]`, with NumPy's slices, new axes, index tensors and masks.
Tensor GetItem(const Argument& x, const Argument& key);

// Zeros, with the values added at the coordinates in each row of indices.
Tensor Scatter(const Argument& indices, const Argument& values, const Argument& shape);

// inputs with updates put at those coordinates, or combined there by 'add', 'mul', 'max' or 'min'.
Tensor ScatterUpdate(const Argument& inputs, const Argument& indices, const Argument& updates,
                     const Argument& reduction = kNone);

// The block of that shape at the start. A size of -1 runs to the end.
Tensor SliceOp(const Argument& inputs, const Argument& start_indices, const Argument& shape);

// inputs with the block at the start replaced by updates. A block that would stick out is moved inside.
Tensor SliceUpdate(const Argument& inputs, const Argument& start_indices, const Argument& updates);

// The slices at the indices along an axis, or elements of the flattened x.
Tensor Take(const Argument& x, const Argument& indices, const Argument& axis = kNone);

// Picks from each row along an axis by that row of the indices.
Tensor TakeAlongAxis(const Argument& x, const Argument& indices, const Argument& axis = kNone);

// ---- Joining and splitting ----

// Joins tensors along an axis that they have.
Tensor Concatenate(const Argument& xs, const Argument& axis = 0);

// Cuts into that many equal parts, or before each index of a list.
TensorList Split(const Argument& x, const Argument& indices_or_sections, const Argument& axis = 0);

// Joins tensors of one shape along a new axis.
Tensor Stack(const Argument& x, const Argument& axis = 0);

// The slices along an axis, without it. num is its size.
TensorList Unstack(const Argument& x, const Argument& num = kNone, const Argument& axis = 0);

// ---- Linear algebra ----

// The triangular factor of positive definite matrices; others fail.
Tensor Cholesky(const Argument& x, const Argument& upper = false);

// The determinant of each matrix.
Tensor Det(const Argument& x);

// The inverse of each matrix. A singular one gives infinities or NaN.
Tensor Inv(const Argument& x);

// NumPy's norm of vectors (one axis) or matrices (two); by default the root of the sum of squares.
Tensor Norm(const Argument& x, const Argument& ord = kNone, const Argument& axis = kNone,
            const Argument& keepdims = false);

// The x with `a @ x == b`. b holds vectors if it has one axis fewer than a.
Tensor Solve(const Argument& a, const Argument& b);

// solve, reading only the upper or the lower triangle of a.
Tensor SolveTriangular(const Argument& a, const Argument& b, const Argument& lower = false);

// ---- Mathematical functions ----

// The inverse cosine.
Tensor Arccos(const Argument& x);

// The inverse hyperbolic cosine.
Tensor Arccosh(const Argument& x);

// The inverse sine.
Tensor Arcsin(const Argument& x);

// The inverse hyperbolic sine.
Tensor Arcsinh(const Argument& x);

// The inverse tangent.
Tensor Arctan(const Argument& x);

// The angle of the point (x2, x1), from -pi to pi.
Tensor Arctan2(const Argument& x1, const Argument& x2);

// The inverse hyperbolic tangent.
Tensor Arctanh(const Argument& x);

// The cosine of radians.
Tensor Cos(const Argument& x);

// The hyperbolic cosine.
Tensor Cosh(const Argument& x);

// The error function.
Tensor Erf(const Argument& x);

// The inverse error function.
Tensor Erfinv(const Argument& x);

// e to the power x.
Tensor Exp(const Argument& x);

// 2 to the power x.
Tensor Exp2(const Argument& x);

// exp(x) - 1, accurate near 0.
Tensor Expm1(const Argument& x);

// The natural logarithm.
Tensor Log(const Argument& x);

// The logarithm to base 10.
Tensor Log10(const Argument& x);

// log(1 + x), accurate near 0.
Tensor Log1p(const Argument& x);

// The logarithm to base 2.
Tensor Log2(const Argument& x);

// log(exp(x1) + exp(x2)), without overflow.
Tensor Logaddexp(const Argument& x1, const Argument& x2);

// Replaces NaN and the infinities, the latter by default with the dtype's finite limits.
Tensor NanToNum(const Argument& x, const Argument& nan = 0.0, const Argument& posinf = kNone,
                const Argument& neginf = kNone);

// 1 / sqrt(x).
Tensor Rsqrt(const Argument& x);

// The sine of radians.
Tensor Sin(const Argument& x);

// The hyperbolic sine.
Tensor Sinh(const Argument& x);

// The square root.
Tensor Sqrt(const Argument& x);

// The tangent of radians.
Tensor Tan(const Argument& x);

// The hyperbolic tangent.
Tensor Tanh(const Argument& x);

// ---- Normalization ----

// (x - mean) / sqrt(variance + epsilon) * scale + offset, with vectors that lie along the axis.
Tensor BatchNormalization(const Argument& x, const Argument& mean, const Argument& variance, const Argument& axis,
                          const Argument& offset = kNone, const Argument& scale = kNone,
                          const Argument& epsilon = 0.001);

// tf.keras.backend's normalize: over all axes by default, with epsilon 1e-6.
Tensor L2Normalize(const Argument& x, const Argument& axis = kNone);

// Standardizes x by its own moments along the axes, then scales by gamma and adds beta.
Tensor LayerNormalization(const Argument& x, const Argument& gamma = kNone, const Argument& beta = kNone,
                          const Argument& axis = -1, const Argument& epsilon = kNone);

// The mean and the variance along the axes.
TensorList Moments(const Argument& x, const Argument& axes, const Argument& keepdims = false,
                   const Argument& synchronized = false);

// Divides x by its norm along the axis, or by epsilon if that is larger.
Tensor Normalize(const Argument& x, const Argument& axis = -1, const Argument& order = 2,
                 const Argument& epsilon = kNone);

// Divides x by its root mean square along the axes, then scales it.
Tensor RmsNormalization(const Argument& x, const Argument& scale = kNone, const Argument& axis = -1,
                        const Argument& epsilon = kNone);

// ---- Pooling ----

// The average of each window, not counting padding. Strides default to the window.
Tensor AveragePool(const Argument& inputs, const Argument& pool_size, const Argument& strides = kNone,
                   const Argument& padding = "valid", const Argument& data_format = kNone);

// The largest element of each window, over 1 to 3 axes. Strides default to the window.
Tensor MaxPool(const Argument& inputs, const Argument& pool_size, const Argument& strides = kNone,
               const Argument& padding = "valid", const Argument& data_format = kNone);

// ---- Products ----

// `dot` for each pair along the first axis, over one axis of each.
Tensor BatchDot(const Argument& x, const Argument& y, const Argument& axes = kNone);

// Sums products over the last axis of x1 and the last but one, or only, axis of x2.
Tensor Dot(const Argument& x1, const Argument& x2);

// Sums products in Einstein's notation, such as 'bij,bjk->bik'.
Tensor Einsum(const Argument& subscripts, const std::vector<Argument>& operands);

// `x1 @ x2`: the matrix product. Leading axes broadcast.
Tensor Matmul(const Argument& x1, const Argument& x2);

// The matrix of the products of each element of x1 with each of x2.
Tensor Outer(const Argument& x1, const Argument& x2);

// Sums products over that many last axes of x1 and first axes of x2, or over a pair of lists of axes.
Tensor Tensordot(const Argument& x1, const Argument& x2, const Argument& axes = 2);

// ---- Random numbers ----

namespace random {
// For each row of logits, classes drawn with the probabilities of its softmax.
Tensor Categorical(const Argument& logits, const Argument& num_samples, const Argument& dtype = "int32",
                   const Argument& seed = kNone);
}  // namespace random

namespace random {
// Zeroes each element with probability rate, and divides the others by 1 - rate.
Tensor Dropout(const Argument& inputs, const Argument& rate, const Argument& noise_shape = kNone,
               const Argument& seed = kNone);
}  // namespace random

namespace random {
// Normal draws. As in all random ops, a seed repeats them and None gives new ones on each call.
Tensor Normal(const Argument& shape, const Argument& mean = 0.0, const Argument& stddev = 1.0,
              const Argument& dtype = kNone, const Argument& seed = kNone);
}  // namespace random

namespace random {
// Integers drawn evenly from minval up to, but not including, maxval.
Tensor Randint(const Argument& shape, const Argument& minval, const Argument& maxval, const Argument& dtype = "int32",
               const Argument& seed = kNone);
}  // namespace random

namespace random {
// The slices along an axis, in a random order.
Tensor Shuffle(const Argument& x, const Argument& axis = 0, const Argument& seed = kNone);
}  // namespace random

namespace random {
// Normal draws that lie within two stddev of the mean.
Tensor TruncatedNormal(const Argument& shape, const Argument& mean = 0.0, const Argument& stddev = 1.0,
                       const Argument& dtype = kNone, const Argument& seed = kNone);
}  // namespace random

namespace random {
// Floats drawn evenly from minval up to, but not including, maxval.
Tensor Uniform(const Argument& shape, const Argument& minval = 0.0, const Argument& maxval = 1.0,
               const Argument& dtype = kNone, const Argument& seed = kNone);
}  // namespace random

// ---- Rearranging ----

// Reverses the order along the axes, or along all.
Tensor Flip(const Argument& x, const Argument& axis = kNone);

// Adds (before, after) elements to each axis: 'constant', 'reflect', 'symmetric', 'edge' or 'wrap'.
Tensor Pad(const Argument& x, const Argument& pad_width, const Argument& mode = "constant",
           const Argument& constant_values = kNone);

// Repeats each element in place, all equally often or each by its own count. No axis flattens x.
Tensor Repeat(const Argument& x, const Argument& repeats, const Argument& axis = kNone);

// Shifts cyclically along the axes, or in row-major order.
Tensor Roll(const Argument& x, const Argument& shift, const Argument& axis = kNone);

// Repeats the whole tensor along each axis.
Tensor Tile(const Argument& x, const Argument& repeats);

// ---- Recurrent networks ----

namespace rnn {
// Keras's GRU over (batch, time, features): the last output, all outputs, and the final h.
TensorList Gru(const Argument& inputs, const Argument& kernel, const Argument& recurrent_kernel,
               const Argument& bias = kNone, const Argument& initial_state = kNone, const Argument& mask = kNone,
               const Argument& activation = "tanh", const Argument& recurrent_activation = "sigmoid",
               const Argument& go_backwards = false, const Argument& zero_output_for_mask = false,
               const Argument& recurrent_dropout_mask = kNone, const Argument& reset_after = true);
}  // namespace rnn

namespace rnn {
// Keras's LSTM over (batch, time, features): the last output, all outputs, and the final h and c.
TensorList Lstm(const Argument& inputs, const Argument& kernel, const Argument& recurrent_kernel,
                const Argument& bias = kNone, const Argument& initial_state = kNone, const Argument& mask = kNone,
                const Argument& activation = "tanh", const Argument& recurrent_activation = "sigmoid",
                const Argument& go_backwards = false, const Argument& zero_output_for_mask = false,
                const Argument& recurrent_dropout_mask = kNone);
}  // namespace rnn

namespace rnn {
// Keras's SimpleRNN over (batch, time, features): the last output, all outputs, and the final h.
TensorList Simple(const Argument& inputs, const Argument& kernel, const Argument& recurrent_kernel,
                  const Argument& bias = kNone, const Argument& initial_state = kNone, const Argument& mask = kNone,
                  const Argument& activation = "tanh", const Argument& go_backwards = false,
                  const Argument& zero_output_for_mask = false, const Argument& recurrent_dropout_mask = kNone);
}  // namespace rnn

// ---- Reductions ----

// Whether every element is nonzero.
Tensor All(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// Whether some element is nonzero.
Tensor Any(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The first index of the largest element.
Tensor Argmax(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The first index of the smallest element.
Tensor Argmin(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// How many elements are nonzero.
Tensor CountNonzero(const Argument& x, const Argument& axis = kNone);

// log(sum(exp(x))), without overflow.
Tensor Logsumexp(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The largest element, or `initial` if that is larger.
Tensor Max(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false,
           const Argument& initial = kNone);

// The average. Integers give float32.
Tensor Mean(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The smallest element, or `initial` if that is smaller.
Tensor Min(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false,
           const Argument& initial = kNone);

// The product.
Tensor Prod(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false,
            const Argument& dtype = kNone);

// The square root of `var`.
Tensor Std(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The sum along the axes, or of all elements.
Tensor Sum(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The mean squared distance from the mean. Integers give float32.
Tensor Var(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// ---- Rounding ----

// Rounds up. Integers give floatx.
Tensor Ceil(const Argument& x);

// Rounds down. Integers give floatx.
Tensor Floor(const Argument& x);

// Rounds to that many decimal places, and a tie to the even digit.
Tensor Round(const Argument& x, const Argument& decimals = 0);

// Rounds towards zero.
Tensor Trunc(const Argument& x);

// ---- Running totals and differences ----

// The running product along an axis, or of the flattened x.
Tensor Cumprod(const Argument& x, const Argument& axis = kNone, const Argument& dtype = kNone);

// The running sum along an axis, or of the flattened x.
Tensor Cumsum(const Argument& x, const Argument& axis = kNone, const Argument& dtype = kNone);

// Each element minus the one before it, n times over.
Tensor Diff(const Argument& a, const Argument& n = 1, const Argument& axis = -1);

// ---- Segments and encodings ----

// How often each of 0, 1, ... occurs in a vector or in each row, or the sum of its weights.
Tensor Bincount(const Argument& x, const Argument& weights = kNone, const Argument& minlength = 0,
                const Argument& sparse = false);

// A 1 for each class that occurs in a vector, or in each row. num_classes is required.
Tensor MultiHot(const Argument& inputs, const Argument& num_classes = kNone, const Argument& axis = -1,
                const Argument& dtype = kNone, const Argument& sparse = false);

// A new axis with a 1 at each index, and all zeros for one that is out of range.
Tensor OneHot(const Argument& x, const Argument& num_classes, const Argument& axis = -1, const Argument& dtype = kNone,
              const Argument& sparse = false);

// The maximum of the rows that have each id: -inf, or the lowest integer, if there are none.
Tensor SegmentMax(const Argument& data, const Argument& segment_ids, const Argument& num_segments = kNone,
                  const Argument& sorted = false);

// The sum of the rows that have each id. A negative id drops its row.
Tensor SegmentSum(const Argument& data, const Argument& segment_ids, const Argument& num_segments = kNone,
                  const Argument& sorted = false);

// ---- Shapes ----

// Repeats x along new leading axes and those of size 1.
Tensor BroadcastTo(const Argument& x, const Argument& shape);

// Inserts axes of size 1, at those places of the result.
Tensor ExpandDims(const Argument& x, const Argument& axis);

// Moves axes to new places; the others keep their order.
Tensor Moveaxis(const Argument& x, const Argument& source, const Argument& destination);

// The same as `transpose`.
Tensor PermuteDimensions(const Argument& x, const Argument& pattern);

// The elements as a vector, in row-major order.
Tensor Ravel(const Argument& x);

// The same elements in another shape, of which one size may be -1.
Tensor Reshape(const Argument& x, const Argument& newshape);

// The sizes, as an int32 vector.
Tensor ShapeOp(const Argument& x);

// The number of elements, as int32.
Tensor Size(const Argument& x);

// Removes axes of size 1: those given, or all that are known to be.
Tensor Squeeze(const Argument& x, const Argument& axis = kNone);

// Exchanges two axes.
Tensor Swapaxes(const Argument& x, const Argument& axis1, const Argument& axis2);

// Puts the axes in that order, or reverses them.
Tensor Transpose(const Argument& x, const Argument& axes = kNone);

// ---- Sorting and searching ----

// The indices that sort along an axis, with the lowest first among equals.
Tensor Argsort(const Argument& x, const Argument& axis = -1);

// Whether fewer than k predictions are above that for the target class.
Tensor InTopK(const Argument& targets, const Argument& predictions, const Argument& k);

// The middle element, or the mean of the middle two.
Tensor Median(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// Where each value would go in a sorted vector: before its equals, or with 'right' after them.
Tensor Searchsorted(const Argument& sorted_sequence, const Argument& values, const Argument& side = "left");

// Sorts along an axis, with NaN last. None flattens x.
Tensor Sort(const Argument& x, const Argument& axis = -1);

// The k largest along the last axis, always from the largest down, and their indices.
TensorList TopK(const Argument& x, const Argument& k, const Argument& sorted = true);

// ---- Strings and categories ----

// How many of each string's tokens are unknown, and then how many are each one of the vocabulary.
Tensor CountTokens(const Argument& x, const Argument& vocabulary, const Argument& split = "whitespace",
                   const Argument& ngrams = kNone);

// TensorFlow's hash of each string or integer, below num_bins: FarmHash, or with a salt SipHash.
Tensor HashBucket(const Argument& x, const Argument& num_bins, const Argument& salt = kNone);

// TensorFlow's hash of the strings or integers at each place of several tensors.
Tensor HashCrossing(const Argument& xs, const Argument& num_bins);

// The place of each string or integer in a vector. A missing one gives -1, or fails if required.
Tensor IndexIn(const Argument& x, const Argument& vocabulary, const Argument& required = false);

// Lowers the capitals of ASCII, and removes its punctuation.
Tensor StandardizeText(const Argument& x, const Argument& lower = true, const Argument& strip_punctuation = true);

// The words, or with 'character' the characters, of each string along a new axis, padded with ''. For split=None the
// last axis has the words.
Tensor Tokenize(const Argument& x, const Argument& split = "whitespace", const Argument& ngrams = kNone,
                const Argument& length = kNone);

}  // namespace tensord
