#include "core/ops/families/creation.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

template <int kValue>
Value Filled(Graph& graph, const Shape& shape, std::optional<DType> dtype) {
  return Full(graph, shape, kValue, OrFloatx(graph, dtype));
}

template <int kValue>
Value FilledLike(Graph& graph, const AnyValue& x, std::optional<DType> dtype) {
  const TensorType type = TypeOf(x);
  return Full(graph, type.shape, kValue, dtype.value_or(type.dtype));
}

Value FullOf(const Shape& shape, const Arg& fill_value, std::optional<DType> dtype) {
  return BroadcastTo(fill_value.AsTensorOf(OrFloatx(fill_value.graph(), dtype)), shape);
}

Value FullOfLike(const AnyValue& x, const Arg& fill_value, std::optional<DType> dtype) {
  const TensorType type = TypeOf(x);
  return FullOf(type.shape, fill_value, dtype.value_or(type.dtype));
}

// The length of a range, given scalars that are all int64 or all float64.
Dim RangeLength(Value start, Value stop, Value step) {
  Graph& graph = start.graph();
  const Tensor* from = graph.Resolve(start);
  const Tensor* to = graph.Resolve(stop);
  const Tensor* by = graph.Resolve(step);
  if (by != nullptr && by->at(0).ToDouble() == 0) throw InvalidArgument("step cannot be 0");
  if (from == nullptr || to == nullptr || by == nullptr) return Dim::Unknown();
  if (!IsFloat(start.dtype())) {
    return Max(CeilDivide(graph.ResolveDim(stop) - graph.ResolveDim(start), graph.ResolveDim(step)), 0);
  }
  const double length = std::ceil((to->at(0).ToDouble() - from->at(0).ToDouble()) / by->at(0).ToDouble());
  if (!(length < 0x1p63)) {
    throw InvalidArgument("the range has {} elements; use finite bounds or a larger step", length);
  }
  return static_cast<int64_t>(std::max(length, 0.0));
}

Value Arange(Graph& graph, const Operand& start, const std::optional<Operand>& stop, const std::optional<Operand>& step,
             std::optional<DType> dtype) {
  const Operand from = stop ? start : Operand(0);
  const Operand to = stop.value_or(start);
  const Operand by = step.value_or(1);
  const DType common = CommonType({from, to, by});
  const DType exact = IsFloat(common) ? DType::kFloat64 : DType::kInt64;
  const auto scalar = [&](const Operand& bound) {
    const Value value = Cast(graph, bound, exact);
    if (value.rank() > 0) {
      throw InvalidArgument("start, stop and step must be scalars, but one has shape {}", value.shape());
    }
    if (bound.number() != nullptr && !bound.number()->FitsIn(exact)) {
      throw InvalidArgument("{} is too large; start, stop and step must fit int64", bound.number()->ToString());
    }
    return value;
  };
  const Value first = scalar(from);
  const Value stride = scalar(by);
  const Dim length = RangeLength(first, scalar(to), stride);
  if (!stop && !step && !IsFloat(common)) return Iota(graph, length, dtype.value_or(common));
  return Cast(first + Iota(graph, length, exact) * stride, dtype.value_or(common));
}

int64_t GapsBetween(Dim points, bool endpoint) { return points.value_or(1) - (endpoint ? 1 : 0); }

Value PointsAlong(Value points, int64_t axis, DType dtype) {
  return MoveAxis(Cast(points, dtype), 0, NormalizeAxis(axis, points.rank()));
}

Results Linspace(Graph& graph, const Operand& start, const Operand& stop, Dim num, bool endpoint, bool retstep,
                 std::optional<DType> dtype, int64_t axis) {
  const DType real = CommonType({start, stop, 0.0});
  const Value first = Cast(graph, start, DType::kFloat64);
  const Value last = Cast(graph, stop, DType::kFloat64);
  Value points = EvenlySpaced(first, last, num, endpoint);
  if (dtype && !IsFloat(*dtype)) points = Apply(ScalarOp::kFloor, {points});
  points = PointsAlong(points, axis, dtype.value_or(real));
  if (!retstep) return points;
  const Value distance = last - first;
  const int64_t gaps = GapsBetween(num, endpoint);
  const Value step = gaps > 0 ? distance / gaps : FullLike(distance, NAN);
  return std::vector{points, Cast(step, IsFloat(points.dtype()) ? points.dtype() : real)};
}

Value Logspace(Graph& graph, const Operand& start, const Operand& stop, Dim num, bool endpoint, const Operand& base,
               std::optional<DType> dtype, int64_t axis) {
  const auto exact = [&](const Operand& x) { return Cast(graph, x, DType::kFloat64); };
  const Value points = Power(exact(base), EvenlySpaced(exact(start), exact(stop), num, endpoint));
  return PointsAlong(points, axis, dtype.value_or(CommonType({start, stop, 0.0})));
}

Value Geomspace(Graph& graph, const Operand& start, const Operand& stop, Dim num, bool endpoint,
                std::optional<DType> dtype, int64_t axis) {
  const Value sign = Apply(ScalarOp::kSign, {Cast(graph, start, DType::kFloat64)});
  const auto exponent = [&](const Operand& bound) { return Apply(ScalarOp::kLog10, {bound * sign}); };
  const Value points = sign * Power(10, EvenlySpaced(exponent(start), exponent(stop), num, endpoint));
  return PointsAlong(points, axis, dtype.value_or(CommonType({start, stop, 0.0})));
}

Value Vandermonde(Value x, std::optional<Dim> n, bool increasing) {
  if (x.rank() != 1) throw InvalidArgument("x must be a vector, but has shape {}", x.shape());
  const Dim columns = n.value_or(x.size(0));
  if (columns < 0) throw InvalidArgument("N must be 0 or more, but is {}", columns);
  const Value bases = InsertAxis(Widen(x), 1);
  const Value column = Iota(x.graph(), columns);
  return Cast(Power(bases, Cast(increasing ? column : columns.value_or(1) - 1 - column, bases.dtype())), x.dtype());
}

std::vector<Value> Meshgrid(const std::vector<Value>& x, const Arg& indexing) {
  CheckRank(std::ssize(x));
  Ints axes = AxisRange(0, std::ssize(x));
  if (indexing.OneOf({"xy", "ij"}) == "xy" && x.size() > 1) std::swap(axes[0], axes[1]);
  Shape shape;
  for (const int64_t axis : axes) shape.push_back(x[axis].count());
  std::vector<Value> grids;
  for (size_t i = 0; i < x.size(); ++i) {
    Shape line(x.size(), 1);
    line[axes[i]] = shape[axes[i]];
    grids.push_back(BroadcastTo(Reshape(x[i], line), shape));
  }
  return grids;
}

}  // namespace

Value EvenlySpaced(Value first, Value last, Dim count, bool endpoint) {
  if (count < 0) throw InvalidArgument("num must be 0 or more, but is {}", count);
  const Value distance = last - first;
  const int64_t divisor = std::max<int64_t>(GapsBetween(count, endpoint), 1);
  const Value index = IotaAlong(first.graph(), Splice(distance.shape(), 0, 0, {count}), 0);
  return Where(Equal(index, divisor), last, first + index * (distance / divisor));
}

void DefineCreationOps(OpTable& table) {
  table.Family("Creation");
  table.Define("zeros(shape, dtype=None)", "All zeros.", Filled<0>);
  table.Define("ones(shape, dtype=None)", "All ones.", Filled<1>);
  table.Define("full(shape, fill_value, dtype=None)", "fill_value, broadcast to the shape.", FullOf);
  table.Define("zeros_like(x, dtype=None)", "Zeros in the shape of x, and by default its dtype.", FilledLike<0>);
  table.Define("ones_like(x, dtype=None)", "Ones in the shape of x, and by default its dtype.", FilledLike<1>);
  table.Define("full_like(x, fill_value, dtype=None)", "fill_value in the shape of x, and by default its dtype.",
               FullOfLike);
  table.Define("arange(start, stop=None, step=None, dtype=None)",
               "start, start + step, ... short of stop. A single bound is the stop, from 0.", Arange);
  table.Define("linspace(start, stop, num=50, endpoint=True, retstep=False, dtype=None, axis=0)",
               "num evenly spaced points along a new axis, and with retstep also their spacing.", Linspace);
  table.Define("meshgrid(*x, indexing='xy')",
               "Each vector, broadcast over the grid that they span. 'xy' swaps the first two axes; 'ij' does not.",
               Meshgrid);
  table.Alias("empty(shape, dtype=None)", "zeros");
  table.Alias("empty_like(x, dtype=None)", "zeros_like");
  table.Define("logspace(start, stop, num=50, endpoint=True, base=10, dtype=None, axis=0)",
               "base to the powers that `linspace` gives.", Logspace);
  table.Define("geomspace(start, stop, num=50, endpoint=True, dtype=None, axis=0)",
               "num points from start to stop along a new axis, each the same multiple of the one before.", Geomspace);
  table.Define("vander(x, N=None, increasing=False)",
               "The matrix whose columns are a vector to the powers N - 1 down to 0. N defaults to its length.",
               Vandermonde);
}

}  // namespace tensord::core
