#include "core/models/corner_resize.h"

namespace tensord::core {

Expr ResizeFromCorners(const Expr& x, int64_t axis, const Expr& size, CornerSampling sampling) {
  const OpContext& context = *x.context();
  const auto as_float = [&](const Expr& count) { return Op(context, "cast", {count, DType::kFloat32}); };
  const Expr last = as_float(x.Size(axis)) - 1;
  const Expr step = sampling.align_corners ? last / Maximum(as_float(size) - 1, 1) : (last + 1) / as_float(size);
  const Expr positions = as_float(Op(context, "arange", {size})) * step;
  const auto pixels_at = [&](const Expr& places) {
    return Op("take", {x, Cast(Op("minimum", {places, last}), DType::kInt32), axis});
  };
  if (sampling.nearest) return pixels_at(sampling.align_corners ? positions + 0.5 : positions);

  const Expr before = Op("floor", {positions});
  const Expr share = ExpandDims(Cast(positions - before, x.dtype()), AxisRange(1, x.rank() - axis));
  const Expr low = pixels_at(before);
  return low + (pixels_at(before + 1) - low) * share;
}

}  // namespace tensord::core
