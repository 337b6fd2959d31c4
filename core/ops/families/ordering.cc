#include <array>
#include <vector>

#include "core/base/error.h"
#include "core/graph/cumulative.h"
#include "core/graph/indexing.h"
#include "core/graph/sorting.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/gathering.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value TakeFromRows(Value x, Value indices) { return TakeAlongAxis(x, indices, x.rank() - 1); }

Value Argsort(Value x, std::optional<int64_t> axis) {
  return Cast(AlongAxis(x, x.rank() > 0 ? axis : std::nullopt, ArgSort), DType::kInt32);
}

std::vector<Value> TopK(Value x, Dim k, bool /*sorted*/, bool /*is_stable*/) {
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

// As in Keras, the `count` smallest come in order of size, and the others in their order in the row.
Value PartitionRows(Value x, Dim count) {
  Graph& graph = x.graph();
  const int64_t last = x.rank() - 1;
  const Value smallest = ArgSmallest(x, count);

  const Shape one_column = Splice(x.shape(), last, x.rank(), {1});
  const Value rows = Reshape(Iota(graph, ElementCount(one_column)), one_column);
  const Value is_left =
      Reshape(Scatter(Full(graph, {x.count()}, 1, DType::kInt64), rows * x.size(last).value_or(1) + smallest,
                      graph.Constant(0, DType::kInt64), 0, std::nullopt),
              x.shape());
  const Dim left = x.size(last) - count;
  // Each of the others goes to its place among them, and the smallest to a spare column.
  const Shape with_spare = Splice(x.shape(), last, x.rank(), {left + 1});
  const Value turns = Where(Equal(is_left, 0), left.value_or(0), CumulativeSum(is_left) - 1);
  const Value placed = Scatter(Full(graph, {ElementCount(with_spare)}, 0, DType::kInt64),
                               rows * (left + 1).value_or(1) + turns, Iota(graph, x.size(last)), 0, std::nullopt);
  const Value others = SliceAxis(Reshape(placed, with_spare), last, {0, left});
  return Reshape(Concatenate(std::array{smallest, others}, last), x.shape());
}

Value Argpartition(Value x, int64_t kth, std::optional<int64_t> axis) {
  if (!axis) x = Flatten(x);
  const int64_t along = NormalizeAxis(axis.value_or(0), x.rank());
  const Dim size = x.size(along);
  if (kth >= size || kth < 0 - size) throw InvalidArgument("kth is {}, which is out of range for size {}", kth, size);
  const Value indices = PartitionRows(MoveAxesLast(x, {along}), (kth < 0 ? size + kth : kth) + 1);
  return Cast(MoveAxis(indices, x.rank() - 1, along), DType::kInt32);
}

}  // namespace

void DefineOrderingOps(OpTable& table) {
  table.Family("Sorting and searching");
  table.Define("sort(x, axis=-1)", "Sorts along an axis, with NaN last. None flattens x.",
               [](Value x, std::optional<int64_t> axis) { return AlongAxis(x, axis, Sort); });
  table.Define("argsort(x, axis=-1)", "The indices that sort along an axis, with the lowest first among equals.",
               Argsort);
  table.Define("top_k(x, k, sorted=True, is_stable=True)",
               "The k largest along the last axis, always from the largest down, and their indices.", TopK);
  table.Define("in_top_k(targets, predictions, k)",
               "Whether fewer than k predictions are above that for the target class.", InTopK);
  table.Define("searchsorted(sorted_sequence, values, side='left')",
               "Where each value would go in a sorted vector: before its equals, or with 'right' after them.", Search);
  table.Define("argpartition(x, kth, axis=-1)",
               "Indices along an axis that put element kth in its sorted place, with the smaller ones before it.",
               Argpartition);
}

}  // namespace tensord::core
