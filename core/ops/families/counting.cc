#include <limits>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/graph/sorting.h"
#include "core/graph/sparse_algebra.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// The fewest bins that have one for each of `ids`.
Dim BinsFor(Value ids) {
  if (ids.count() == 0) return 0;
  return Max(ids.graph().ResolveDim(Reduce(kMaximum, Flatten(ids), {0})) + 1, 0);
}

// Combines each row of `data` into the bin that `ids`, an int64 vector, gives it. A negative id drops its row.
Value FillBins(ScalarOp combine, Scalar empty, Value data, Value ids, Dim bins) {
  const int64_t discard = bins.value_or(1);
  const Value rows = Where(ids < 0, discard, Apply(kWrapIndex, {Maximum(ids, 0), discard}));
  const Value start = Full(data.graph(), Splice(data.shape(), 0, 1, {bins + 1}), empty, data.dtype());
  return SliceAxis(Scatter(start, rows, data, 0, combine), 0, {0, bins});
}

// `sorted` is only a hint, and the result is the same either way.
template <ScalarOp kOp>
Value Segments(Value data, Value segment_ids, std::optional<Dim> num_segments, bool /*sorted*/) {
  if (data.rank() == 0 || !MayEqual(segment_ids.shape(), {data.size(0)})) {
    throw InvalidArgument("segment_ids must be a vector with an id for each row of shape {}, but has shape {}",
                          data.shape(), segment_ids.shape());
  }
  const Value ids = AsIndices(segment_ids);
  const Dim bins = num_segments ? *num_segments : BinsFor(ids);
  if (bins < 0) throw InvalidArgument("num_segments must be 0 or more, but is {}", bins);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (kOp == kMinimum) return FillBins(kOp, kInfinity, data, ids, bins);
  if (kOp == kMaximum && data.dtype() != DType::kBool) return FillBins(kOp, -kInfinity, data, ids, bins);
  return FillBins(kOp, kOp == kMultiply ? 1 : 0, data, ids, bins);
}

// A tensor of `shape` that is zero but for `weights`, which are combined at `positions` where they are `wanted`.
AnyValue Tally(ScalarOp combine, Value weights, Value positions, Value wanted, const Shape& shape, bool sparse) {
  const Dim count = ElementCount(shape);
  if (!sparse) {
    const Value zeros = Full(weights.graph(), {count}, 0, weights.dtype());
    if (count == 0) return Reshape(zeros, shape);
    // The others bring a zero to the first cell, which changes nothing.
    return Reshape(
        Scatter(zeros, Flatten(Where(wanted, positions, 0)), Flatten(Where(wanted, weights, false)), 0, combine),
        shape);
  }

  weights = Flatten(BroadcastTo(weights, positions.shape()));
  positions = Flatten(Where(wanted, positions, -1));
  const Value distinct = Distinct(Gather(positions, NonzeroPositions(positions >= 0), 0));
  const Value bins = SearchSorted(distinct, positions, Side::kRight) - 1;
  return SparseValue{shape, distinct, FillBins(combine, 0, weights, bins, distinct.size(0))};
}

// Where the ones of a one-hot encoding are. Ids that are out of range have none.
class HotCells {
 public:
  HotCells(Value x, Dim classes, int64_t axis) : ids_(Cast(x, DType::kInt64)), classes_(classes.value_or(1)) {
    if (classes < 0) throw InvalidArgument("num_classes must be 0 or more, but is {}", classes);
    axis = NormalizeAxis(axis, x.rank() + 1);
    shape_ = Splice(x.shape(), axis, axis, {classes});
    for (int64_t i = 0; i < x.rank(); ++i) coordinates_.push_back(IotaAlong(x.graph(), x.shape(), i));
    coordinates_.insert(coordinates_.begin() + axis, ids_);
  }

  // Removes an axis of the encoding, so that cells which differ only on it become one.
  void Collapse(int64_t axis) {
    shape_.erase(shape_.begin() + axis);
    coordinates_.erase(coordinates_.begin() + axis);
  }

  AnyValue Tallied(ScalarOp combine, Value weights, bool sparse) const {
    CheckSizes(shape_);
    Value positions = BroadcastTo(coordinates_.empty() ? FullLike(ids_, 0) : coordinates_.front(), ids_.shape());
    for (size_t i = 1; i < shape_.size(); ++i) positions = positions * shape_[i].value_or(1) + coordinates_[i];
    return Tally(combine, weights, positions, (ids_ >= 0) & (ids_ < classes_), shape_, sparse);
  }

 private:
  Value ids_;
  int64_t classes_;
  Shape shape_;
  std::vector<Value> coordinates_;
};

AnyValue OneHot(Graph& graph, Value x, Dim num_classes, int64_t axis, std::optional<DType> dtype, bool sparse) {
  return HotCells(x, num_classes, axis).Tallied(kMaximum, graph.Constant(1, OrFloatx(graph, dtype)), sparse);
}

AnyValue MultiHot(Graph& graph, Value inputs, Dim num_classes, int64_t axis, std::optional<DType> dtype, bool sparse) {
  HotCells cells(inputs, num_classes, axis);
  cells.Collapse(inputs.rank() > 1 ? 1 : 0);
  return cells.Tallied(kMaximum, graph.Constant(1, OrFloatx(graph, dtype)), sparse);
}

AnyValue Bincount(Graph& graph, Value x, std::optional<Value> weights, Dim minlength, bool sparse) {
  if (x.rank() != 1 && x.rank() != 2) throw InvalidArgument("x must have 1 or 2 axes, but has shape {}", x.shape());
  if (weights && !MayEqual(weights->shape(), x.shape())) {
    throw InvalidArgument("weights must have the shape of x, {}, but has {}", x.shape(), weights->shape());
  }
  if (minlength < 0) throw InvalidArgument("minlength must be 0 or more, but is {}", minlength);
  const Value ids = AsIndices(x);
  if (x.count() > 0) {
    const Dim lowest = graph.ResolveDim(Reduce(kMinimum, Flatten(ids), {0}));
    if (lowest < 0) throw InvalidArgument("x must hold integers of 0 or more, but has {}", lowest);
  }
  HotCells cells(ids, Max(BinsFor(ids), minlength), -1);
  cells.Collapse(x.rank() - 1);
  return cells.Tallied(kAdd, weights ? Cast(*weights, CommonType({x, *weights})) : graph.Constant(1, DType::kInt32),
                       sparse);
}

}  // namespace

void DefineCountingOps(OpTable& table) {
  table.Family("Segments and encodings");
  table.Define("segment_sum(data, segment_ids, num_segments=None, sorted=False)",
               "The sum of the rows that have each id. A negative id drops its row.", Segments<kAdd>);
  table.Define("segment_max(data, segment_ids, num_segments=None, sorted=False)",
               "The maximum of the rows that have each id: -inf, or the lowest integer, if there are none.",
               Segments<kMaximum>);
  table.Define("segment_min(data, segment_ids, num_segments=None, sorted=False)",
               "The minimum of the rows that have each id: inf, or the highest integer, if there are none.",
               Segments<kMinimum>);
  table.Define("segment_prod(data, segment_ids, num_segments=None, sorted=False)",
               "The product of the rows that have each id.", Segments<kMultiply>);
  table.Define("one_hot(x, num_classes, axis=-1, dtype=None, sparse=False)",
               "A new axis with a 1 at each index, and all zeros for one that is out of range.", OneHot);
  table.Define("multi_hot(inputs, num_classes=None, axis=-1, dtype=None, sparse=False)",
               "A 1 for each class that occurs in a vector, or in each row. num_classes is required.", MultiHot);
  table.Define("bincount(x, weights=None, minlength=0, sparse=False)",
               "How often each of 0, 1, ... occurs in a vector or in each row, or the sum of its weights.", Bincount);
}

}  // namespace tensord::core
