#include <cmath>
#include <limits>
#include <optional>

#include "core/graph/reduce.h"
#include "core/ops/families/reals.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

Value NanAs(double number, Value x) { return IsFloat(x.dtype()) ? Where(IsNan(x), number, x) : x; }

// With NaN replaced by what loses to any number.
template <ScalarOp kOp>
Value NanAsLoser(Value x) {
  return NanAs((kOp == kMaximum ? -1 : 1) * std::numeric_limits<double>::infinity(), x);
}

template <ScalarOp kOp>
Value NanExtreme(Value x, const Axes& axis, bool keepdims) {
  const Ints axes = AxesOf(x, axis);
  const Value extreme = Keep(keepdims, Reduce(kOp, NanAsLoser<kOp>(x), axes), axes);
  return IsFloat(x.dtype()) ? Where(All(IsNan(x), axes, keepdims), NAN, extreme) : extreme;
}

template <ScalarOp kOp>
Value NanArgExtreme(Value x, std::optional<int64_t> axis, bool keepdims) {
  const Value first = (kOp == kMaximum ? ArgMax : ArgMin)(NanAsLoser<kOp>(x), axis, keepdims);
  return Where(All(IsNan(x), axis ? Axes(Ints{*axis}) : std::nullopt, keepdims), -1, first);
}

// The mean of `terms`, over the places where `x` has a number.
Value MeanOverNumbers(Value terms, Value x, const Axes& axis, bool keepdims) {
  return Sum(Where(IsNan(x), 0, terms), axis, keepdims) / Sum(Cast(~IsNan(x), DType::kInt64), axis, keepdims);
}

Value NanMean(Value x, const Axes& axis, bool keepdims) { return MeanOverNumbers(x, x, axis, keepdims); }

Value NanVariance(Value x, const Axes& axis, bool keepdims) {
  return MeanOverNumbers(Power(NanAs(0, x) - NanMean(x, axis, true), 2), x, axis, keepdims);
}

Value NanDeviation(Value x, const Axes& axis, bool keepdims) { return Sqrt(NanVariance(x, axis, keepdims)); }

}  // namespace

void DefineNanReductionOps(OpTable& table) {
  table.Family("Reductions that skip NaN");
  table.Define("nansum(x, axis=None, keepdims=False)", "`sum`, with NaN taken as 0.",
               [](Value x, const Axes& axis, bool keepdims) { return Sum(NanAs(0, x), axis, keepdims); });
  table.Define(
      "nanprod(x, axis=None, keepdims=False)", "`prod`, with NaN taken as 1.",
      [](Value x, const Axes& axis, bool keepdims) { return Product(NanAs(1, x), axis, keepdims, std::nullopt); });
  table.Define("nanmax(x, axis=None, keepdims=False)", "The largest number, or NaN if there is none.",
               NanExtreme<kMaximum>);
  table.Define("nanmin(x, axis=None, keepdims=False)", "The smallest number, or NaN if there is none.",
               NanExtreme<kMinimum>);
  table.Define("nanargmax(x, axis=None, keepdims=False)",
               "The first index of the largest number, or -1 if there is none.", NanArgExtreme<kMaximum>);
  table.Define("nanargmin(x, axis=None, keepdims=False)",
               "The first index of the smallest number, or -1 if there is none.", NanArgExtreme<kMinimum>);
  table.Define("nanmean(x, axis=None, keepdims=False)", "`mean` of the elements other than NaN.",
               OfReal<NanMean, Axes, bool>);
  table.Define("nanvar(x, axis=None, keepdims=False)", "`var` of the elements other than NaN.",
               OfReal<NanVariance, Axes, bool>);
  table.Define("nanstd(x, axis=None, keepdims=False)", "`std` of the elements other than NaN.",
               OfReal<NanDeviation, Axes, bool>);
}

}  // namespace tensord::core
