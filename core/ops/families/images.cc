#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/ops/families/spatial.h"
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
  const Value angle = d * std::numbers::pi;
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
  if (images.rank() != 3 && images.rank() != 4) {
    throw InvalidArgument("images has shape {}, but must be one image of rank 3 or a batch of rank 4", images.shape());
  }
  if (size.size() != 2 || size[0] < 1 || size[1] < 1) {
    throw InvalidArgument("size must be a positive height and width, but is {}", size);
  }
  if (crop && pad) throw InvalidArgument("set only one of crop_to_aspect_ratio and pad_to_aspect_ratio");
  fill_mode.OneOf({"constant"});
  const std::optional<Filter> filter = ReadFilter(interpolation);
  const ChannelOrder order(data_format);

  Value x = order.ToChannelsLast(images.rank() == 3 ? InsertAxis(images, 0) : images);
  if (x.size(1) == 0 || x.size(2) == 0) throw InvalidArgument("images of shape {} have no pixels", images.shape());
  if (filter) x = Cast(x, SizeOf(x.dtype()) > SizeOf(DType::kFloat32) ? DType::kFloat64 : DType::kFloat32);
  if (crop) x = CropToAspect(x, size);
  if (pad) x = PadToAspect(x, size, fill_value);
  for (const int64_t axis : {1, 2}) x = Resample(x, axis, size[axis - 1], filter, antialias);
  if (filter && IsInteger(images.dtype())) x = Apply(kRound, {x});
  x = order.Restore(Cast(x, images.dtype()));
  return images.rank() == 3 ? RemoveAxes(x, {0}) : x;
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
}

}  // namespace tensord::core
