#include <cmath>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/sorting.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/gathering.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value TakeFromRows(Value x, Value indices) { return TakeAlongAxis(x, indices, x.rank() - 1); }

Value SortRows(Value x) { return TakeFromRows(x, ArgSort(x)); }

Value Argsort(Value x, std::optional<int64_t> axis) {
  return Cast(AlongAxis(x, x.rank() > 0 ? axis : std::nullopt, ArgSort), DType::kInt32);
}

std::vector<Value> TopK(Value x, Dim k, bool /*sorted*/) {
  const Value indices = ArgLargest(x, k);
  return {TakeFromRows(x, indices), Cast(indices, DType::kInt32)};
}

Value InTopK(Value targets, Value predictions, int64_t k) {
  if (targets.rank() + 1 != predictions.rank()) {
    throw InvalidArgument("targets of shape {} must have one class for each row of predictions of shape {}",
                          targets.shape(), predictions.shape());
  }
  const int64_t last = targets.rank();
  const Value score = TakeFromRows(predictions, InsertAxis(targets, last));
  return RemoveAxes((Sum(predictions > score, Ints{last}, true) < k) & ~IsNan(score), {last});
}

Value Search(Value sorted_sequence, const Operand& values, const Arg& side) {
  if (sorted_sequence.rank() != 1) {
    throw InvalidArgument("sorted_sequence must be a vector, but has shape {}", sorted_sequence.shape());
  }
  // A number is compared as it is, not after wrapping to a narrow integer dtype.
  const DType common = CommonType({sorted_sequence, values});
  const bool fits = values.number() == nullptr || values.number()->FitsIn(common);
  const Value sought = Cast(side.graph(), values, fits ? common : DType::kFloat64);
  const Side end = side.OneOf({"left", "right"}) == "left" ? Side::kLeft : Side::kRight;
  return Cast(Reshape(SearchSorted(sorted_sequence, Flatten(sought), end), sought.shape()), DType::kInt32);
}

// The last axis stays, with size 1.
Value MedianOfRows(Value rows) {
  const int64_t last = rows.rank() - 1;
  const Dim length = rows.size(last);
  if (length == 0) return Full(rows.graph(), Splice(rows.shape(), last, last + 1, {1}), NAN, rows.dtype());
  const Value order = ArgSort(rows);
  const auto ranked = [&](Dim place) { return TakeFromRows(rows, SliceAxis(order, last, {place, 1})); };
  const Value middle = length % 2 == 1 ? ranked(length / 2) : ranked(length / 2 - 1) * 0.5 + ranked(length / 2) * 0.5;
  return Where(IsNan(ranked(length - 1)), NAN, middle);
}

Value Median(Value x, const Axes& axis, bool keepdims) {
  const Ints axes = AxesOf(x, axis);
  const int64_t kept = x.rank() - std::ssize(axes);
  const Value moved = MoveAxesLast(ToFloat(x), axes);
  const Dim length = ElementCount(SubShape(moved.shape(), kept, x.rank()));
  const Value medians = MedianOfRows(Widen(Reshape(moved, Splice(moved.shape(), kept, x.rank(), {length}))));
  Shape shape = x.shape();
  for (const int64_t reduced : axes) shape[reduced] = 1;
  return Keep(keepdims, Reshape(Cast(medians, moved.dtype()), shape), axes);
}

}  // namespace

void DefineOrderingOps(OpTable& table) {
  table.Family("Sorting and searching");
  table.Define("sort(x, axis=-1)", "Sorts along an axis, with NaN last. None flattens x.",
               [](Value x, std::optional<int64_t> axis) { return AlongAxis(x, axis, SortRows); });
  table.Define("argsort(x, axis=-1)", "The indices that sort along an axis, with the lowest first among equals.",
               Argsort);
  table.Define("top_k(x, k, sorted=True)",
               "The k largest along the last axis, always from the largest down, and their indices.", TopK);
  table.Define("in_top_k(targets, predictions, k)",
               "Whether fewer than k predictions are above that for the target class.", InTopK);
  table.Define("searchsorted(sorted_sequence, values, side='left')",
               "Where each value would go in a sorted vector: before its equals, or with 'right' after them.", Search);
  table.Define("median(x, axis=None, keepdims=False)", "The middle element, or the mean of the middle two.", Median);
}

}  // namespace tensord::core
