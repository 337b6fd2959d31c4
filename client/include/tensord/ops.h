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

// The magnitude, as a float.
Tensor Fabs(const Argument& x);

// `x1 ** x2` in floats.
Tensor FloatPower(const Argument& x1, const Argument& x2);

// `x1 // x2`, rounded down. An integer divisor of 0 fails.
Tensor FloorDivide(const Argument& x1, const Argument& x2);

// The larger of the two, or the other if one is NaN.
Tensor Fmax(const Argument& x1, const Argument& x2);

// The smaller of the two, or the other if one is NaN.
Tensor Fmin(const Argument& x1, const Argument& x2);

// The remainder of x1 / x2, with the sign of x1. An integer divisor of 0 fails.
Tensor Fmod(const Argument& x1, const Argument& x2);

// The greatest common divisor of integers.
Tensor Gcd(const Argument& x1, const Argument& x2);

// 0 where x1 is negative, x2 where it is 0, and 1 where it is positive.
Tensor Heaviside(const Argument& x1, const Argument& x2);

// The least common multiple of integers.
Tensor Lcm(const Argument& x1, const Argument& x2);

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

// The same as `left_shift`.
Tensor BitwiseLeftShift(const Argument& x, const Argument& y);

// The same as `bitwise_invert`.
Tensor BitwiseNot(const Argument& x);

// The bits set in either integer.
Tensor BitwiseOr(const Argument& x, const Argument& y);

// The same as `right_shift`.
Tensor BitwiseRightShift(const Argument& x, const Argument& y);

// The bits set in just one integer.
Tensor BitwiseXor(const Argument& x, const Argument& y);

// Moves the bits of x up by y places.
Tensor LeftShift(const Argument& x, const Argument& y);

// Moves the bits of x down by y places, keeping its sign.
Tensor RightShift(const Argument& x, const Argument& y);

// ---- Comparison and logic ----

// Whether `isclose` holds everywhere.
Tensor Allclose(const Argument& x1, const Argument& x2, const Argument& rtol = 1e-05, const Argument& atol = 1e-08,
                const Argument& equal_nan = false);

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

// Whether it is -inf.
Tensor Isneginf(const Argument& x);

// Whether it is +inf.
Tensor Isposinf(const Argument& x);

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

// For each element, the choice of the first condition that holds, or else the default.
Tensor Select(const Argument& condlist, const Argument& choicelist, const Argument& default_value = 0);

// `where` as tf.keras.backend spells it. Both branches are computed, and they broadcast.
Tensor Switch(const Argument& condition, const Argument& then_expression, const Argument& else_expression);

// x1 where the condition holds and x2 elsewhere. Without them, `nonzero`. Wrap a list result in TensorList.
Tensor Where(const Argument& condition, const Argument& x1 = kNone, const Argument& x2 = kNone);

// ---- Connectionist temporal classification ----

// The likeliest labels by 'greedy' or 'beam_search', as (paths, batch, frames) padded with -1, and scores.
TensorList CtcDecode(const Argument& inputs, const Argument& sequence_lengths, const Argument& strategy = "greedy",
                     const Argument& beam_width = 100, const Argument& top_paths = 1,
                     const Argument& merge_repeated = true, const Argument& mask_index = 0);

// Minus the log probability of each target, given logits of (batch, frames, classes).
Tensor CtcLoss(const Argument& target, const Argument& output, const Argument& target_length,
               const Argument& output_length, const Argument& mask_index = 0);

// ---- Control flow ----

// The running combination by an associative f, which is given many elements at a time. Wrap a list result in
// TensorList.
Tensor AssociativeScan(const Argument& f, const Argument& elems, const Argument& reverse = false,
                       const Argument& axis = 0);

// Keras 3's `switch`: calls the branch at index, or the nearest one, on the operands. Only that one runs. Wrap a list
// result in TensorList.
Tensor Case(const Argument& index, const Argument& branches, const std::vector<Argument>& operands);

// true_fn() if pred is true, or else false_fn(). Only that one runs. Wrap a list result in TensorList.
Tensor Cond(const Argument& pred, const Argument& true_fn, const Argument& false_fn);

// Replaces the value with body_fun(i, value) for each i from lower up to upper. Wrap a list result in TensorList.
Tensor ForiLoop(const Argument& lower, const Argument& upper, const Argument& body_fun, const Argument& init_val);

// The results of f for each slice along the first axis of xs, stacked. Wrap a list result in TensorList.
Tensor Map(const Argument& f, const Argument& xs);

// Takes `carry, y = f(carry, x)` along the first axis of xs, and gives the last carry and the stacked ys.
TensorList Scan(const Argument& f, const Argument& init, const Argument& xs = kNone, const Argument& length = kNone,
                const Argument& reverse = false, const Argument& unroll = 1);

// The same as `map`. Wrap a list result in TensorList.
Tensor VectorizedMap(const Argument& function, const Argument& elements);

// Replaces loop_vars with what body gives for them, as long as cond is true of them. It has no gradient. Wrap a list
// result in TensorList.
Tensor WhileLoop(const Argument& cond, const Argument& body, const Argument& loop_vars,
                 const Argument& maximum_iterations = kNone);

// ---- Conversion ----

// A tensor from a number, a nested list or another tensor.
Tensor ArrayOp(const Argument& x, const Argument& dtype = kNone);

// Converts to a dtype, or to floatx for None. Floats truncate to integers and saturate; integers wrap.
Tensor Cast(const Argument& x, const Argument& dtype);

// Converts to the session's floatx.
Tensor CastToFloatx(const Argument& x);

// `array`, but sparse=False makes a sparse tensor dense.
Tensor ConvertToTensor(const Argument& x, const Argument& dtype = kNone, const Argument& sparse = kNone,
                       const Argument& ragged = kNone);

// Another tensor with the same value.
Tensor Copy(const Argument& x);

// `cast`, but what is beyond the dtype's finite range becomes its nearest end.
Tensor SaturateCast(const Argument& x, const Argument& dtype);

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

// The same as `zeros`.
Tensor Empty(const Argument& shape, const Argument& dtype = kNone);

// The same as `zeros_like`.
Tensor EmptyLike(const Argument& x, const Argument& dtype = kNone);

// fill_value, broadcast to the shape.
Tensor Full(const Argument& shape, const Argument& fill_value, const Argument& dtype = kNone);

// fill_value in the shape of x, and by default its dtype.
Tensor FullLike(const Argument& x, const Argument& fill_value, const Argument& dtype = kNone);

// num points from start to stop along a new axis, each the same multiple of the one before.
Tensor Geomspace(const Argument& start, const Argument& stop, const Argument& num = 50, const Argument& endpoint = true,
                 const Argument& dtype = kNone, const Argument& axis = 0);

// num evenly spaced points along a new axis, and with retstep also their spacing. Wrap a list result in TensorList.
Tensor Linspace(const Argument& start, const Argument& stop, const Argument& num = 50, const Argument& endpoint = true,
                const Argument& retstep = false, const Argument& dtype = kNone, const Argument& axis = 0);

// base to the powers that `linspace` gives.
Tensor Logspace(const Argument& start, const Argument& stop, const Argument& num = 50, const Argument& endpoint = true,
                const Argument& base = 10, const Argument& dtype = kNone, const Argument& axis = 0);

// Each vector, broadcast over the grid that they span. 'xy' swaps the first two axes; 'ij' does not.
TensorList Meshgrid(const std::vector<Argument>& x, const Argument& indexing = "xy");

// All ones.
Tensor Ones(const Argument& shape, const Argument& dtype = kNone);

// Ones in the shape of x, and by default its dtype.
Tensor OnesLike(const Argument& x, const Argument& dtype = kNone);

// The matrix whose columns are a vector to the powers N - 1 down to 0. N defaults to its length.
Tensor Vander(const Argument& x, const Argument& n = kNone, const Argument& increasing = false);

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

// The matrix that has the flattened x on diagonal k.
Tensor Diagflat(const Argument& x, const Argument& k = 0);

// A diagonal over two axes, as the new last axis.
Tensor Diagonal(const Argument& x, const Argument& offset = 0, const Argument& axis1 = 0, const Argument& axis2 = 1);

// An N by M matrix with ones on diagonal k.
Tensor Eye(const Argument& n, const Argument& m = kNone, const Argument& k = 0, const Argument& dtype = kNone);

// The identity matrix of n rows.
Tensor Identity(const Argument& n, const Argument& dtype = kNone);

// The sum of a diagonal over two axes.
Tensor Trace(const Argument& x, const Argument& offset = 0, const Argument& axis1 = 0, const Argument& axis2 = 1);

// An N by M matrix with ones on and below diagonal k.
Tensor Tri(const Argument& n, const Argument& m = kNone, const Argument& k = 0, const Argument& dtype = kNone);

// Zeroes what is above diagonal k of the last two axes.
Tensor Tril(const Argument& x, const Argument& k = 0);

// Zeroes what is below diagonal k of the last two axes.
Tensor Triu(const Argument& x, const Argument& k = 0);

// ---- Gradients ----

// The output of `output, grad_fn = f(*args)`, whose gradients for args are grad_fn(upstream). Wrap a list result in
// TensorList.
Tensor CustomGradient(const Argument& f, const std::vector<Argument>& args);

// For each of xs, the gradient of the sum of y, or zeros if y does not depend on it.
TensorList Gradients(const Argument& y, const Argument& xs);

// The same value, which gradients treat as a constant.
Tensor StopGradient(const Argument& variable);

// ---- Images ----

namespace image {
// With (a0, a1, a2, b0, b1, b2, c0, c1), pixel (x, y) reads (a0 x + a1 y + a2, b0 x + b1 y + b2) / (c0 x + c1 y + 1).
Tensor AffineTransform(const Argument& images, const Argument& transform, const Argument& interpolation = "bilinear",
                       const Argument& fill_mode = "constant", const Argument& fill_value = 0,
                       const Argument& data_format = kNone);
}  // namespace image

namespace image {
// The rows of 8 with which `image.affine_transform` warps as `image.perspective_transform` does.
Tensor ComputeHomographyMatrix(const Argument& start_points, const Argument& end_points);
}  // namespace image

namespace image {
// Cuts margins off. Each axis takes two of its margins and its target size.
Tensor CropImages(const Argument& images, const Argument& top_cropping = kNone, const Argument& left_cropping = kNone,
                  const Argument& bottom_cropping = kNone, const Argument& right_cropping = kNone,
                  const Argument& target_height = kNone, const Argument& target_width = kNone,
                  const Argument& data_format = kNone);
}  // namespace image

namespace image {
// Moves each pixel by random noise, blurred by sigma and scaled by alpha.
Tensor ElasticTransform(const Argument& images, const Argument& alpha = 20.0, const Argument& sigma = 5.0,
                        const Argument& interpolation = "bilinear", const Argument& fill_mode = "reflect",
                        const Argument& fill_value = 0.0, const Argument& seed = kNone,
                        const Argument& data_format = kNone);
}  // namespace image

namespace image {
// A grid of patches, each flattened into the channels. A size of three numbers is for volumes.
Tensor ExtractPatches(const Argument& images, const Argument& size, const Argument& strides = kNone,
                      const Argument& dilation_rate = 1, const Argument& padding = "valid",
                      const Argument& data_format = kNone);
}  // namespace image

namespace image {
// extract_patches for volumes.
Tensor ExtractPatches3d(const Argument& volumes, const Argument& size, const Argument& strides = kNone,
                        const Argument& dilation_rate = 1, const Argument& padding = "valid",
                        const Argument& data_format = kNone);
}  // namespace image

namespace image {
// Blurs with zeros around the edges. kernel_size and sigma may each be (vertical, horizontal).
Tensor GaussianBlur(const Argument& images, const Argument& kernel_size = 3, const Argument& sigma = 1.0,
                    const Argument& data_format = kNone);
}  // namespace image

namespace image {
// The inverse of rgb_to_hsv.
Tensor HsvToRgb(const Argument& images, const Argument& data_format = kNone);
}  // namespace image

namespace image {
// Reads the nearest element (order 0) or blends the neighbours (1). Beyond the edges it is 'constant', 'nearest',
// 'wrap', 'mirror' or 'reflect', which repeats the edge.
Tensor MapCoordinates(const Argument& inputs, const Argument& coordinates, const Argument& order,
                      const Argument& fill_mode = "constant", const Argument& fill_value = 0);
}  // namespace image

namespace image {
// Adds margins of zeros. Each axis takes two of its margins and its target size.
Tensor PadImages(const Argument& images, const Argument& top_padding = kNone, const Argument& left_padding = kNone,
                 const Argument& bottom_padding = kNone, const Argument& right_padding = kNone,
                 const Argument& target_height = kNone, const Argument& target_width = kNone,
                 const Argument& data_format = kNone);
}  // namespace image

namespace image {
// Warps so that four points (x, y) move from start_points to end_points.
Tensor PerspectiveTransform(const Argument& images, const Argument& start_points, const Argument& end_points,
                            const Argument& interpolation = "bilinear", const Argument& fill_value = 0,
                            const Argument& data_format = kNone);
}  // namespace image

namespace image {
// The inverse of extract_patches, with the 'mean' or the 'sum' where patches overlap.
Tensor ReconstructPatches(const Argument& patches, const Argument& size, const Argument& output_size = kNone,
                          const Argument& strides = kNone, const Argument& padding = "valid",
                          const Argument& data_format = kNone, const Argument& reduction = "mean");
}  // namespace image

namespace image {
// Resamples at pixel centres to (height, width), by any of the eight methods of tf.image.resize. Its bicubic without
// antialias is table_bicubic.
Tensor Resize(const Argument& images, const Argument& size, const Argument& interpolation = "bilinear",
              const Argument& antialias = false, const Argument& crop_to_aspect_ratio = false,
              const Argument& pad_to_aspect_ratio = false, const Argument& fill_mode = "constant",
              const Argument& fill_value = 0.0, const Argument& data_format = kNone);
}  // namespace image

namespace image {
// The luminance, as one channel.
Tensor RgbToGrayscale(const Argument& images, const Argument& data_format = kNone);
}  // namespace image

namespace image {
// Hue, saturation and value, each from 0 to 1.
Tensor RgbToHsv(const Argument& images, const Argument& data_format = kNone);
}  // namespace image

namespace image {
// Resamples so that x comes to x * scale + translation, by 'linear', 'cubic', 'lanczos3' or 'lanczos5'.
Tensor ScaleAndTranslate(const Argument& images, const Argument& output_shape, const Argument& scale,
                         const Argument& translation, const Argument& spatial_dims, const Argument& method,
                         const Argument& antialias = true);
}  // namespace image

namespace image {
// The vertical and the horizontal slope on a new last axis, with zeros around the edges.
Tensor SobelEdges(const Argument& images, const Argument& data_format = kNone);
}  // namespace image

namespace image {
// The structural similarity of each pair of images, which is 1 for equal ones.
Tensor Ssim(const Argument& image1, const Argument& image2, const Argument& max_val = 1.0,
            const Argument& filter_size = 11, const Argument& filter_sigma = 1.5, const Argument& k1 = 0.01,
            const Argument& k2 = 0.03, const Argument& data_format = kNone);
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

// Joins two tensors along an axis, or flattened.
Tensor Append(const Argument& x1, const Argument& x2, const Argument& axis = kNone);

// `split`, but the count need not divide the size: the first parts are then longer by one.
TensorList ArraySplit(const Argument& x, const Argument& indices_or_sections, const Argument& axis = 0);

// Joins tensors along the second axis. Vectors are columns.
Tensor ColumnStack(const Argument& xs);

// Joins tensors along an axis that they have.
Tensor Concatenate(const Argument& xs, const Argument& axis = 0);

// `split` along the third axis.
TensorList Dsplit(const Argument& x, const Argument& indices_or_sections);

// Joins tensors along the third axis. Vectors are rows, and matrices have a depth of 1.
Tensor Dstack(const Argument& xs);

// `split` along the second axis, or along a vector.
TensorList Hsplit(const Argument& x, const Argument& indices_or_sections);

// Joins tensors along the second axis, or vectors end to end.
Tensor Hstack(const Argument& xs);

// Cuts into that many equal parts, or before each index of a list.
TensorList Split(const Argument& x, const Argument& indices_or_sections, const Argument& axis = 0);

// Joins tensors of one shape along a new axis.
Tensor Stack(const Argument& x, const Argument& axis = 0);

// The slices along an axis, without it. num is its size.
TensorList Unstack(const Argument& x, const Argument& num = kNone, const Argument& axis = 0);

// `split` along the first axis.
TensorList Vsplit(const Argument& x, const Argument& indices_or_sections);

// Joins tensors along the first axis. Vectors are rows.
Tensor Vstack(const Argument& xs);

// ---- Linear algebra ----

// The triangular factor of positive definite matrices; others fail.
Tensor Cholesky(const Argument& x, const Argument& upper = false);

// The inverse of the matrices whose Cholesky factors are x.
Tensor CholeskyInverse(const Argument& x, const Argument& upper = false);

// The determinant of each matrix.
Tensor Det(const Argument& x);

// The eigenvalues of matrices of up to 512 rows, in any order, and their vectors as columns. Complex ones fail.
TensorList Eig(const Argument& x);

// The eigenvalues of symmetric matrices of up to 2048 rows, ascending, and their vectors as columns.
TensorList Eigh(const Argument& x);

// The inverse of each matrix. A singular one gives infinities or NaN.
Tensor Inv(const Argument& x);

// The logarithm of the magnitude of each determinant.
Tensor Logdet(const Argument& x);

// The shortest x that brings `a @ x` nearest to b.
Tensor Lstsq(const Argument& a, const Argument& b, const Argument& rcond = kNone);

// L and U in one matrix, and the row that each step swapped with, as LAPACK gives them.
TensorList LuFactor(const Argument& x);

// Each matrix to an integer power, which may be negative.
Tensor MatrixPower(const Argument& x, const Argument& n);

// How many singular values exceed tol, or by default rounding noise.
Tensor MatrixRank(const Argument& x, const Argument& tol = kNone);

// NumPy's norm of vectors (one axis) or matrices (two); by default the root of the sum of squares.
Tensor Norm(const Argument& x, const Argument& ord = kNone, const Argument& axis = kNone,
            const Argument& keepdims = false);

// The pseudo-inverse. Singular values up to rcond times the largest count as zero.
Tensor Pinv(const Argument& x, const Argument& rcond = kNone);

// Orthonormal q and upper triangular r. The mode 'complete' makes q square.
TensorList Qr(const Argument& x, const Argument& mode = "reduced");

// The sign of each determinant, and the logarithm of its magnitude.
TensorList Slogdet(const Argument& x);

// The x with `a @ x == b`. b holds vectors if it has one axis fewer than a.
Tensor Solve(const Argument& a, const Argument& b);

// solve, reading only the upper or the lower triangle of a.
Tensor SolveTriangular(const Argument& a, const Argument& b, const Argument& lower = false);

// u, the singular values from the largest down, and the transpose of v; or the values alone. Wrap a list result in
// TensorList.
Tensor Svd(const Argument& x, const Argument& full_matrices = true, const Argument& compute_uv = true);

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

// The cube root.
Tensor Cbrt(const Argument& x);

// The cosine of radians.
Tensor Cos(const Argument& x);

// The hyperbolic cosine.
Tensor Cosh(const Argument& x);

// Degrees as radians.
Tensor Deg2rad(const Argument& x);

// The error function.
Tensor Erf(const Argument& x);

// 1 - erf(x), accurate for large x.
Tensor Erfc(const Argument& x);

// The inverse error function.
Tensor Erfinv(const Argument& x);

// e to the power x.
Tensor Exp(const Argument& x);

// 2 to the power x.
Tensor Exp2(const Argument& x);

// exp(x) - 1, accurate near 0.
Tensor Expm1(const Argument& x);

// The regularized lower incomplete gamma function of shape x1, up to x2.
Tensor Gammainc(const Argument& x1, const Argument& x2);

// sqrt(x1 ** 2 + x2 ** 2), without overflow.
Tensor Hypot(const Argument& x1, const Argument& x2);

// The modified Bessel function of the first kind and of order 0.
Tensor I0(const Argument& x);

// The logarithm of the magnitude of the gamma function.
Tensor Lgamma(const Argument& x);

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

// log2(2 ** x1 + 2 ** x2), without overflow.
Tensor Logaddexp2(const Argument& x1, const Argument& x2);

// Replaces NaN and the infinities, the latter by default with the dtype's finite limits.
Tensor NanToNum(const Argument& x, const Argument& nan = 0.0, const Argument& posinf = kNone,
                const Argument& neginf = kNone);

// Radians as degrees.
Tensor Rad2deg(const Argument& x);

// 1 / sqrt(x).
Tensor Rsqrt(const Argument& x);

// The sine of radians.
Tensor Sin(const Argument& x);

// sin(pi * x) / (pi * x), and 1 at 0.
Tensor Sinc(const Argument& x);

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

// Standardizes x by its own moments along the axes, then scales by gamma and adds beta. rms_scaling leaves out both
// shifts.
Tensor LayerNormalization(const Argument& x, const Argument& gamma = kNone, const Argument& beta = kNone,
                          const Argument& axis = -1, const Argument& epsilon = kNone,
                          const Argument& rms_scaling = false);

// The mean and the variance along the axes.
TensorList Moments(const Argument& x, const Argument& axes, const Argument& keepdims = false,
                   const Argument& synchronized = false);

// Divides x by its norm along the axis, or by epsilon if that is larger.
Tensor Normalize(const Argument& x, const Argument& axis = -1, const Argument& order = 2,
                 const Argument& epsilon = kNone);

// Divides x by its root mean square along the axes, then scales it.
Tensor RmsNormalization(const Argument& x, const Argument& scale = kNone, const Argument& axis = -1,
                        const Argument& epsilon = kNone);

// ---- Parts of numbers ----

// The angle in the complex plane: pi if x is negative, and otherwise 0.
Tensor Angle(const Argument& x);

// The same as `conjugate`.
Tensor Conj(const Argument& x);

// The complex conjugate, which is x.
Tensor Conjugate(const Argument& x);

// The magnitude of x1 with the sign of x2.
Tensor Copysign(const Argument& x1, const Argument& x2);

// The imaginary part, which is 0.
Tensor Imag(const Argument& x);

// Whether the imaginary part is 0, as it always is.
Tensor Isreal(const Argument& x);

// x1 * 2 ** x2, for integers x2.
Tensor Ldexp(const Argument& x1, const Argument& x2);

// The float that follows x1 in the direction of x2.
Tensor Nextafter(const Argument& x1, const Argument& x2);

// The real part, which is x: there are no complex dtypes.
Tensor Real(const Argument& x);

// The nearest number that 'float8_e4m3fn' or 'float8_e5m2' holds, still in a wider dtype. Gradients pass unchanged.
Tensor RoundToFloat8(const Argument& x, const Argument& format);

// Whether the sign is negative, as that of -0.0 is.
Tensor Signbit(const Argument& x);

// The same bytes as another dtype. The last axis grows or shrinks to fit.
Tensor View(const Argument& x, const Argument& dtype = kNone);

// ---- Patches ----

// Spreads the channels of each pixel over a square of pixels.
Tensor DepthToSpace(const Argument& x, const Argument& block_size, const Argument& data_format = "channels_last");

// The reverse of `unfold`, which adds up windows where they overlap.
Tensor Fold(const Argument& x, const Argument& output_size, const Argument& kernel_size, const Argument& dilation = 1,
            const Argument& padding = 0, const Argument& stride = 1);

// Gathers each square of pixels into the channels of one.
Tensor SpaceToDepth(const Argument& x, const Argument& block_size, const Argument& data_format = "channels_last");

// The windows of (batch, channels, height, width), as (batch, channels * taps, windows).
Tensor Unfold(const Argument& x, const Argument& kernel_size, const Argument& dilation = 1, const Argument& padding = 0,
              const Argument& stride = 1);

// ---- Pooling ----

// The average of each of output_size windows that cover 1 to 3 axes.
Tensor AdaptiveAveragePool(const Argument& inputs, const Argument& output_size, const Argument& data_format = kNone);

// The largest element of each of output_size windows that cover 1 to 3 axes.
Tensor AdaptiveMaxPool(const Argument& inputs, const Argument& output_size, const Argument& data_format = kNone);

// The average of each window, not counting padding. Strides default to the window.
Tensor AveragePool(const Argument& inputs, const Argument& pool_size, const Argument& strides = kNone,
                   const Argument& padding = "valid", const Argument& data_format = kNone);

// The largest element of each window, over 1 to 3 axes. Strides default to the window.
Tensor MaxPool(const Argument& inputs, const Argument& pool_size, const Argument& strides = kNone,
               const Argument& padding = "valid", const Argument& data_format = kNone);

// ---- Products ----

// `dot` for each pair along the first axis, over one axis of each.
Tensor BatchDot(const Argument& x, const Argument& y, const Argument& axes = kNone);

// The cross product of vectors of 2 or 3 elements. Two of 2 give just its last element.
Tensor Cross(const Argument& x1, const Argument& x2, const Argument& axisa = -1, const Argument& axisb = -1,
             const Argument& axisc = -1, const Argument& axis = kNone);

// Sums products over the last axis of x1 and the last but one, or only, axis of x2.
Tensor Dot(const Argument& x1, const Argument& x2);

// Sums products in Einstein's notation, such as 'bij,bjk->bik'.
Tensor Einsum(const Argument& subscripts, const std::vector<Argument>& operands);

// Sums products over the last axis of each.
Tensor Inner(const Argument& x1, const Argument& x2);

// The Kronecker product: a copy of x2 for each element of x1, scaled by it.
Tensor Kron(const Argument& x1, const Argument& x2);

// `x1 @ x2`: the matrix product. Leading axes broadcast.
Tensor Matmul(const Argument& x1, const Argument& x2);

// The matrix of the products of each element of x1 with each of x2.
Tensor Outer(const Argument& x1, const Argument& x2);

// Sums products over that many last axes of x1 and first axes of x2, or over a pair of lists of axes.
Tensor Tensordot(const Argument& x1, const Argument& x2, const Argument& axes = 2);

// The sum of the products of the flattened tensors.
Tensor Vdot(const Argument& x1, const Argument& x2);

// ---- Random numbers ----

namespace random {
// Draws from the beta distribution.
Tensor Beta(const Argument& shape, const Argument& alpha, const Argument& beta, const Argument& dtype = kNone,
            const Argument& seed = kNone);
}  // namespace random

namespace random {
// How many of `counts` trials succeed, each with that probability.
Tensor Binomial(const Argument& shape, const Argument& counts, const Argument& probabilities,
                const Argument& dtype = kNone, const Argument& seed = kNone);
}  // namespace random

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
// Draws from the gamma distribution of scale 1.
Tensor Gamma(const Argument& shape, const Argument& alpha, const Argument& dtype = kNone, const Argument& seed = kNone);
}  // namespace random

namespace random {
// Normal draws. As in all random ops, a seed repeats them and None gives new ones on each call.
Tensor Normal(const Argument& shape, const Argument& mean = 0.0, const Argument& stddev = 1.0,
              const Argument& dtype = kNone, const Argument& seed = kNone);
}  // namespace random

namespace random {
// Integers drawn evenly from minval up to, but not including, maxval. Both broadcast to the shape.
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

// Reverses the order along the second axis.
Tensor Fliplr(const Argument& x);

// Reverses the order along the first axis.
Tensor Flipud(const Argument& x);

// Adds (before, after) elements to each axis: 'constant', 'reflect', 'symmetric', 'edge' or 'wrap'.
Tensor Pad(const Argument& x, const Argument& pad_width, const Argument& mode = "constant",
           const Argument& constant_values = kNone);

// Splits, reorders and merges axes as in 'b (h w) -> (b w) h', given lengths such as [('h', 2)].
Tensor Rearrange(const Argument& tensor, const Argument& pattern, const Argument& axes_lengths = kNone);

// Repeats each element in place, all equally often or each by its own count. No axis flattens x.
Tensor Repeat(const Argument& x, const Argument& repeats, const Argument& axis = kNone);

// Shifts cyclically along the axes, or in row-major order.
Tensor Roll(const Argument& x, const Argument& shift, const Argument& axis = kNone);

// k quarter turns from the first of two axes towards the second. None is (0, 1).
Tensor Rot90(const Argument& array, const Argument& k = 1, const Argument& axes = kNone);

// Repeats the whole tensor along each axis.
Tensor Tile(const Argument& x, const Argument& repeats);

// ---- Recurrent networks ----

namespace rnn {
// Keras's ConvLSTM over (batch, time, spatial..., channels), with the results of rnn.lstm. Dropout takes a stack of 4
// masks, one for each gate.
TensorList ConvLstm(const Argument& inputs, const Argument& kernel, const Argument& recurrent_kernel,
                    const Argument& bias = kNone, const Argument& initial_state = kNone, const Argument& mask = kNone,
                    const Argument& activation = "tanh", const Argument& recurrent_activation = "sigmoid",
                    const Argument& go_backwards = false, const Argument& zero_output_for_mask = false,
                    const Argument& strides = 1, const Argument& padding = "valid", const Argument& dilation_rate = 1,
                    const Argument& dropout_masks = kNone, const Argument& recurrent_dropout_masks = kNone);
}  // namespace rnn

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

// The same as `max`.
Tensor Amax(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false,
            const Argument& initial = kNone);

// The same as `min`.
Tensor Amin(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false,
            const Argument& initial = kNone);

// Whether some element is nonzero.
Tensor Any(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The first index of the largest element.
Tensor Argmax(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The first index of the smallest element.
Tensor Argmin(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The mean, with weights that have the shape of x or lie along the axes.
Tensor Average(const Argument& x, const Argument& axis = kNone, const Argument& weights = kNone);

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

// The largest element minus the smallest.
Tensor Ptp(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The square root of `var`.
Tensor Std(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The sum along the axes, or of all elements.
Tensor Sum(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The mean squared distance from the mean. Integers give float32.
Tensor Var(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// ---- Reductions that skip NaN ----

// The first index of the largest number, or -1 if there is none.
Tensor Nanargmax(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The first index of the smallest number, or -1 if there is none.
Tensor Nanargmin(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The largest number, or NaN if there is none.
Tensor Nanmax(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// `mean` of the elements other than NaN.
Tensor Nanmean(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// `median` of the elements other than NaN.
Tensor Nanmedian(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// The smallest number, or NaN if there is none.
Tensor Nanmin(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// `percentile` of the elements other than NaN.
Tensor Nanpercentile(const Argument& x, const Argument& q, const Argument& axis = kNone,
                     const Argument& method = "linear", const Argument& keepdims = false);

// `prod`, with NaN taken as 1.
Tensor Nanprod(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// `quantile` of the elements other than NaN.
Tensor Nanquantile(const Argument& x, const Argument& q, const Argument& axis = kNone,
                   const Argument& method = "linear", const Argument& keepdims = false);

// `std` of the elements other than NaN.
Tensor Nanstd(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// `sum`, with NaN taken as 0.
Tensor Nansum(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// `var` of the elements other than NaN.
Tensor Nanvar(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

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

// `cumprod`, with NaN taken as 1.
Tensor Nancumprod(const Argument& x, const Argument& axis = kNone, const Argument& dtype = kNone);

// `cumsum`, with NaN taken as 0.
Tensor Nancumsum(const Argument& x, const Argument& axis = kNone, const Argument& dtype = kNone);

// The integral along an axis by the trapezoidal rule, over the points x or at a spacing of dx.
Tensor Trapezoid(const Argument& y, const Argument& x = kNone, const Argument& dx = 1.0, const Argument& axis = -1);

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

// The minimum of the rows that have each id: inf, or the highest integer, if there are none.
Tensor SegmentMin(const Argument& data, const Argument& segment_ids, const Argument& num_segments = kNone,
                  const Argument& sorted = false);

// The product of the rows that have each id.
Tensor SegmentProd(const Argument& data, const Argument& segment_ids, const Argument& num_segments = kNone,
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

// The number of axes, as an int32.
Tensor Ndim(const Argument& x);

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

// For each axis of the shape, the coordinates of row-major positions.
TensorList UnravelIndex(const Argument& indices, const Argument& shape);

// ---- Signals ----

// A triangular window of x samples.
Tensor Bartlett(const Argument& x);

// A Blackman window of x samples.
Tensor Blackman(const Argument& x);

// The last axis as (sequences, sequence_length): windows that fit wholly, and may overlap.
Tensor ExtractSequences(const Argument& x, const Argument& sequence_length, const Argument& sequence_stride);

// The Fourier transform along the last axis, from and to a pair (real, imaginary).
TensorList Fft(const Argument& x);

// fft along the last two axes.
TensorList Fft2(const Argument& x);

// A Hamming window of x samples.
Tensor Hamming(const Argument& x);

// A Hann window of x samples.
Tensor Hanning(const Argument& x);

// The inverse of fft2.
TensorList Ifft2(const Argument& x);

// The inverse of rfft, by default for an even length.
Tensor Irfft(const Argument& x, const Argument& fft_length = kNone);

// The inverse of stft, cut to at most `length` samples.
Tensor Istft(const Argument& x, const Argument& sequence_length, const Argument& sequence_stride,
             const Argument& fft_length, const Argument& length = kNone, const Argument& window = "hann",
             const Argument& center = true);

// A Kaiser window of x samples, which a larger beta makes narrower.
Tensor Kaiser(const Argument& x, const Argument& beta);

// The first fft_length // 2 + 1 bins of the fft of a real signal, cut or padded to that length.
TensorList Rfft(const Argument& x, const Argument& fft_length = kNone);

// The rfft of windowed frames, as a pair. The window is 'hann', 'hamming', a vector or None.
TensorList Stft(const Argument& x, const Argument& sequence_length, const Argument& sequence_stride,
                const Argument& fft_length, const Argument& window = "hann", const Argument& center = true);

// ---- Sorting and searching ----

// Indices along an axis that put element kth in its sorted place, with the smaller ones before it.
Tensor Argpartition(const Argument& x, const Argument& kth, const Argument& axis = -1);

// The indices that sort along an axis, with the lowest first among equals.
Tensor Argsort(const Argument& x, const Argument& axis = -1);

// Whether fewer than k predictions are above that for the target class.
Tensor InTopK(const Argument& targets, const Argument& predictions, const Argument& k);

// Whether each element of x1 occurs in x2, or with invert does not.
Tensor Isin(const Argument& x1, const Argument& x2, const Argument& assume_unique = false,
            const Argument& invert = false);

// Where each value would go in a sorted vector: before its equals, or with 'right' after them.
Tensor Searchsorted(const Argument& sorted_sequence, const Argument& values, const Argument& side = "left");

// Sorts along an axis, with NaN last. None flattens x.
Tensor Sort(const Argument& x, const Argument& axis = -1);

// The k largest along the last axis, always from the largest down, and their indices.
TensorList TopK(const Argument& x, const Argument& k, const Argument& sorted = true, const Argument& is_stable = true);

// The distinct elements or slices, always sorted, and cut or padded to `size`; then the indices and counts asked for.
// Wrap a list result in TensorList.
Tensor Unique(const Argument& x, const Argument& sorted = true, const Argument& return_index = false,
              const Argument& return_inverse = false, const Argument& return_counts = false,
              const Argument& axis = kNone, const Argument& size = kNone, const Argument& fill_value = kNone);

// ---- Statistics ----

// The Euclidean distance from each row of x to each row of y. Leading axes broadcast.
Tensor Cdist(const Argument& x, const Argument& y);

// Pearson's correlations of the rows. A single row gives a scalar.
Tensor Corrcoef(const Argument& x);

// The sums of products as one vector slides along another: 'valid', 'same' or 'full'.
Tensor Correlate(const Argument& x1, const Argument& x2, const Argument& mode = "valid");

// The sample covariances of the rows. A single row gives a scalar.
Tensor Cov(const Argument& x);

// For each element, the i with bins[i - 1] <= x < bins[i]. The bins may also fall.
Tensor Digitize(const Argument& x, const Argument& bins);

// The counts in equal bins over a range, by default that of x, and the bins' edges. Both are floats.
TensorList Histogram(const Argument& x, const Argument& bins = 10, const Argument& range = kNone);

// The middle element, or the mean of the middle two.
Tensor Median(const Argument& x, const Argument& axis = kNone, const Argument& keepdims = false);

// `quantile` for q from 0 to 100.
Tensor Percentile(const Argument& x, const Argument& q, const Argument& axis = kNone, const Argument& method = "linear",
                  const Argument& keepdims = false);

// The peak signal-to-noise ratio, in decibels.
Tensor Psnr(const Argument& x1, const Argument& x2, const Argument& max_val);

// The value at each fraction q of the sorted x: 'linear', 'lower', 'higher', 'midpoint' or 'nearest'.
Tensor Quantile(const Argument& x, const Argument& q, const Argument& axis = kNone, const Argument& method = "linear",
                const Argument& keepdims = false);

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
