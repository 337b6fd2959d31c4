// Generated from the op registry by `./dev build update_ops`. Do not edit.
// clang-format off

#include "tensord/ops.h"

namespace tensord {

Tensor Abs(const Argument& x) {
  return Apply("abs", {x});
}

Tensor Absolute(const Argument& x) {
  return Apply("absolute", {x});
}

Tensor Activation(const Argument& x, const Argument& name) {
  return Apply("activation", {x, name});
}

Tensor AdaptiveAveragePool(const Argument& inputs, const Argument& output_size, const Argument& data_format) {
  return Apply("adaptive_average_pool", {inputs, output_size, data_format});
}

Tensor AdaptiveMaxPool(const Argument& inputs, const Argument& output_size, const Argument& data_format) {
  return Apply("adaptive_max_pool", {inputs, output_size, data_format});
}

Tensor Add(const Argument& x1, const Argument& x2) {
  return Apply("add", {x1, x2});
}

Tensor All(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("all", {x, axis, keepdims});
}

Tensor Allclose(const Argument& x1, const Argument& x2, const Argument& rtol, const Argument& atol,
                const Argument& equal_nan) {
  return Apply("allclose", {x1, x2, rtol, atol, equal_nan});
}

Tensor Amax(const Argument& x, const Argument& axis, const Argument& keepdims, const Argument& initial) {
  return Apply("amax", {x, axis, keepdims, initial});
}

Tensor Amin(const Argument& x, const Argument& axis, const Argument& keepdims, const Argument& initial) {
  return Apply("amin", {x, axis, keepdims, initial});
}

Tensor Angle(const Argument& x) {
  return Apply("angle", {x});
}

Tensor Any(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("any", {x, axis, keepdims});
}

Tensor Append(const Argument& x1, const Argument& x2, const Argument& axis) {
  return Apply("append", {x1, x2, axis});
}

Tensor Arange(const Argument& start, const Argument& stop, const Argument& step, const Argument& dtype) {
  return Apply("arange", {start, stop, step, dtype});
}

Tensor Arccos(const Argument& x) {
  return Apply("arccos", {x});
}

Tensor Arccosh(const Argument& x) {
  return Apply("arccosh", {x});
}

Tensor Arcsin(const Argument& x) {
  return Apply("arcsin", {x});
}

Tensor Arcsinh(const Argument& x) {
  return Apply("arcsinh", {x});
}

Tensor Arctan(const Argument& x) {
  return Apply("arctan", {x});
}

Tensor Arctan2(const Argument& x1, const Argument& x2) {
  return Apply("arctan2", {x1, x2});
}

Tensor Arctanh(const Argument& x) {
  return Apply("arctanh", {x});
}

Tensor Argmax(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("argmax", {x, axis, keepdims});
}

Tensor Argmin(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("argmin", {x, axis, keepdims});
}

Tensor Argpartition(const Argument& x, const Argument& kth, const Argument& axis) {
  return Apply("argpartition", {x, kth, axis});
}

Tensor Argsort(const Argument& x, const Argument& axis) {
  return Apply("argsort", {x, axis});
}

Tensor ArrayOp(const Argument& x, const Argument& dtype) {
  return Apply("array", {x, dtype});
}

TensorList ArraySplit(const Argument& x, const Argument& indices_or_sections, const Argument& axis) {
  return TensorList(Apply("array_split", {x, indices_or_sections, axis}));
}

Tensor AssociativeScan(const Argument& f, const Argument& elems, const Argument& reverse, const Argument& axis) {
  return Apply("associative_scan", {f, elems, reverse, axis});
}

Tensor Average(const Argument& x, const Argument& axis, const Argument& weights) {
  return Apply("average", {x, axis, weights});
}

Tensor AveragePool(const Argument& inputs, const Argument& pool_size, const Argument& strides, const Argument& padding,
                   const Argument& data_format) {
  return Apply("average_pool", {inputs, pool_size, strides, padding, data_format});
}

Tensor Bartlett(const Argument& x) {
  return Apply("bartlett", {x});
}

Tensor BatchDot(const Argument& x, const Argument& y, const Argument& axes) {
  return Apply("batch_dot", {x, y, axes});
}

Tensor BatchNormalization(const Argument& x, const Argument& mean, const Argument& variance, const Argument& axis,
                          const Argument& offset, const Argument& scale, const Argument& epsilon) {
  return Apply("batch_normalization", {x, mean, variance, axis, offset, scale, epsilon});
}

Tensor BinaryCrossentropy(const Argument& target, const Argument& output, const Argument& from_logits) {
  return Apply("binary_crossentropy", {target, output, from_logits});
}

Tensor Bincount(const Argument& x, const Argument& weights, const Argument& minlength, const Argument& sparse) {
  return Apply("bincount", {x, weights, minlength, sparse});
}

Tensor BitwiseAnd(const Argument& x, const Argument& y) {
  return Apply("bitwise_and", {x, y});
}

Tensor BitwiseInvert(const Argument& x) {
  return Apply("bitwise_invert", {x});
}

Tensor BitwiseLeftShift(const Argument& x, const Argument& y) {
  return Apply("bitwise_left_shift", {x, y});
}

Tensor BitwiseNot(const Argument& x) {
  return Apply("bitwise_not", {x});
}

Tensor BitwiseOr(const Argument& x, const Argument& y) {
  return Apply("bitwise_or", {x, y});
}

Tensor BitwiseRightShift(const Argument& x, const Argument& y) {
  return Apply("bitwise_right_shift", {x, y});
}

Tensor BitwiseXor(const Argument& x, const Argument& y) {
  return Apply("bitwise_xor", {x, y});
}

Tensor Blackman(const Argument& x) {
  return Apply("blackman", {x});
}

Tensor BroadcastTo(const Argument& x, const Argument& shape) {
  return Apply("broadcast_to", {x, shape});
}

Tensor Case(const Argument& index, const Argument& branches, const std::vector<Argument>& operands) {
  std::vector<Argument> positional{index, branches};
  positional.insert(positional.end(), operands.begin(), operands.end());
  return Apply("case", positional, {});
}

Tensor Cast(const Argument& x, const Argument& dtype) {
  return Apply("cast", {x, dtype});
}

Tensor CastToFloatx(const Argument& x) {
  return Apply("cast_to_floatx", {x});
}

Tensor CategoricalCrossentropy(const Argument& target, const Argument& output, const Argument& from_logits,
                               const Argument& axis) {
  return Apply("categorical_crossentropy", {target, output, from_logits, axis});
}

Tensor Cbrt(const Argument& x) {
  return Apply("cbrt", {x});
}

Tensor Cdist(const Argument& x, const Argument& y) {
  return Apply("cdist", {x, y});
}

Tensor Ceil(const Argument& x) {
  return Apply("ceil", {x});
}

Tensor Celu(const Argument& x, const Argument& alpha) {
  return Apply("celu", {x, alpha});
}

Tensor Cholesky(const Argument& x, const Argument& upper) {
  return Apply("cholesky", {x, upper});
}

Tensor CholeskyInverse(const Argument& x, const Argument& upper) {
  return Apply("cholesky_inverse", {x, upper});
}

Tensor Clip(const Argument& x, const Argument& x_min, const Argument& x_max) {
  return Apply("clip", {x, x_min, x_max});
}

Tensor ColumnStack(const Argument& xs) {
  return Apply("column_stack", {xs});
}

Tensor Concatenate(const Argument& xs, const Argument& axis) {
  return Apply("concatenate", {xs, axis});
}

Tensor Cond(const Argument& pred, const Argument& true_fn, const Argument& false_fn) {
  return Apply("cond", {pred, true_fn, false_fn});
}

Tensor Conj(const Argument& x) {
  return Apply("conj", {x});
}

Tensor Conjugate(const Argument& x) {
  return Apply("conjugate", {x});
}

Tensor Conv(const Argument& inputs, const Argument& kernel, const Argument& strides, const Argument& padding,
            const Argument& data_format, const Argument& dilation_rate) {
  return Apply("conv", {inputs, kernel, strides, padding, data_format, dilation_rate});
}

Tensor ConvTranspose(const Argument& inputs, const Argument& kernel, const Argument& strides, const Argument& padding,
                     const Argument& output_padding, const Argument& data_format, const Argument& dilation_rate) {
  return Apply("conv_transpose", {inputs, kernel, strides, padding, output_padding, data_format, dilation_rate});
}

Tensor ConvertToTensor(const Argument& x, const Argument& dtype, const Argument& sparse, const Argument& ragged) {
  return Apply("convert_to_tensor", {x, dtype, sparse, ragged});
}

Tensor Copy(const Argument& x) {
  return Apply("copy", {x});
}

Tensor Copysign(const Argument& x1, const Argument& x2) {
  return Apply("copysign", {x1, x2});
}

Tensor Corrcoef(const Argument& x) {
  return Apply("corrcoef", {x});
}

Tensor Correlate(const Argument& x1, const Argument& x2, const Argument& mode) {
  return Apply("correlate", {x1, x2, mode});
}

Tensor Cos(const Argument& x) {
  return Apply("cos", {x});
}

Tensor Cosh(const Argument& x) {
  return Apply("cosh", {x});
}

Tensor CountNonzero(const Argument& x, const Argument& axis) {
  return Apply("count_nonzero", {x, axis});
}

Tensor CountTokens(const Argument& x, const Argument& vocabulary, const Argument& split, const Argument& ngrams) {
  return Apply("count_tokens", {x, vocabulary, split, ngrams});
}

Tensor Cov(const Argument& x) {
  return Apply("cov", {x});
}

Tensor Cross(const Argument& x1, const Argument& x2, const Argument& axisa, const Argument& axisb,
             const Argument& axisc, const Argument& axis) {
  return Apply("cross", {x1, x2, axisa, axisb, axisc, axis});
}

TensorList CtcDecode(const Argument& inputs, const Argument& sequence_lengths, const Argument& strategy,
                     const Argument& beam_width, const Argument& top_paths, const Argument& merge_repeated,
                     const Argument& mask_index) {
  return TensorList(Apply("ctc_decode", {inputs, sequence_lengths, strategy, beam_width, top_paths, merge_repeated,
                                         mask_index}));
}

Tensor CtcLoss(const Argument& target, const Argument& output, const Argument& target_length,
               const Argument& output_length, const Argument& mask_index) {
  return Apply("ctc_loss", {target, output, target_length, output_length, mask_index});
}

Tensor Cumprod(const Argument& x, const Argument& axis, const Argument& dtype) {
  return Apply("cumprod", {x, axis, dtype});
}

Tensor Cumsum(const Argument& x, const Argument& axis, const Argument& dtype) {
  return Apply("cumsum", {x, axis, dtype});
}

Tensor CustomGradient(const Argument& f, const std::vector<Argument>& args) {
  std::vector<Argument> positional{f};
  positional.insert(positional.end(), args.begin(), args.end());
  return Apply("custom_gradient", positional, {});
}

Tensor Deg2rad(const Argument& x) {
  return Apply("deg2rad", {x});
}

Tensor DepthToSpace(const Argument& x, const Argument& block_size, const Argument& data_format) {
  return Apply("depth_to_space", {x, block_size, data_format});
}

Tensor DepthwiseConv(const Argument& inputs, const Argument& kernel, const Argument& strides, const Argument& padding,
                     const Argument& data_format, const Argument& dilation_rate) {
  return Apply("depthwise_conv", {inputs, kernel, strides, padding, data_format, dilation_rate});
}

Tensor Det(const Argument& x) {
  return Apply("det", {x});
}

Tensor Diag(const Argument& x, const Argument& k) {
  return Apply("diag", {x, k});
}

Tensor Diagflat(const Argument& x, const Argument& k) {
  return Apply("diagflat", {x, k});
}

Tensor Diagonal(const Argument& x, const Argument& offset, const Argument& axis1, const Argument& axis2) {
  return Apply("diagonal", {x, offset, axis1, axis2});
}

Tensor Diff(const Argument& a, const Argument& n, const Argument& axis) {
  return Apply("diff", {a, n, axis});
}

Tensor Digitize(const Argument& x, const Argument& bins) {
  return Apply("digitize", {x, bins});
}

Tensor Divide(const Argument& x1, const Argument& x2) {
  return Apply("divide", {x1, x2});
}

Tensor DivideNoNan(const Argument& x1, const Argument& x2) {
  return Apply("divide_no_nan", {x1, x2});
}

Tensor Dot(const Argument& x1, const Argument& x2) {
  return Apply("dot", {x1, x2});
}

Tensor DotProductAttention(const Argument& query, const Argument& key, const Argument& value, const Argument& bias,
                           const Argument& mask, const Argument& scale, const Argument& is_causal,
                           const Argument& flash_attention, const Argument& attn_logits_soft_cap) {
  return Apply("dot_product_attention", {query, key, value, bias, mask, scale, is_causal, flash_attention,
                                         attn_logits_soft_cap});
}

TensorList Dsplit(const Argument& x, const Argument& indices_or_sections) {
  return TensorList(Apply("dsplit", {x, indices_or_sections}));
}

Tensor Dstack(const Argument& xs) {
  return Apply("dstack", {xs});
}

TensorList Eig(const Argument& x) {
  return TensorList(Apply("eig", {x}));
}

TensorList Eigh(const Argument& x) {
  return TensorList(Apply("eigh", {x}));
}

Tensor Einsum(const Argument& subscripts, const std::vector<Argument>& operands) {
  std::vector<Argument> positional{subscripts};
  positional.insert(positional.end(), operands.begin(), operands.end());
  return Apply("einsum", positional, {});
}

Tensor Elu(const Argument& x, const Argument& alpha) {
  return Apply("elu", {x, alpha});
}

Tensor Empty(const Argument& shape, const Argument& dtype) {
  return Apply("empty", {shape, dtype});
}

Tensor EmptyLike(const Argument& x, const Argument& dtype) {
  return Apply("empty_like", {x, dtype});
}

Tensor Equal(const Argument& x1, const Argument& x2) {
  return Apply("equal", {x1, x2});
}

Tensor Erf(const Argument& x) {
  return Apply("erf", {x});
}

Tensor Erfc(const Argument& x) {
  return Apply("erfc", {x});
}

Tensor Erfinv(const Argument& x) {
  return Apply("erfinv", {x});
}

Tensor Exp(const Argument& x) {
  return Apply("exp", {x});
}

Tensor Exp2(const Argument& x) {
  return Apply("exp2", {x});
}

Tensor ExpandDims(const Argument& x, const Argument& axis) {
  return Apply("expand_dims", {x, axis});
}

Tensor Expm1(const Argument& x) {
  return Apply("expm1", {x});
}

Tensor ExtractSequences(const Argument& x, const Argument& sequence_length, const Argument& sequence_stride) {
  return Apply("extract_sequences", {x, sequence_length, sequence_stride});
}

Tensor Eye(const Argument& n, const Argument& m, const Argument& k, const Argument& dtype) {
  return Apply("eye", {n, m, k, dtype});
}

Tensor Fabs(const Argument& x) {
  return Apply("fabs", {x});
}

TensorList Fft(const Argument& x) {
  return TensorList(Apply("fft", {x}));
}

TensorList Fft2(const Argument& x) {
  return TensorList(Apply("fft2", {x}));
}

Tensor Flip(const Argument& x, const Argument& axis) {
  return Apply("flip", {x, axis});
}

Tensor Fliplr(const Argument& x) {
  return Apply("fliplr", {x});
}

Tensor Flipud(const Argument& x) {
  return Apply("flipud", {x});
}

Tensor FloatPower(const Argument& x1, const Argument& x2) {
  return Apply("float_power", {x1, x2});
}

Tensor Floor(const Argument& x) {
  return Apply("floor", {x});
}

Tensor FloorDivide(const Argument& x1, const Argument& x2) {
  return Apply("floor_divide", {x1, x2});
}

Tensor Fmax(const Argument& x1, const Argument& x2) {
  return Apply("fmax", {x1, x2});
}

Tensor Fmin(const Argument& x1, const Argument& x2) {
  return Apply("fmin", {x1, x2});
}

Tensor Fmod(const Argument& x1, const Argument& x2) {
  return Apply("fmod", {x1, x2});
}

Tensor Fold(const Argument& x, const Argument& output_size, const Argument& kernel_size, const Argument& dilation,
            const Argument& padding, const Argument& stride) {
  return Apply("fold", {x, output_size, kernel_size, dilation, padding, stride});
}

Tensor ForiLoop(const Argument& lower, const Argument& upper, const Argument& body_fun, const Argument& init_val) {
  return Apply("fori_loop", {lower, upper, body_fun, init_val});
}

Tensor Full(const Argument& shape, const Argument& fill_value, const Argument& dtype) {
  return Apply("full", {shape, fill_value, dtype});
}

Tensor FullLike(const Argument& x, const Argument& fill_value, const Argument& dtype) {
  return Apply("full_like", {x, fill_value, dtype});
}

Tensor Gammainc(const Argument& x1, const Argument& x2) {
  return Apply("gammainc", {x1, x2});
}

Tensor Gather(const Argument& reference, const Argument& indices) {
  return Apply("gather", {reference, indices});
}

Tensor Gcd(const Argument& x1, const Argument& x2) {
  return Apply("gcd", {x1, x2});
}

Tensor Gelu(const Argument& x, const Argument& approximate) {
  return Apply("gelu", {x, approximate});
}

Tensor Geomspace(const Argument& start, const Argument& stop, const Argument& num, const Argument& endpoint,
                 const Argument& dtype, const Argument& axis) {
  return Apply("geomspace", {start, stop, num, endpoint, dtype, axis});
}

Tensor GetItem(const Argument& x, const Argument& key) {
  return Apply("get_item", {x, key});
}

Tensor Glu(const Argument& x, const Argument& axis) {
  return Apply("glu", {x, axis});
}

TensorList Gradients(const Argument& y, const Argument& xs) {
  return TensorList(Apply("gradients", {y, xs}));
}

Tensor Greater(const Argument& x1, const Argument& x2) {
  return Apply("greater", {x1, x2});
}

Tensor GreaterEqual(const Argument& x1, const Argument& x2) {
  return Apply("greater_equal", {x1, x2});
}

Tensor Hamming(const Argument& x) {
  return Apply("hamming", {x});
}

Tensor Hanning(const Argument& x) {
  return Apply("hanning", {x});
}

Tensor HardShrink(const Argument& x, const Argument& threshold) {
  return Apply("hard_shrink", {x, threshold});
}

Tensor HardSigmoid(const Argument& x) {
  return Apply("hard_sigmoid", {x});
}

Tensor HardSilu(const Argument& x) {
  return Apply("hard_silu", {x});
}

Tensor HardSwish(const Argument& x) {
  return Apply("hard_swish", {x});
}

Tensor HardTanh(const Argument& x) {
  return Apply("hard_tanh", {x});
}

Tensor HashBucket(const Argument& x, const Argument& num_bins, const Argument& salt) {
  return Apply("hash_bucket", {x, num_bins, salt});
}

Tensor HashCrossing(const Argument& xs, const Argument& num_bins) {
  return Apply("hash_crossing", {xs, num_bins});
}

Tensor Heaviside(const Argument& x1, const Argument& x2) {
  return Apply("heaviside", {x1, x2});
}

TensorList Histogram(const Argument& x, const Argument& bins, const Argument& range) {
  return TensorList(Apply("histogram", {x, bins, range}));
}

TensorList Hsplit(const Argument& x, const Argument& indices_or_sections) {
  return TensorList(Apply("hsplit", {x, indices_or_sections}));
}

Tensor Hstack(const Argument& xs) {
  return Apply("hstack", {xs});
}

Tensor Hypot(const Argument& x1, const Argument& x2) {
  return Apply("hypot", {x1, x2});
}

Tensor I0(const Argument& x) {
  return Apply("i0", {x});
}

Tensor Identity(const Argument& n, const Argument& dtype) {
  return Apply("identity", {n, dtype});
}

TensorList Ifft2(const Argument& x) {
  return TensorList(Apply("ifft2", {x}));
}

Tensor Imag(const Argument& x) {
  return Apply("imag", {x});
}

Tensor image::AffineTransform(const Argument& images, const Argument& transform, const Argument& interpolation,
                              const Argument& fill_mode, const Argument& fill_value, const Argument& data_format) {
  return Apply("image.affine_transform", {images, transform, interpolation, fill_mode, fill_value, data_format});
}

Tensor image::ComputeHomographyMatrix(const Argument& start_points, const Argument& end_points) {
  return Apply("image.compute_homography_matrix", {start_points, end_points});
}

Tensor image::CropImages(const Argument& images, const Argument& top_cropping, const Argument& left_cropping,
                         const Argument& bottom_cropping, const Argument& right_cropping, const Argument& target_height,
                         const Argument& target_width, const Argument& data_format) {
  return Apply("image.crop_images", {images, top_cropping, left_cropping, bottom_cropping, right_cropping,
                                     target_height, target_width, data_format});
}

Tensor image::ElasticTransform(const Argument& images, const Argument& alpha, const Argument& sigma,
                               const Argument& interpolation, const Argument& fill_mode, const Argument& fill_value,
                               const Argument& seed, const Argument& data_format) {
  return Apply("image.elastic_transform", {images, alpha, sigma, interpolation, fill_mode, fill_value, seed,
                                           data_format});
}

Tensor image::ExtractPatches(const Argument& images, const Argument& size, const Argument& strides,
                             const Argument& dilation_rate, const Argument& padding, const Argument& data_format) {
  return Apply("image.extract_patches", {images, size, strides, dilation_rate, padding, data_format});
}

Tensor image::ExtractPatches3d(const Argument& volumes, const Argument& size, const Argument& strides,
                               const Argument& dilation_rate, const Argument& padding, const Argument& data_format) {
  return Apply("image.extract_patches_3d", {volumes, size, strides, dilation_rate, padding, data_format});
}

Tensor image::GaussianBlur(const Argument& images, const Argument& kernel_size, const Argument& sigma,
                           const Argument& data_format) {
  return Apply("image.gaussian_blur", {images, kernel_size, sigma, data_format});
}

Tensor image::HsvToRgb(const Argument& images, const Argument& data_format) {
  return Apply("image.hsv_to_rgb", {images, data_format});
}

Tensor image::MapCoordinates(const Argument& inputs, const Argument& coordinates, const Argument& order,
                             const Argument& fill_mode, const Argument& fill_value) {
  return Apply("image.map_coordinates", {inputs, coordinates, order, fill_mode, fill_value});
}

Tensor image::PadImages(const Argument& images, const Argument& top_padding, const Argument& left_padding,
                        const Argument& bottom_padding, const Argument& right_padding, const Argument& target_height,
                        const Argument& target_width, const Argument& data_format) {
  return Apply("image.pad_images", {images, top_padding, left_padding, bottom_padding, right_padding, target_height,
                                    target_width, data_format});
}

Tensor image::PerspectiveTransform(const Argument& images, const Argument& start_points, const Argument& end_points,
                                   const Argument& interpolation, const Argument& fill_value,
                                   const Argument& data_format) {
  return Apply("image.perspective_transform", {images, start_points, end_points, interpolation, fill_value,
                                               data_format});
}

Tensor image::ReconstructPatches(const Argument& patches, const Argument& size, const Argument& output_size,
                                 const Argument& strides, const Argument& padding, const Argument& data_format,
                                 const Argument& reduction) {
  return Apply("image.reconstruct_patches", {patches, size, output_size, strides, padding, data_format, reduction});
}

Tensor image::Resize(const Argument& images, const Argument& size, const Argument& interpolation,
                     const Argument& antialias, const Argument& crop_to_aspect_ratio,
                     const Argument& pad_to_aspect_ratio, const Argument& fill_mode, const Argument& fill_value,
                     const Argument& data_format) {
  return Apply("image.resize", {images, size, interpolation, antialias, crop_to_aspect_ratio, pad_to_aspect_ratio,
                                fill_mode, fill_value, data_format});
}

Tensor image::RgbToGrayscale(const Argument& images, const Argument& data_format) {
  return Apply("image.rgb_to_grayscale", {images, data_format});
}

Tensor image::RgbToHsv(const Argument& images, const Argument& data_format) {
  return Apply("image.rgb_to_hsv", {images, data_format});
}

Tensor image::ScaleAndTranslate(const Argument& images, const Argument& output_shape, const Argument& scale,
                                const Argument& translation, const Argument& spatial_dims, const Argument& method,
                                const Argument& antialias) {
  return Apply("image.scale_and_translate", {images, output_shape, scale, translation, spatial_dims, method,
                                             antialias});
}

Tensor image::SobelEdges(const Argument& images, const Argument& data_format) {
  return Apply("image.sobel_edges", {images, data_format});
}

Tensor image::Ssim(const Argument& image1, const Argument& image2, const Argument& max_val, const Argument& filter_size,
                   const Argument& filter_sigma, const Argument& k1, const Argument& k2, const Argument& data_format) {
  return Apply("image.ssim", {image1, image2, max_val, filter_size, filter_sigma, k1, k2, data_format});
}

Tensor InTopK(const Argument& targets, const Argument& predictions, const Argument& k) {
  return Apply("in_top_k", {targets, predictions, k});
}

Tensor IndexIn(const Argument& x, const Argument& vocabulary, const Argument& required) {
  return Apply("index_in", {x, vocabulary, required});
}

Tensor Inner(const Argument& x1, const Argument& x2) {
  return Apply("inner", {x1, x2});
}

Tensor Inv(const Argument& x) {
  return Apply("inv", {x});
}

Tensor Irfft(const Argument& x, const Argument& fft_length) {
  return Apply("irfft", {x, fft_length});
}

Tensor Isclose(const Argument& x1, const Argument& x2, const Argument& rtol, const Argument& atol,
               const Argument& equal_nan) {
  return Apply("isclose", {x1, x2, rtol, atol, equal_nan});
}

Tensor Isfinite(const Argument& x) {
  return Apply("isfinite", {x});
}

Tensor Isin(const Argument& x1, const Argument& x2, const Argument& assume_unique, const Argument& invert) {
  return Apply("isin", {x1, x2, assume_unique, invert});
}

Tensor Isinf(const Argument& x) {
  return Apply("isinf", {x});
}

Tensor Isnan(const Argument& x) {
  return Apply("isnan", {x});
}

Tensor Isneginf(const Argument& x) {
  return Apply("isneginf", {x});
}

Tensor Isposinf(const Argument& x) {
  return Apply("isposinf", {x});
}

Tensor Isreal(const Argument& x) {
  return Apply("isreal", {x});
}

Tensor Istft(const Argument& x, const Argument& sequence_length, const Argument& sequence_stride,
             const Argument& fft_length, const Argument& length, const Argument& window, const Argument& center) {
  return Apply("istft", {x, sequence_length, sequence_stride, fft_length, length, window, center});
}

Tensor Kaiser(const Argument& x, const Argument& beta) {
  return Apply("kaiser", {x, beta});
}

Tensor Kron(const Argument& x1, const Argument& x2) {
  return Apply("kron", {x1, x2});
}

Tensor L2Normalize(const Argument& x, const Argument& axis) {
  return Apply("l2_normalize", {x, axis});
}

Tensor LayerNormalization(const Argument& x, const Argument& gamma, const Argument& beta, const Argument& axis,
                          const Argument& epsilon, const Argument& rms_scaling) {
  return Apply("layer_normalization", {x, gamma, beta, axis, epsilon, rms_scaling});
}

Tensor Lcm(const Argument& x1, const Argument& x2) {
  return Apply("lcm", {x1, x2});
}

Tensor Ldexp(const Argument& x1, const Argument& x2) {
  return Apply("ldexp", {x1, x2});
}

Tensor LeakyRelu(const Argument& x, const Argument& negative_slope) {
  return Apply("leaky_relu", {x, negative_slope});
}

Tensor LeftShift(const Argument& x, const Argument& y) {
  return Apply("left_shift", {x, y});
}

Tensor Less(const Argument& x1, const Argument& x2) {
  return Apply("less", {x1, x2});
}

Tensor LessEqual(const Argument& x1, const Argument& x2) {
  return Apply("less_equal", {x1, x2});
}

Tensor Lgamma(const Argument& x) {
  return Apply("lgamma", {x});
}

Tensor Linspace(const Argument& start, const Argument& stop, const Argument& num, const Argument& endpoint,
                const Argument& retstep, const Argument& dtype, const Argument& axis) {
  return Apply("linspace", {start, stop, num, endpoint, retstep, dtype, axis});
}

Tensor Log(const Argument& x) {
  return Apply("log", {x});
}

Tensor Log10(const Argument& x) {
  return Apply("log10", {x});
}

Tensor Log1p(const Argument& x) {
  return Apply("log1p", {x});
}

Tensor Log2(const Argument& x) {
  return Apply("log2", {x});
}

Tensor LogSigmoid(const Argument& x) {
  return Apply("log_sigmoid", {x});
}

Tensor LogSoftmax(const Argument& x, const Argument& axis) {
  return Apply("log_softmax", {x, axis});
}

Tensor Logaddexp(const Argument& x1, const Argument& x2) {
  return Apply("logaddexp", {x1, x2});
}

Tensor Logaddexp2(const Argument& x1, const Argument& x2) {
  return Apply("logaddexp2", {x1, x2});
}

Tensor Logdet(const Argument& x) {
  return Apply("logdet", {x});
}

Tensor LogicalAnd(const Argument& x1, const Argument& x2) {
  return Apply("logical_and", {x1, x2});
}

Tensor LogicalNot(const Argument& x) {
  return Apply("logical_not", {x});
}

Tensor LogicalOr(const Argument& x1, const Argument& x2) {
  return Apply("logical_or", {x1, x2});
}

Tensor LogicalXor(const Argument& x1, const Argument& x2) {
  return Apply("logical_xor", {x1, x2});
}

Tensor Logspace(const Argument& start, const Argument& stop, const Argument& num, const Argument& endpoint,
                const Argument& base, const Argument& dtype, const Argument& axis) {
  return Apply("logspace", {start, stop, num, endpoint, base, dtype, axis});
}

Tensor Logsumexp(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("logsumexp", {x, axis, keepdims});
}

Tensor Lstsq(const Argument& a, const Argument& b, const Argument& rcond) {
  return Apply("lstsq", {a, b, rcond});
}

TensorList LuFactor(const Argument& x) {
  return TensorList(Apply("lu_factor", {x}));
}

Tensor Map(const Argument& f, const Argument& xs) {
  return Apply("map", {f, xs});
}

Tensor Matmul(const Argument& x1, const Argument& x2) {
  return Apply("matmul", {x1, x2});
}

Tensor MatrixPower(const Argument& x, const Argument& n) {
  return Apply("matrix_power", {x, n});
}

Tensor MatrixRank(const Argument& x, const Argument& tol) {
  return Apply("matrix_rank", {x, tol});
}

Tensor Max(const Argument& x, const Argument& axis, const Argument& keepdims, const Argument& initial) {
  return Apply("max", {x, axis, keepdims, initial});
}

Tensor MaxPool(const Argument& inputs, const Argument& pool_size, const Argument& strides, const Argument& padding,
               const Argument& data_format) {
  return Apply("max_pool", {inputs, pool_size, strides, padding, data_format});
}

Tensor Maximum(const Argument& x1, const Argument& x2) {
  return Apply("maximum", {x1, x2});
}

Tensor Mean(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("mean", {x, axis, keepdims});
}

Tensor Median(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("median", {x, axis, keepdims});
}

TensorList Meshgrid(const std::vector<Argument>& x, const Argument& indexing) {
  std::vector<Argument> positional{};
  positional.insert(positional.end(), x.begin(), x.end());
  return TensorList(Apply("meshgrid", positional, {{"indexing", indexing}}));
}

Tensor Min(const Argument& x, const Argument& axis, const Argument& keepdims, const Argument& initial) {
  return Apply("min", {x, axis, keepdims, initial});
}

Tensor Minimum(const Argument& x1, const Argument& x2) {
  return Apply("minimum", {x1, x2});
}

Tensor Mod(const Argument& x1, const Argument& x2) {
  return Apply("mod", {x1, x2});
}

TensorList Moments(const Argument& x, const Argument& axes, const Argument& keepdims, const Argument& synchronized) {
  return TensorList(Apply("moments", {x, axes, keepdims, synchronized}));
}

Tensor Moveaxis(const Argument& x, const Argument& source, const Argument& destination) {
  return Apply("moveaxis", {x, source, destination});
}

Tensor MultiHot(const Argument& inputs, const Argument& num_classes, const Argument& axis, const Argument& dtype,
                const Argument& sparse) {
  return Apply("multi_hot", {inputs, num_classes, axis, dtype, sparse});
}

Tensor Multiply(const Argument& x1, const Argument& x2) {
  return Apply("multiply", {x1, x2});
}

Tensor NanToNum(const Argument& x, const Argument& nan, const Argument& posinf, const Argument& neginf) {
  return Apply("nan_to_num", {x, nan, posinf, neginf});
}

Tensor Nanargmax(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanargmax", {x, axis, keepdims});
}

Tensor Nanargmin(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanargmin", {x, axis, keepdims});
}

Tensor Nancumprod(const Argument& x, const Argument& axis, const Argument& dtype) {
  return Apply("nancumprod", {x, axis, dtype});
}

Tensor Nancumsum(const Argument& x, const Argument& axis, const Argument& dtype) {
  return Apply("nancumsum", {x, axis, dtype});
}

Tensor Nanmax(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanmax", {x, axis, keepdims});
}

Tensor Nanmean(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanmean", {x, axis, keepdims});
}

Tensor Nanmedian(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanmedian", {x, axis, keepdims});
}

Tensor Nanmin(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanmin", {x, axis, keepdims});
}

Tensor Nanpercentile(const Argument& x, const Argument& q, const Argument& axis, const Argument& method,
                     const Argument& keepdims) {
  return Apply("nanpercentile", {x, q, axis, method, keepdims});
}

Tensor Nanprod(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanprod", {x, axis, keepdims});
}

Tensor Nanquantile(const Argument& x, const Argument& q, const Argument& axis, const Argument& method,
                   const Argument& keepdims) {
  return Apply("nanquantile", {x, q, axis, method, keepdims});
}

Tensor Nanstd(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanstd", {x, axis, keepdims});
}

Tensor Nansum(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nansum", {x, axis, keepdims});
}

Tensor Nanvar(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("nanvar", {x, axis, keepdims});
}

Tensor Ndim(const Argument& x) {
  return Apply("ndim", {x});
}

Tensor Negative(const Argument& x) {
  return Apply("negative", {x});
}

Tensor Nextafter(const Argument& x1, const Argument& x2) {
  return Apply("nextafter", {x1, x2});
}

TensorList Nonzero(const Argument& x) {
  return TensorList(Apply("nonzero", {x}));
}

Tensor Norm(const Argument& x, const Argument& ord, const Argument& axis, const Argument& keepdims) {
  return Apply("norm", {x, ord, axis, keepdims});
}

Tensor Normalize(const Argument& x, const Argument& axis, const Argument& order, const Argument& epsilon) {
  return Apply("normalize", {x, axis, order, epsilon});
}

Tensor NotEqual(const Argument& x1, const Argument& x2) {
  return Apply("not_equal", {x1, x2});
}

Tensor OneHot(const Argument& x, const Argument& num_classes, const Argument& axis, const Argument& dtype,
              const Argument& sparse) {
  return Apply("one_hot", {x, num_classes, axis, dtype, sparse});
}

Tensor Ones(const Argument& shape, const Argument& dtype) {
  return Apply("ones", {shape, dtype});
}

Tensor OnesLike(const Argument& x, const Argument& dtype) {
  return Apply("ones_like", {x, dtype});
}

Tensor Outer(const Argument& x1, const Argument& x2) {
  return Apply("outer", {x1, x2});
}

Tensor Pad(const Argument& x, const Argument& pad_width, const Argument& mode, const Argument& constant_values) {
  return Apply("pad", {x, pad_width, mode, constant_values});
}

Tensor Percentile(const Argument& x, const Argument& q, const Argument& axis, const Argument& method,
                  const Argument& keepdims) {
  return Apply("percentile", {x, q, axis, method, keepdims});
}

Tensor PermuteDimensions(const Argument& x, const Argument& pattern) {
  return Apply("permute_dimensions", {x, pattern});
}

Tensor Pinv(const Argument& x, const Argument& rcond) {
  return Apply("pinv", {x, rcond});
}

Tensor Power(const Argument& x1, const Argument& x2) {
  return Apply("power", {x1, x2});
}

Tensor Prod(const Argument& x, const Argument& axis, const Argument& keepdims, const Argument& dtype) {
  return Apply("prod", {x, axis, keepdims, dtype});
}

Tensor Psnr(const Argument& x1, const Argument& x2, const Argument& max_val) {
  return Apply("psnr", {x1, x2, max_val});
}

Tensor Ptp(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("ptp", {x, axis, keepdims});
}

TensorList Qr(const Argument& x, const Argument& mode) {
  return TensorList(Apply("qr", {x, mode}));
}

Tensor Quantile(const Argument& x, const Argument& q, const Argument& axis, const Argument& method,
                const Argument& keepdims) {
  return Apply("quantile", {x, q, axis, method, keepdims});
}

Tensor Rad2deg(const Argument& x) {
  return Apply("rad2deg", {x});
}

Tensor random::Beta(const Argument& shape, const Argument& alpha, const Argument& beta, const Argument& dtype,
                    const Argument& seed) {
  return Apply("random.beta", {shape, alpha, beta, dtype, seed});
}

Tensor random::Binomial(const Argument& shape, const Argument& counts, const Argument& probabilities,
                        const Argument& dtype, const Argument& seed) {
  return Apply("random.binomial", {shape, counts, probabilities, dtype, seed});
}

Tensor random::Categorical(const Argument& logits, const Argument& num_samples, const Argument& dtype,
                           const Argument& seed) {
  return Apply("random.categorical", {logits, num_samples, dtype, seed});
}

Tensor random::Dropout(const Argument& inputs, const Argument& rate, const Argument& noise_shape,
                       const Argument& seed) {
  return Apply("random.dropout", {inputs, rate, noise_shape, seed});
}

Tensor random::Gamma(const Argument& shape, const Argument& alpha, const Argument& dtype, const Argument& seed) {
  return Apply("random.gamma", {shape, alpha, dtype, seed});
}

Tensor random::Normal(const Argument& shape, const Argument& mean, const Argument& stddev, const Argument& dtype,
                      const Argument& seed) {
  return Apply("random.normal", {shape, mean, stddev, dtype, seed});
}

Tensor random::Randint(const Argument& shape, const Argument& minval, const Argument& maxval, const Argument& dtype,
                       const Argument& seed) {
  return Apply("random.randint", {shape, minval, maxval, dtype, seed});
}

Tensor random::Shuffle(const Argument& x, const Argument& axis, const Argument& seed) {
  return Apply("random.shuffle", {x, axis, seed});
}

Tensor random::TruncatedNormal(const Argument& shape, const Argument& mean, const Argument& stddev,
                               const Argument& dtype, const Argument& seed) {
  return Apply("random.truncated_normal", {shape, mean, stddev, dtype, seed});
}

Tensor random::Uniform(const Argument& shape, const Argument& minval, const Argument& maxval, const Argument& dtype,
                       const Argument& seed) {
  return Apply("random.uniform", {shape, minval, maxval, dtype, seed});
}

Tensor Ravel(const Argument& x) {
  return Apply("ravel", {x});
}

Tensor Real(const Argument& x) {
  return Apply("real", {x});
}

Tensor Rearrange(const Argument& tensor, const Argument& pattern, const Argument& axes_lengths) {
  return Apply("rearrange", {tensor, pattern, axes_lengths});
}

Tensor Reciprocal(const Argument& x) {
  return Apply("reciprocal", {x});
}

Tensor Relu(const Argument& x) {
  return Apply("relu", {x});
}

Tensor Relu6(const Argument& x) {
  return Apply("relu6", {x});
}

Tensor Repeat(const Argument& x, const Argument& repeats, const Argument& axis) {
  return Apply("repeat", {x, repeats, axis});
}

Tensor Reshape(const Argument& x, const Argument& newshape) {
  return Apply("reshape", {x, newshape});
}

TensorList Rfft(const Argument& x, const Argument& fft_length) {
  return TensorList(Apply("rfft", {x, fft_length}));
}

Tensor RightShift(const Argument& x, const Argument& y) {
  return Apply("right_shift", {x, y});
}

Tensor RmsNormalization(const Argument& x, const Argument& scale, const Argument& axis, const Argument& epsilon) {
  return Apply("rms_normalization", {x, scale, axis, epsilon});
}

TensorList rnn::ConvLstm(const Argument& inputs, const Argument& kernel, const Argument& recurrent_kernel,
                         const Argument& bias, const Argument& initial_state, const Argument& mask,
                         const Argument& activation, const Argument& recurrent_activation, const Argument& go_backwards,
                         const Argument& zero_output_for_mask, const Argument& strides, const Argument& padding,
                         const Argument& dilation_rate, const Argument& dropout_masks,
                         const Argument& recurrent_dropout_masks) {
  return TensorList(Apply("rnn.conv_lstm", {inputs, kernel, recurrent_kernel, bias, initial_state, mask, activation,
                                            recurrent_activation, go_backwards, zero_output_for_mask, strides, padding,
                                            dilation_rate, dropout_masks, recurrent_dropout_masks}));
}

TensorList rnn::Gru(const Argument& inputs, const Argument& kernel, const Argument& recurrent_kernel,
                    const Argument& bias, const Argument& initial_state, const Argument& mask,
                    const Argument& activation, const Argument& recurrent_activation, const Argument& go_backwards,
                    const Argument& zero_output_for_mask, const Argument& recurrent_dropout_mask,
                    const Argument& reset_after) {
  return TensorList(Apply("rnn.gru", {inputs, kernel, recurrent_kernel, bias, initial_state, mask, activation,
                                      recurrent_activation, go_backwards, zero_output_for_mask, recurrent_dropout_mask,
                                      reset_after}));
}

TensorList rnn::Lstm(const Argument& inputs, const Argument& kernel, const Argument& recurrent_kernel,
                     const Argument& bias, const Argument& initial_state, const Argument& mask,
                     const Argument& activation, const Argument& recurrent_activation, const Argument& go_backwards,
                     const Argument& zero_output_for_mask, const Argument& recurrent_dropout_mask) {
  return TensorList(Apply("rnn.lstm", {inputs, kernel, recurrent_kernel, bias, initial_state, mask, activation,
                                       recurrent_activation, go_backwards, zero_output_for_mask,
                                       recurrent_dropout_mask}));
}

TensorList rnn::Simple(const Argument& inputs, const Argument& kernel, const Argument& recurrent_kernel,
                       const Argument& bias, const Argument& initial_state, const Argument& mask,
                       const Argument& activation, const Argument& go_backwards, const Argument& zero_output_for_mask,
                       const Argument& recurrent_dropout_mask) {
  return TensorList(Apply("rnn.simple", {inputs, kernel, recurrent_kernel, bias, initial_state, mask, activation,
                                         go_backwards, zero_output_for_mask, recurrent_dropout_mask}));
}

Tensor Roll(const Argument& x, const Argument& shift, const Argument& axis) {
  return Apply("roll", {x, shift, axis});
}

Tensor Rot90(const Argument& array, const Argument& k, const Argument& axes) {
  return Apply("rot90", {array, k, axes});
}

Tensor Round(const Argument& x, const Argument& decimals) {
  return Apply("round", {x, decimals});
}

Tensor RoundToFloat8(const Argument& x, const Argument& format) {
  return Apply("round_to_float8", {x, format});
}

Tensor Rsqrt(const Argument& x) {
  return Apply("rsqrt", {x});
}

Tensor SaturateCast(const Argument& x, const Argument& dtype) {
  return Apply("saturate_cast", {x, dtype});
}

TensorList Scan(const Argument& f, const Argument& init, const Argument& xs, const Argument& length,
                const Argument& reverse, const Argument& unroll) {
  return TensorList(Apply("scan", {f, init, xs, length, reverse, unroll}));
}

Tensor Scatter(const Argument& indices, const Argument& values, const Argument& shape) {
  return Apply("scatter", {indices, values, shape});
}

Tensor ScatterUpdate(const Argument& inputs, const Argument& indices, const Argument& updates,
                     const Argument& reduction) {
  return Apply("scatter_update", {inputs, indices, updates, reduction});
}

Tensor Searchsorted(const Argument& sorted_sequence, const Argument& values, const Argument& side) {
  return Apply("searchsorted", {sorted_sequence, values, side});
}

Tensor SegmentMax(const Argument& data, const Argument& segment_ids, const Argument& num_segments,
                  const Argument& sorted) {
  return Apply("segment_max", {data, segment_ids, num_segments, sorted});
}

Tensor SegmentMin(const Argument& data, const Argument& segment_ids, const Argument& num_segments,
                  const Argument& sorted) {
  return Apply("segment_min", {data, segment_ids, num_segments, sorted});
}

Tensor SegmentProd(const Argument& data, const Argument& segment_ids, const Argument& num_segments,
                   const Argument& sorted) {
  return Apply("segment_prod", {data, segment_ids, num_segments, sorted});
}

Tensor SegmentSum(const Argument& data, const Argument& segment_ids, const Argument& num_segments,
                  const Argument& sorted) {
  return Apply("segment_sum", {data, segment_ids, num_segments, sorted});
}

Tensor Select(const Argument& condlist, const Argument& choicelist, const Argument& default_value) {
  return Apply("select", {condlist, choicelist, default_value});
}

Tensor Selu(const Argument& x) {
  return Apply("selu", {x});
}

Tensor SeparableConv(const Argument& inputs, const Argument& depthwise_kernel, const Argument& pointwise_kernel,
                     const Argument& strides, const Argument& padding, const Argument& data_format,
                     const Argument& dilation_rate) {
  return Apply("separable_conv", {inputs, depthwise_kernel, pointwise_kernel, strides, padding, data_format,
                                  dilation_rate});
}

Tensor ShapeOp(const Argument& x) {
  return Apply("shape", {x});
}

Tensor Sigmoid(const Argument& x) {
  return Apply("sigmoid", {x});
}

Tensor Sign(const Argument& x) {
  return Apply("sign", {x});
}

Tensor Signbit(const Argument& x) {
  return Apply("signbit", {x});
}

Tensor Silu(const Argument& x) {
  return Apply("silu", {x});
}

Tensor Sin(const Argument& x) {
  return Apply("sin", {x});
}

Tensor Sinc(const Argument& x) {
  return Apply("sinc", {x});
}

Tensor Sinh(const Argument& x) {
  return Apply("sinh", {x});
}

Tensor Size(const Argument& x) {
  return Apply("size", {x});
}

Tensor SliceOp(const Argument& inputs, const Argument& start_indices, const Argument& shape) {
  return Apply("slice", {inputs, start_indices, shape});
}

Tensor SliceUpdate(const Argument& inputs, const Argument& start_indices, const Argument& updates) {
  return Apply("slice_update", {inputs, start_indices, updates});
}

TensorList Slogdet(const Argument& x) {
  return TensorList(Apply("slogdet", {x}));
}

Tensor SoftShrink(const Argument& x, const Argument& threshold) {
  return Apply("soft_shrink", {x, threshold});
}

Tensor Softmax(const Argument& x, const Argument& axis) {
  return Apply("softmax", {x, axis});
}

Tensor Softplus(const Argument& x) {
  return Apply("softplus", {x});
}

Tensor Softsign(const Argument& x) {
  return Apply("softsign", {x});
}

Tensor Solve(const Argument& a, const Argument& b) {
  return Apply("solve", {a, b});
}

Tensor SolveTriangular(const Argument& a, const Argument& b, const Argument& lower) {
  return Apply("solve_triangular", {a, b, lower});
}

Tensor Sort(const Argument& x, const Argument& axis) {
  return Apply("sort", {x, axis});
}

Tensor SpaceToDepth(const Argument& x, const Argument& block_size, const Argument& data_format) {
  return Apply("space_to_depth", {x, block_size, data_format});
}

Tensor SparseCategoricalCrossentropy(const Argument& target, const Argument& output, const Argument& from_logits,
                                     const Argument& axis) {
  return Apply("sparse_categorical_crossentropy", {target, output, from_logits, axis});
}

Tensor SparsePlus(const Argument& x) {
  return Apply("sparse_plus", {x});
}

Tensor SparseSigmoid(const Argument& x) {
  return Apply("sparse_sigmoid", {x});
}

Tensor Sparsemax(const Argument& x, const Argument& axis) {
  return Apply("sparsemax", {x, axis});
}

TensorList Split(const Argument& x, const Argument& indices_or_sections, const Argument& axis) {
  return TensorList(Apply("split", {x, indices_or_sections, axis}));
}

Tensor Sqrt(const Argument& x) {
  return Apply("sqrt", {x});
}

Tensor Square(const Argument& x) {
  return Apply("square", {x});
}

Tensor Squareplus(const Argument& x, const Argument& b) {
  return Apply("squareplus", {x, b});
}

Tensor Squeeze(const Argument& x, const Argument& axis) {
  return Apply("squeeze", {x, axis});
}

Tensor Stack(const Argument& x, const Argument& axis) {
  return Apply("stack", {x, axis});
}

Tensor StandardizeText(const Argument& x, const Argument& lower, const Argument& strip_punctuation) {
  return Apply("standardize_text", {x, lower, strip_punctuation});
}

Tensor Std(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("std", {x, axis, keepdims});
}

TensorList Stft(const Argument& x, const Argument& sequence_length, const Argument& sequence_stride,
                const Argument& fft_length, const Argument& window, const Argument& center) {
  return TensorList(Apply("stft", {x, sequence_length, sequence_stride, fft_length, window, center}));
}

Tensor StopGradient(const Argument& variable) {
  return Apply("stop_gradient", {variable});
}

Tensor Subtract(const Argument& x1, const Argument& x2) {
  return Apply("subtract", {x1, x2});
}

Tensor Sum(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("sum", {x, axis, keepdims});
}

Tensor Svd(const Argument& x, const Argument& full_matrices, const Argument& compute_uv) {
  return Apply("svd", {x, full_matrices, compute_uv});
}

Tensor Swapaxes(const Argument& x, const Argument& axis1, const Argument& axis2) {
  return Apply("swapaxes", {x, axis1, axis2});
}

Tensor Swish(const Argument& x) {
  return Apply("swish", {x});
}

Tensor Switch(const Argument& condition, const Argument& then_expression, const Argument& else_expression) {
  return Apply("switch", {condition, then_expression, else_expression});
}

Tensor Take(const Argument& x, const Argument& indices, const Argument& axis) {
  return Apply("take", {x, indices, axis});
}

Tensor TakeAlongAxis(const Argument& x, const Argument& indices, const Argument& axis) {
  return Apply("take_along_axis", {x, indices, axis});
}

Tensor Tan(const Argument& x) {
  return Apply("tan", {x});
}

Tensor Tanh(const Argument& x) {
  return Apply("tanh", {x});
}

Tensor TanhShrink(const Argument& x) {
  return Apply("tanh_shrink", {x});
}

Tensor Tensordot(const Argument& x1, const Argument& x2, const Argument& axes) {
  return Apply("tensordot", {x1, x2, axes});
}

Tensor Threshold(const Argument& x, const Argument& threshold, const Argument& default_value) {
  return Apply("threshold", {x, threshold, default_value});
}

Tensor Tile(const Argument& x, const Argument& repeats) {
  return Apply("tile", {x, repeats});
}

Tensor ToDense(const Argument& x) {
  return Apply("to_dense", {x});
}

Tensor Tokenize(const Argument& x, const Argument& split, const Argument& ngrams, const Argument& length) {
  return Apply("tokenize", {x, split, ngrams, length});
}

TensorList TopK(const Argument& x, const Argument& k, const Argument& sorted, const Argument& is_stable) {
  return TensorList(Apply("top_k", {x, k, sorted, is_stable}));
}

Tensor Trace(const Argument& x, const Argument& offset, const Argument& axis1, const Argument& axis2) {
  return Apply("trace", {x, offset, axis1, axis2});
}

Tensor Transpose(const Argument& x, const Argument& axes) {
  return Apply("transpose", {x, axes});
}

Tensor Trapezoid(const Argument& y, const Argument& x, const Argument& dx, const Argument& axis) {
  return Apply("trapezoid", {y, x, dx, axis});
}

Tensor Tri(const Argument& n, const Argument& m, const Argument& k, const Argument& dtype) {
  return Apply("tri", {n, m, k, dtype});
}

Tensor Tril(const Argument& x, const Argument& k) {
  return Apply("tril", {x, k});
}

Tensor Triu(const Argument& x, const Argument& k) {
  return Apply("triu", {x, k});
}

Tensor TrueDivide(const Argument& x1, const Argument& x2) {
  return Apply("true_divide", {x1, x2});
}

Tensor Trunc(const Argument& x) {
  return Apply("trunc", {x});
}

Tensor Unfold(const Argument& x, const Argument& kernel_size, const Argument& dilation, const Argument& padding,
              const Argument& stride) {
  return Apply("unfold", {x, kernel_size, dilation, padding, stride});
}

Tensor Unique(const Argument& x, const Argument& sorted, const Argument& return_index, const Argument& return_inverse,
              const Argument& return_counts, const Argument& axis, const Argument& size, const Argument& fill_value) {
  return Apply("unique", {x, sorted, return_index, return_inverse, return_counts, axis, size, fill_value});
}

TensorList UnravelIndex(const Argument& indices, const Argument& shape) {
  return TensorList(Apply("unravel_index", {indices, shape}));
}

TensorList Unstack(const Argument& x, const Argument& num, const Argument& axis) {
  return TensorList(Apply("unstack", {x, num, axis}));
}

Tensor Vander(const Argument& x, const Argument& n, const Argument& increasing) {
  return Apply("vander", {x, n, increasing});
}

Tensor Var(const Argument& x, const Argument& axis, const Argument& keepdims) {
  return Apply("var", {x, axis, keepdims});
}

Tensor Vdot(const Argument& x1, const Argument& x2) {
  return Apply("vdot", {x1, x2});
}

Tensor VectorizedMap(const Argument& function, const Argument& elements) {
  return Apply("vectorized_map", {function, elements});
}

Tensor View(const Argument& x, const Argument& dtype) {
  return Apply("view", {x, dtype});
}

TensorList Vsplit(const Argument& x, const Argument& indices_or_sections) {
  return TensorList(Apply("vsplit", {x, indices_or_sections}));
}

Tensor Vstack(const Argument& xs) {
  return Apply("vstack", {xs});
}

Tensor Where(const Argument& condition, const Argument& x1, const Argument& x2) {
  return Apply("where", {condition, x1, x2});
}

Tensor WhileLoop(const Argument& cond, const Argument& body, const Argument& loop_vars,
                 const Argument& maximum_iterations) {
  return Apply("while_loop", {cond, body, loop_vars, maximum_iterations});
}

Tensor Zeros(const Argument& shape, const Argument& dtype) {
  return Apply("zeros", {shape, dtype});
}

Tensor ZerosLike(const Argument& x, const Argument& dtype) {
  return Apply("zeros_like", {x, dtype});
}

}  // namespace tensord
