#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/matmul.h"
#include "core/graph/reduce.h"
#include "core/ops/families/image_batch.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// How much a pixel counts for a sample, by their distance. From `radius` on it does not.
struct Filter {
  double radius;
  Value (*weight)(Value distance);  // Null for the part of the sample that the pixel covers.
  bool blurs = false;               // Also where the size stays.
  double positions_per_pixel = 0;   // To which those of samples are rounded, unless it is zero.
};

Value Tent(Value d) { return 1 - d; }

// Keys's cubic, with a = -1/2.
Value Cubic(Value d) { return Where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2); }

template <int kRadius>
Value Lanczos(Value d) {
  const Value angle = Maximum(d, 1e-3) * std::numbers::pi;
  return Where(d > 1e-3, kRadius * Apply(kSin, {angle}) * Apply(kSin, {angle / kRadius}) / (angle * angle), 1);
}

Value Gaussian(Value d) { return Exp(-2 * d * d); }

// Mitchell and Netravali's cubic, with B = C = 1/3.
Value Mitchell(Value d) {
  return Where(d < 1, (7.0 / 6 * d - 2) * d * d + 8.0 / 9, ((2 - 7.0 / 18 * d) * d - 10.0 / 3) * d + 16.0 / 9);
}

// Nothing for the nearest pixel.
std::optional<Filter> ReadFilter(const Arg& interpolation) {
  const std::string_view name = interpolation.OneOf(
      {"nearest", "bilinear", "bicubic", "lanczos3", "lanczos5", "area", "gaussian", "mitchellcubic", "table_bicubic"});
  if (name == "bilinear") return Filter{1, Tent};
  if (name == "bicubic") return Filter{2, Cubic};
  if (name == "table_bicubic") return Filter{2, Cubic, false, 1024};
  if (name == "lanczos3") return Filter{3, Lanczos<3>};
  if (name == "lanczos5") return Filter{5, Lanczos<5>};
  if (name == "area") return Filter{0.5, nullptr};
  if (name == "gaussian") return Filter{1.5, Gaussian, true};
  if (name == "mitchellcubic") return Filter{2, Mitchell, true};
  return std::nullopt;
}

// Each sample is a weighted sum of a few neighbouring pixels. A filter with `antialias` widens as the axis shrinks.
Value Resample(Value x, int64_t axis, Dim size, const std::optional<Filter>& filter, bool antialias) {
  if (size == x.size(axis) && !(filter && filter->blurs)) return x;
  Graph& graph = x.graph();
  // During inference any number will do for an unknown one, since nothing is computed.
  const int64_t pixels = x.size(axis).value_or(1);
  const int64_t samples = size.value_or(1);
  const Value positions = (Iota(graph, size, DType::kFloat64) + 0.5) * pixels / samples;
  if (!filter) return Gather(x, Minimum(Cast(positions, DType::kInt64), pixels - 1), axis);

  const double width = static_cast<double>(pixels) / static_cast<double>(samples);  // Of a sample, in pixels.
  const double stretch = antialias ? std::max(width, 1.0) : 1.0;
  const double reach = filter->weight != nullptr ? filter->radius * stretch : filter->radius + width / 2;
  const int64_t taps = std::min(Scalar(std::ceil(2 * reach)).ToInt64(), pixels);
  Value centres = InsertAxis(positions - 0.5, 1);
  if (const double grid = filter->positions_per_pixel; grid > 0) centres = Apply(kFloor, {centres * grid + 0.5}) / grid;
  const Value first = Minimum(Maximum(Apply(kFloor, {centres - reach}) + 1, 0), pixels - taps);
  const Value indices = first + Iota(graph, taps, DType::kFloat64);
  const Value distances = Abs(indices - centres);
  const Value weights = Where(distances < reach,
                              filter->weight != nullptr ? filter->weight(distances / stretch)
                                                        : Minimum(reach - distances, std::min(width, 1.0)),
                              0);

  const Value shares = Cast(weights / Reduce(kAdd, weights, {1}), x.dtype());
  const Value terms = Gather(x, Cast(indices, DType::kInt64), axis) *
                      Reshape(shares, Splice(Shape(x.rank() - axis, 1), 0, 1, shares.shape()));
  return RemoveAxes(Reduce(kAdd, terms, {axis + 1}), {axis + 1});
}

// The height and the width that would each give `images` the aspect ratio of `size`, if the other stayed.
Shape Proportional(Value images, const Shape& size) {
  return {images.size(2) * size[0] / size[1], images.size(1) * size[1] / size[0]};
}

Value CropToAspect(Value images, const Shape& size) {
  Region region = WholeRegion(images.shape());
  for (int64_t axis = 1; const Dim wanted : Proportional(images, size)) {
    const Dim length = Max(Min(images.size(axis), wanted), 1);
    region[axis] = {(images.size(axis) - length) / 2, length};
    ++axis;
  }
  return Slice(images, region);
}

Value PadToAspect(Value images, const Shape& size, double fill) {
  Shape shape = images.shape();
  Region inside = WholeRegion(shape);
  for (int64_t axis = 1; const Dim wanted : Proportional(images, size)) {
    inside[axis].start = Max(wanted - shape[axis], 0) / 2;
    shape[axis] = shape[axis] + 2 * inside[axis].start;
    ++axis;
  }
  return Surround(images, shape, inside, IsFloat(images.dtype()) ? fill : std::nearbyint(fill));
}

Value Resize(Value images, const Shape& size, const Arg& interpolation, bool antialias, bool crop, bool pad,
             const Arg& fill_mode, double fill_value, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  if (size.size() != 2 || size[0] < 1 || size[1] < 1) {
    throw InvalidArgument("size must be a positive height and width, but is {}", size);
  }
  if (crop && pad) throw InvalidArgument("set only one of crop_to_aspect_ratio and pad_to_aspect_ratio");
  fill_mode.OneOf({"constant"});
  const std::optional<Filter> filter = ReadFilter(interpolation);

  Value x = batch.pixels();
  if (x.size(1) == 0 || x.size(2) == 0) throw InvalidArgument("images of shape {} have no pixels", images.shape());
  if (filter) x = ToBlendable(x);
  if (crop) x = CropToAspect(x, size);
  if (pad) x = PadToAspect(x, size, fill_value);
  for (const int64_t axis : {1, 2}) x = Resample(x, axis, size[axis - 1], filter, antialias);
  if (filter && IsInteger(images.dtype())) x = Apply(kRound, {x});
  return batch.Restore(Cast(x, images.dtype()));
}

Filter ReadMethod(const Arg& method) {
  const std::string_view name =
      method.OneOf({"linear", "bilinear", "trilinear", "cubic", "bicubic", "tricubic", "lanczos3", "lanczos5"});
  if (name.ends_with("linear")) return {1, Tent};
  return name.ends_with("cubic") ? Filter{2, Cubic} : *ReadFilter(method);
}

// The share of each pixel in each sample, as a whole matrix, since how far the filter reaches depends on a tensor.
// Samples that fall outside the image are zero.
Value ScalingMatrix(Dim pixels, Dim samples, Value scale, Value translation, const Filter& filter, bool antialias) {
  constexpr double kLeastTotal = 1e-4;
  Graph& graph = scale.graph();
  const Value centres = (Iota(graph, samples, scale.dtype()) + 0.5 - translation) / scale;
  Value distances = Abs(centres - 0.5 - InsertAxis(Iota(graph, pixels, scale.dtype()), 1));
  if (antialias) distances = distances / Maximum(1 / scale, 1);
  const Value weights = Where(distances < filter.radius, filter.weight(distances), 0);
  const Value totals = Reduce(kAdd, weights, {0});
  const Value counts = (Abs(totals) > kLeastTotal) & (centres >= 0) & (centres <= pixels.value_or(1));
  return Where(counts, weights / Where(counts, totals, 1), 0);
}

Value ScaleAndTranslate(Value images, const Shape& output_shape, const Arg& scale, const Arg& translation,
                        const Ints& spatial_dims, const Arg& method, bool antialias) {
  const Filter filter = ReadMethod(method);
  const Ints axes = NormalizeAxes(spatial_dims, images.rank());
  CheckSizes(output_shape);
  if (std::ssize(output_shape) != images.rank() ||
      std::ranges::any_of(OtherAxes(axes, images.rank()),
                          [&](int64_t axis) { return Differ(images.size(axis), output_shape[axis]); })) {
    throw InvalidArgument("output_shape {} may differ from {} only in spatial_dims", output_shape, images.shape());
  }
  const Value pixels = ToBlendable(images);
  const auto entry = [&](const Arg& numbers, int64_t i) {
    const Value all = numbers.AsTensorOf(pixels.dtype());
    if (!MayEqual(all.shape(), {axes.size()})) numbers.Refuse("a vector with a number for each of spatial_dims");
    return SliceAxis(all, 0, {i, 1});
  };

  Value x = pixels;
  const int64_t last = x.rank() - 1;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const Value matrix = ScalingMatrix(x.size(axes[i]), output_shape[axes[i]], entry(scale, i), entry(translation, i),
                                       filter, antialias);
    x = MoveAxis(MatMul(MoveAxis(x, axes[i], last), matrix), last, axes[i]);
  }
  if (!IsFloat(images.dtype()) && !(images.count() == 0)) {
    // The overshoot of a filter must not wrap round.
    const Ints all = AxisRange(0, x.rank());
    x = Minimum(Maximum(Apply(kRound, {x}), Reduce(kMinimum, pixels, all)), Reduce(kMaximum, pixels, all));
  }
  return Reshape(Cast(x, images.dtype()), output_shape);
}

}  // namespace

void DefineImageOps(OpTable& table) {
  table.Family("Images");
  table.Define(
      "image.resize(images, size, interpolation='bilinear', antialias=False, crop_to_aspect_ratio=False, "
      "pad_to_aspect_ratio=False, fill_mode='constant', fill_value=0.0, data_format=None)",
      "Resamples at pixel centres to (height, width), by any of the eight methods of tf.image.resize. Its bicubic "
      "without antialias is table_bicubic.",
      Resize);
  table.Define(
      "image.scale_and_translate(images, output_shape, scale, translation, spatial_dims, method, antialias=True)",
      "Resamples so that x comes to x * scale + translation, by 'linear', 'cubic', 'lanczos3' or 'lanczos5'.",
      ScaleAndTranslate);
}

}  // namespace tensord::core
