#include "core/graph/cumulative.h"

#include <algorithm>
#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/reals.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

template <auto kOnRows>
Value Cumulative(Value x, std::optional<int64_t> axis, std::optional<DType> dtype) {
  const Value terms = Cast(x, dtype.value_or(x.dtype()));
  return AlongAxis(terms.dtype() == DType::kBool ? Cast(terms, DType::kInt32) : terms, axis, kOnRows);
}

template <auto kOnRows, bool kNeutral>
Value CumulativeOfNumbers(Value x, std::optional<int64_t> axis, std::optional<DType> dtype) {
  return Cumulative<kOnRows>(Where(IsNan(x), kNeutral, x), axis, dtype);
}

Value Diff(Value a, int64_t n, int64_t axis) {
  if (n < 0) throw InvalidArgument("n must be 0 or more, but is {}", n);
  axis = NormalizeAxis(axis, a.rank());
  const Dim remaining = Max(a.size(axis) - n, 0);
  if (!(remaining > 0)) return SliceAxis(a, axis, {0, remaining});
  for (; n > 0; --n) {
    const Value earlier = SliceAxis(a, axis, {0, a.size(axis) - 1});
    const Value later = SliceAxis(a, axis, {1, a.size(axis) - 1});
    a = a.dtype() == DType::kBool ? later ^ earlier : later - earlier;
  }
  return a;
}

Value Trapezoid(Value y, const std::optional<Value>& x, const Operand& dx, int64_t axis) {
  const auto rows = [&](Value of) {
    return MoveAxesLast(of, {of.rank() == 1 && y.rank() > 1 ? 0 : NormalizeAxis(axis, of.rank())});
  };
  const int64_t along = NormalizeAxis(axis, y.rank());
  const Dim gaps = Max(y.size(along) - 1, 0);
  const Value sums = SliceAxis(y, along, {0, gaps}) + SliceAxis(y, along, {Min(gaps, 1), gaps});
  Value widths = x ? Diff(rows(Cast(*x, y.dtype())), 1, -1) : Cast(y.graph(), dx, y.dtype());
  if (!x && widths.rank() == y.rank()) widths = rows(widths);
  // The widths line up with the rows of y, but it is they that move, since they are usually far fewer.
  const int64_t rank = std::max(y.rank(), widths.rank());
  const int64_t summed = along + rank - y.rank();
  widths = Reshape(widths, Splice(widths.shape(), 0, 0, Shape(rank - widths.rank(), 1)));
  return Sum(sums * MoveAxis(widths, rank - 1, summed), Ints{summed}, false) / 2;
}

}  // namespace

void DefineCumulativeOps(OpTable& table) {
  table.Family("Running totals and differences");
  table.Define("cumsum(x, axis=None, dtype=None)", "The running sum along an axis, or of the flattened x.",
               Cumulative<CumulativeSum>);
  table.Define("cumprod(x, axis=None, dtype=None)", "The running product along an axis, or of the flattened x.",
               Cumulative<CumulativeProduct>);
  table.Define("diff(a, n=1, axis=-1)", "Each element minus the one before it, n times over.", Diff);
  table.Define("nancumsum(x, axis=None, dtype=None)", "`cumsum`, with NaN taken as 0.",
               CumulativeOfNumbers<CumulativeSum, false>);
  table.Define("nancumprod(x, axis=None, dtype=None)", "`cumprod`, with NaN taken as 1.",
               CumulativeOfNumbers<CumulativeProduct, true>);
  table.Define("trapezoid(y, x=None, dx=1.0, axis=-1)",
               "The integral along an axis by the trapezoidal rule, over the points x or at a spacing of dx.",
               OfReal<Trapezoid, std::optional<Value>, Operand, int64_t>);
}

}  // namespace tensord::core
