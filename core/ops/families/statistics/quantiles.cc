#include <cmath>
#include <string_view>

#include "core/graph/sorting.h"
#include "core/graph/surrogate.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/gathering.h"
#include "core/ops/families/reals.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

enum class Nans : uint8_t { kSpread, kSkip };

// Rows of (count, length) and float64 fractions of (1, quantiles) give (count, quantiles).
Value QuantilesOfRows(Value rows, Value fractions, std::string_view method, Nans nans) {
  const Dim length = rows.size(1);
  if (length == 0) return Full(rows.graph(), {rows.size(0), fractions.size(1)}, NAN, rows.dtype());
  const Value sorted = Sort(rows);
  const auto ranked = [&](Value place) { return TakeAlongAxis(sorted, Cast(place, DType::kInt64), 1); };
  // NaN sorts last, so the numbers are a prefix of the order.
  const Value count = nans == Nans::kSkip ? Sum(Cast(~IsNan(rows), DType::kInt64), Ints{1}, true)
                                          : Full(rows.graph(), {1, 1}, length.value_or(1), DType::kInt64);
  const Value last = Maximum(count - 1, 0);
  const Value place = Where(fractions < 0, 0, Where(fractions > 1, 1, fractions)) * last;
  const Value below = Apply(ScalarOp::kFloor, {place});
  const Value above = Apply(ScalarOp::kCeil, {place});

  Value result;
  if (method == "linear" || method == "midpoint") {
    const Value share = Cast(method == "linear" ? place - below : (above - below) / 2, rows.dtype());
    const Value low = ranked(below);
    const Value high = ranked(above);
    // Equal neighbours give just their value, though an infinity times 0 is NaN and the shares may round.
    const Value mixed = low * (1 - share) + high * share;
    result = WithGradientOf(mixed, Where(Equal(low, high), low, mixed));
  } else if (method == "nearest") {
    result = ranked(Apply(ScalarOp::kRound, {place}));
  } else {
    result = ranked(method == "lower" ? below : above);
  }
  return Where(IsNan(ranked(last)) | IsNan(fractions), NAN, result);
}

// `x` is a float. The axes of `fractions` come first in the result.
Value Quantiles(Value x, Value fractions, const Axes& axis, std::string_view method, bool keepdims, Nans nans) {
  const Ints axes = AxesOf(x, axis);
  const int64_t kept = x.rank() - std::ssize(axes);
  const Value moved = MoveAxesLast(Widen(x), axes);
  Shape shape = SubShape(moved.shape(), 0, kept);
  const Value rows = Reshape(moved, {ElementCount(shape), ElementCount(SubShape(moved.shape(), kept, x.rank()))});
  const Value found = QuantilesOfRows(rows, InsertAxis(Flatten(fractions), 0), method, nans);
  if (keepdims) {
    shape = x.shape();
    for (const int64_t reduced : axes) shape[reduced] = 1;
  }
  return Reshape(MatrixTranspose(Cast(found, x.dtype())), Splice(shape, 0, 0, fractions.shape()));
}

// A `q` of kWhole is the largest element.
template <int kWhole, Nans kNans>
Value Quantile(Value x, const Arg& q, const Axes& axis, const Arg& method, bool keepdims) {
  return Quantiles(ToReal(x), q.AsTensorOf(DType::kFloat64) / kWhole, axis,
                   method.OneOf({"linear", "lower", "higher", "midpoint", "nearest"}), keepdims, kNans);
}

template <auto kToFloat, Nans kNans>
Value Median(Value x, const Axes& axis, bool keepdims) {
  return Quantiles(kToFloat(x), x.graph().Constant(0.5, DType::kFloat64), axis, "midpoint", keepdims, kNans);
}

}  // namespace

void DefineQuantileOps(OpTable& table) {
  table.Family("Statistics");
  table.Define("median(x, axis=None, keepdims=False)", "The middle element, or the mean of the middle two.",
               Median<ToFloat, Nans::kSpread>);
  table.Define("quantile(x, q, axis=None, method='linear', keepdims=False)",
               "The value at each fraction q of the sorted x: 'linear', 'lower', 'higher', 'midpoint' or 'nearest'.",
               Quantile<1, Nans::kSpread>);
  table.Define("percentile(x, q, axis=None, method='linear', keepdims=False)", "`quantile` for q from 0 to 100.",
               Quantile<100, Nans::kSpread>);
  table.Family("Reductions that skip NaN");
  table.Define("nanmedian(x, axis=None, keepdims=False)", "`median` of the elements other than NaN.",
               Median<ToReal, Nans::kSkip>);
  table.Define("nanquantile(x, q, axis=None, method='linear', keepdims=False)",
               "`quantile` of the elements other than NaN.", Quantile<1, Nans::kSkip>);
  table.Define("nanpercentile(x, q, axis=None, method='linear', keepdims=False)",
               "`percentile` of the elements other than NaN.", Quantile<100, Nans::kSkip>);
}

}  // namespace tensord::core
