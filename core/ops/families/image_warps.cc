// Ops that read images between their pixels, at places of any kind.
#include <array>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/linear_algebra.h"
#include "core/ops/families/common.h"
#include "core/ops/families/edges.h"
#include "core/ops/families/image_batch.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

struct Sampling {
  bool is_linear;
  std::string_view fill_mode;
  Arg fill_value;
};

bool IsBilinear(const Arg& interpolation) { return interpolation.OneOf({"nearest", "bilinear"}) == "bilinear"; }

std::string_view ReadFillMode(const Arg& mode) {
  return mode.OneOf({"constant", "nearest", "wrap", "mirror", "reflect"});
}

// Reads the rows of a table, which are the cells of a grid, at fractional coordinates in that grid.
class GridSampler {
 public:
  GridSampler(Value table, const Sampling& sampling)
      : table_(table), sampling_(sampling), fill_(BroadcastTo(sampling.fill_value.AsTensorOf(table.dtype()), {})) {}

  // The grid's next axis. The floats in `coordinates` broadcast with those of the other axes.
  void AddAxis(Dim size, Value coordinates) {
    if (size == 0 && coordinates.count() > 0) throw InvalidArgument("an axis is empty, so there is nothing to sample");
    if (!sampling_.is_linear) return axes_.push_back({size, TapAt(RoundOutwards(coordinates), size)});
    const Value below = Apply(ScalarOp::kFloor, {coordinates});
    axes_.push_back({size, TapAt(below, size), TapAt(below + 1, size), coordinates - below});
  }

  // The samples, with the table's columns last. It may hold several grids, and `grid` says which each reads.
  Value Sample(Value grid) const {
    const Value samples = Blend(0, grid, {});
    return sampling_.is_linear ? FromBlended(samples, table_.dtype()) : samples;
  }

 private:
  struct Tap {
    Value index;
    Value is_inside;  // Empty if it is never filled in.
  };
  struct Axis {
    Dim size;
    Tap first;
    Tap second;  // These two are for linear samples.
    Value fraction;
  };

  Tap TapAt(Value whole, Dim size) const {
    const Value index = Cast(whole, DType::kInt64);
    const int64_t count = Max(size, 1).value_or(1);
    const std::string_view mode = sampling_.fill_mode;
    if (mode == "wrap") return {index % count};
    if (mode == "mirror" || mode == "reflect") return {MirroredIndex(index, size, mode == "reflect")};
    const Value nearest = Minimum(Maximum(index, 0), count - 1);
    return {nearest, mode == "constant" ? (whole >= 0) & Equal(nearest, index) : Value()};
  }

  static Value ForEachColumn(Value x) { return InsertAxis(x, x.rank()); }

  // Goes on from a cell of the axes before `axis`.
  Value Blend(size_t axis, Value cell, Value is_inside) const {
    if (axis == axes_.size()) {
      const Value row = Gather(table_, cell, 0);
      return is_inside ? Where(ForEachColumn(is_inside), row, fill_) : row;
    }
    const Axis& next = axes_[axis];
    const auto through = [&](const Tap& tap) {
      return Blend(axis + 1, cell * next.size.value_or(1) + tap.index,
                   is_inside ? is_inside & tap.is_inside : tap.is_inside);
    };
    if (!sampling_.is_linear) return through(next.first);
    const Value low = ToBlendable(through(next.first));
    const Value fraction = ForEachColumn(Cast(next.fraction, low.dtype()));
    return low * (1 - fraction) + ToBlendable(through(next.second)) * fraction;
  }

  Value table_;
  Sampling sampling_;
  Value fill_;
  std::vector<Axis> axes_;
};

Value MapCoordinates(Value inputs, Value coordinates, int64_t order, const Arg& fill_mode, const Arg& fill_value) {
  constexpr int64_t kMostLinearAxes = 10;  // Each doubles the work.
  if (coordinates.rank() < 2 || inputs.rank() == 0 || Differ(coordinates.size(0), inputs.rank())) {
    throw InvalidArgument("coordinates has shape {}, but needs two axes or more, and a row for each axis of shape {}",
                          coordinates.shape(), inputs.shape());
  }
  if (order != 0 && order != 1) throw InvalidArgument("order must be 0 or 1, but is {}", order);
  if (order == 1 && inputs.rank() > kMostLinearAxes) {
    throw InvalidArgument("order 1 takes at most {} axes, but inputs has shape {}", kMostLinearAxes, inputs.shape());
  }
  const Shape shape = SubShape(coordinates.shape(), 1, coordinates.rank());
  const Value places = IsFloat(coordinates.dtype()) ? Widen(coordinates) : Cast(coordinates, DType::kFloat64);
  GridSampler sampler(InsertAxis(Flatten(inputs), 1), {order == 1, ReadFillMode(fill_mode), fill_value});
  for (int64_t axis = 0; axis < inputs.rank(); ++axis) {
    sampler.AddAxis(inputs.size(axis), Reshape(SliceAxis(places, 0, {axis, 1}), shape));
  }
  return Reshape(sampler.Sample(inputs.graph().Constant(0, DType::kInt64)), shape);
}

// Where each pixel of a batch is, or is read from. Both broadcast to (batch, height, width).
struct PixelPlaces {
  Value y;
  Value x;
};

PixelPlaces OwnPlaces(const ImageBatch& batch, DType dtype) {
  const Shape shape = SubShape(batch.pixels().shape(), 0, 3);
  return {IotaAlong(batch.pixels().graph(), shape, 1, dtype), IotaAlong(batch.pixels().graph(), shape, 2, dtype)};
}

Value Warp(const ImageBatch& batch, const PixelPlaces& from, const Sampling& sampling) {
  const Value pixels = batch.pixels();
  const Shape shape = SubShape(pixels.shape(), 0, 3);
  GridSampler sampler(Reshape(pixels, {ElementCount(shape), pixels.size(3)}), sampling);
  sampler.AddAxis(shape[1], BroadcastTo(from.y, shape));
  sampler.AddAxis(shape[2], BroadcastTo(from.x, shape));
  return batch.Restore(Reshape(sampler.Sample(IotaAlong(pixels.graph(), shape, 0)), pixels.shape()));
}

// `transforms` has a row of 8 for all images, or one for each.
Value WarpProjectively(const ImageBatch& batch, Value transforms, const Sampling& sampling) {
  const Dim images = batch.pixels().size(0);
  if (Differ(transforms.size(0), 1) && Differ(transforms.size(0), images)) {
    throw InvalidArgument("there are {} transforms for {} images; give one, or one for each", transforms.size(0),
                          images);
  }
  const PixelPlaces own = OwnPlaces(batch, transforms.dtype());
  const auto entry = [&](int64_t i) { return InsertAxis(SliceAxis(transforms, 1, {i, 1}), 2); };
  const auto linear = [&](int64_t first) { return entry(first) * own.x + entry(first + 1) * own.y; };
  const Value depth = linear(6) + 1;
  return Warp(batch, {(linear(3) + entry(5)) / depth, (linear(0) + entry(2)) / depth}, sampling);
}

Value AffineTransform(Value images, Value transform, const Arg& interpolation, const Arg& fill_mode,
                      const Arg& fill_value, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  if (transform.rank() < 1 || transform.rank() > 2 || Differ(transform.size(-1), 8)) {
    throw InvalidArgument("transform has shape {}, but needs (8,) or (batch, 8)", transform.shape());
  }
  return WarpProjectively(batch, ToBlendable(transform.rank() == 1 ? InsertAxis(transform, 0) : transform),
                          {IsBilinear(interpolation), ReadFillMode(fill_mode), fill_value});
}

// The transforms that take four points each to four others. Each pair of points gives two linear equations.
Value Homographies(Value from, Value to) {
  const Value x = SliceAxis(from, 2, {0, 1});
  const Value y = SliceAxis(from, 2, {1, 1});
  const Value u = SliceAxis(to, 2, {0, 1});
  const Value v = SliceAxis(to, 2, {1, 1});
  const Value zero = FullLike(x, 0);
  const Value one = FullLike(x, 1);
  const std::array equations{Concatenate(std::array{x, y, one, zero, zero, zero, -u * x, -u * y}, 2),
                             Concatenate(std::array{zero, zero, zero, x, y, one, -v * x, -v * y}, 2)};
  return RemoveAxes(Solve(Concatenate(equations, 1), Concatenate(std::array{u, v}, 1)), {2});
}

Value HomographyMatrix(Value start_points, Value end_points) {
  const Shape shape{start_points.rank() == 3 ? start_points.size(0) : 1, 4, 2};
  if (!MayEqual(start_points.shape(), end_points.shape()) ||
      !MayEqual(start_points.shape(), SubShape(shape, start_points.rank() == 3 ? 0 : 1, 3))) {
    throw InvalidArgument("start_points and end_points have shapes {} and {}, but both need (4, 2) or (batch, 4, 2)",
                          start_points.shape(), end_points.shape());
  }
  const auto corners = [&](Value points) { return Reshape(Cast(points, DType::kFloat64), shape); };
  return Cast(Homographies(corners(end_points), corners(start_points)), ToBlendable(start_points).dtype());
}

Value PerspectiveTransform(Value images, Value start_points, Value end_points, const Arg& interpolation,
                           const Arg& fill_value, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  return WarpProjectively(batch, HomographyMatrix(start_points, end_points),
                          {IsBilinear(interpolation), "constant", fill_value});
}

// Drawn by the op random.normal, so that a seed means here what it does there.
Value NormalDraws(const Shape& shape, DType dtype, const Arg& seed) {
  const auto no_tensors = [](const Symbol&) { return AnyValue(); };
  const Expansion literals{seed.graph(), no_tensors};
  const std::array<Argument, 4> given{Scalar(ElementCount(shape).value_or(1)), Scalar(0), Scalar(1), ToString(dtype)};
  const std::array arguments{Arg(literals, given[0], "shape"), Arg(literals, given[1], "mean"),
                             Arg(literals, given[2], "stddev"), Arg(literals, given[3], "dtype"), seed};
  return Reshape(std::get<Value>(FindOp("random.normal").expand(seed.graph(), arguments).values.front()), shape);
}

// How many pixels a blur reads on either side.
Dim BlurReach(const Arg& sigma) {
  if (const auto* number = sigma.argument().get<Scalar>()) {
    if (!std::isfinite(number->ToDouble()) || number->ToDouble() <= 0) sigma.Refuse("positive");
    return Scalar(3 * number->ToDouble()).ToInt64();
  }
  const Value width = BroadcastTo(sigma.AsTensorOf(DType::kFloat64), {});
  const Dim reach = sigma.graph().ResolveDim(Cast(Where(width > 0, 3 * width, -1), DType::kInt64));
  if (reach < 0) throw InvalidArgument("sigma must be positive, but this tensor is not");
  return reach;
}

Value ElasticTransform(Value images, const Arg& alpha, const Arg& sigma, const Arg& interpolation, const Arg& fill_mode,
                       const Arg& fill_value, const Arg& seed, const Arg& data_format) {
  const Dim reach = BlurReach(sigma);
  const ImageBatch batch(images, data_format);
  const DType dtype = ToBlendable(images).dtype();
  const Value noise = NormalDraws(Splice(batch.pixels().shape(), 3, 4, {2}), dtype, seed);
  const Value width = sigma.AsTensorOf(dtype);
  const Value taps = GaussianTaps((reach * 2 + 1).value_or(1), width);
  const Value shifts =
      FilterSeparably(noise, taps, taps, Padding::kSame) * (width * BroadcastTo(alpha.AsTensorOf(dtype), {}));
  const auto shift = [&](int64_t i) { return RemoveAxes(SliceAxis(shifts, 3, {i, 1}), {3}); };
  const PixelPlaces own = OwnPlaces(batch, dtype);
  return Warp(batch, {own.y + shift(0), own.x + shift(1)},
              {IsBilinear(interpolation), ReadFillMode(fill_mode), fill_value});
}

}  // namespace

void DefineImageWarpOps(OpTable& table) {
  table.Family("Images");
  table.Define("image.map_coordinates(inputs, coordinates, order, fill_mode='constant', fill_value=0)",
               "Reads the nearest element (order 0) or blends the neighbours (1). Beyond the edges it is 'constant', "
               "'nearest', 'wrap', 'mirror' or 'reflect', which repeats the edge.",
               MapCoordinates);
  table.Define(
      "image.affine_transform(images, transform, interpolation='bilinear', fill_mode='constant', fill_value=0, "
      "data_format=None)",
      "With (a0, a1, a2, b0, b1, b2, c0, c1), pixel (x, y) reads (a0 x + a1 y + a2, b0 x + b1 y + b2) / (c0 x + c1 y + "
      "1).",
      AffineTransform);
  table.Define(
      "image.perspective_transform(images, start_points, end_points, interpolation='bilinear', fill_value=0, "
      "data_format=None)",
      "Warps so that four points (x, y) move from start_points to end_points.", PerspectiveTransform);
  table.Define("image.compute_homography_matrix(start_points, end_points)",
               "The rows of 8 with which `image.affine_transform` warps as `image.perspective_transform` does.",
               HomographyMatrix);
  table
      .Define(
          "image.elastic_transform(images, alpha=20.0, sigma=5.0, interpolation='bilinear', fill_mode='reflect', "
          "fill_value=0.0, seed=None, data_format=None)",
          "Moves each pixel by random noise, blurred by sigma and scaled by alpha.", ElasticTransform)
      .random = true;
}

}  // namespace tensord::core
