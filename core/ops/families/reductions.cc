#include "core/ops/families/reductions.h"

#include <limits>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/logic.h"
#include "core/ops/families/reals.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// The dtype of a sum or a product: bool and the integers narrower than 32 bits widen.
DType AccumulatorType(DType dtype) {
  if (IsFloat(dtype) || SizeOf(dtype) >= SizeOf(DType::kInt32)) return dtype;
  return IsUnsigned(dtype) ? DType::kUInt32 : DType::kInt32;
}

Dim CountAlong(Value x, const Ints& axes) {
  Dim count = 1;
  for (const int64_t axis : axes) count = count * x.size(axis);
  return count;
}

template <ScalarOp kOp>
Value Extreme(Value x, const Axes& axis, bool keepdims, const std::optional<Operand>& initial) {
  const Ints axes = AxesOf(x, axis);
  if (!initial) return Keep(keepdims, Reduce(kOp, x, axes), axes);
  const Value start = Reshape(Cast(x.graph(), *initial, x.dtype()), {});
  if (CountAlong(x, axes) == 0) return BroadcastTo(start, Sum(x, axes, keepdims).shape());
  return Keep(keepdims, Apply(kOp, {Reduce(kOp, x, axes), start}), axes);
}

// The lowest index that holds the extreme, which is NaN if there is one.
template <ScalarOp kOp>
Value FirstExtreme(Value x, std::optional<int64_t> axis, bool keepdims) {
  const Value rows = axis ? x : Flatten(x);
  const int64_t along = axis ? NormalizeAxis(*axis, x.rank()) : 0;
  const Value extreme = Reduce(kOp, rows, {along});
  const Value wins = IsFloat(x.dtype()) ? Equal(rows, extreme) | IsNan(rows) : Equal(rows, extreme);
  const Value indices = IotaAlong(x.graph(), rows.shape(), along, DType::kInt32);
  const Value first = Reduce(kMinimum, Where(wins, indices, std::numeric_limits<int32_t>::max()), {along});
  return axis ? Keep(keepdims, first, {along}) : Reshape(first, Shape(keepdims ? x.rank() : 0, 1));
}

// Whether all hold, with kMinimum, or any does, with kMaximum.
template <ScalarOp kOp>
Value Holds(Value x, const Axes& axis, bool keepdims) {
  return Extreme<kOp>(Cast(x, DType::kBool), axis, keepdims, kOp == kMinimum);
}

template <bool kRoot>
Value Dispersion(Value x, const Axes& axis, bool keepdims) {
  const DType dtype = IsFloat(x.dtype()) ? x.dtype() : DType::kFloat32;
  const Value wide = Cast(x, ComputeType(dtype));
  const Ints axes = AxesOf(x, axis);
  const Value variance = Keep(keepdims, Variance(wide, Mean(wide, axis, true), axes), axes);
  return Cast(kRoot ? Sqrt(variance) : variance, dtype);
}

Value LogSumExp(Value x, const Axes& axis, bool keepdims) {
  const Value real = ToFloat(x);
  const Value wide = Widen(real);
  const Value peak = StopGradient(Extreme<kMaximum>(wide, axis, true, -std::numeric_limits<double>::infinity()));
  const Value shift = Where(IsFinite(peak), peak, 0);
  return Keep(keepdims, Cast(Log(Sum(Exp(wide - shift), axis, true)) + shift, real.dtype()), AxesOf(x, axis));
}

Value PeakToPeak(Value x, const Axes& axis, bool keepdims) {
  const Ints axes = AxesOf(x, axis);
  return Keep(keepdims, Reduce(kMaximum, x, axes) - Reduce(kMinimum, x, axes), axes);
}

Value WeightedMean(Value x, Value weights, const Axes& axis) {
  Ints axes = AxesOf(x, axis);
  if (!MayEqual(weights.shape(), x.shape())) {
    x = MoveAxesLast(x, axes);
    const int64_t kept = x.rank() - std::ssize(axes);
    if (!MayEqual(weights.shape(), SubShape(x.shape(), kept, x.rank()))) {
      throw InvalidArgument("weights has shape {}, but must have that of x, or its sizes along `axis`",
                            weights.shape());
    }
    axes = AxisRange(kept, x.rank());
    return Sum(x * weights, axes, false) / Sum(weights, std::nullopt, false);
  }
  return Sum(x * weights, axes, false) / Sum(BroadcastTo(weights, x.shape()), axes, false);
}

Value AverageOf(Value x, const Axes& axis, std::optional<Value> weights) {
  return weights ? OfReals<WeightedMean>(x, *weights, axis) : Mean(ToReal(x), axis, false);
}

}  // namespace

Value Sum(Value x, const Axes& axis, bool keepdims) {
  const Ints axes = AxesOf(x, axis);
  return Keep(keepdims, Reduce(kAdd, Cast(x, AccumulatorType(x.dtype())), axes), axes);
}

Value Mean(Value x, const Axes& axis, bool keepdims) {
  const DType dtype = IsFloat(x.dtype()) ? x.dtype() : DType::kFloat32;
  const Value total = Sum(Cast(x, ComputeType(dtype)), axis, keepdims);
  return Cast(total / CountAlong(x, AxesOf(x, axis)).value_or(1), dtype);
}

Value Product(Value x, const Axes& axis, bool keepdims, std::optional<DType> dtype) {
  const Ints axes = AxesOf(x, axis);
  return Keep(keepdims, Reduce(kMultiply, Cast(x, dtype.value_or(AccumulatorType(x.dtype()))), axes), axes);
}

Value All(Value x, const Axes& axis, bool keepdims) { return Holds<kMinimum>(x, axis, keepdims); }

Value ArgMax(Value x, std::optional<int64_t> axis, bool keepdims) { return FirstExtreme<kMaximum>(x, axis, keepdims); }
Value ArgMin(Value x, std::optional<int64_t> axis, bool keepdims) { return FirstExtreme<kMinimum>(x, axis, keepdims); }

void DefineReductionOps(OpTable& table) {
  table.Family("Reductions");
  table.Define("sum(x, axis=None, keepdims=False)", "The sum along the axes, or of all elements.", Sum);
  table.Define("mean(x, axis=None, keepdims=False)", "The average. Integers give float32.", Mean);
  table.Define("max(x, axis=None, keepdims=False, initial=None)",
               "The largest element, or `initial` if that is larger.", Extreme<kMaximum>);
  table.Define("argmax(x, axis=None, keepdims=False)", "The first index of the largest element.", ArgMax);
  table.Define("min(x, axis=None, keepdims=False, initial=None)",
               "The smallest element, or `initial` if that is smaller.", Extreme<kMinimum>);
  table.Define("argmin(x, axis=None, keepdims=False)", "The first index of the smallest element.", ArgMin);
  table.Define("prod(x, axis=None, keepdims=False, dtype=None)", "The product.", Product);
  table.Define("all(x, axis=None, keepdims=False)", "Whether every element is nonzero.", All);
  table.Define("any(x, axis=None, keepdims=False)", "Whether some element is nonzero.", Holds<kMaximum>);
  table.Define("count_nonzero(x, axis=None)", "How many elements are nonzero.",
               [](Value x, const Axes& axis) { return Sum(Cast(x, DType::kBool), axis, false); });
  table.Define("var(x, axis=None, keepdims=False)", "The mean squared distance from the mean. Integers give float32.",
               Dispersion<false>);
  table.Define("std(x, axis=None, keepdims=False)", "The square root of `var`.", Dispersion<true>);
  table.Define("logsumexp(x, axis=None, keepdims=False)", "log(sum(exp(x))), without overflow.", LogSumExp);
  table.Alias("amax(x, axis=None, keepdims=False, initial=None)", "max");
  table.Alias("amin(x, axis=None, keepdims=False, initial=None)", "min");
  table.Define("ptp(x, axis=None, keepdims=False)", "The largest element minus the smallest.", PeakToPeak);
  table.Define("average(x, axis=None, weights=None)",
               "The mean, with weights that have the shape of x or lie along the axes.", AverageOf);
}

}  // namespace tensord::core
