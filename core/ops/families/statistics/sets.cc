#include <array>
#include <optional>
#include <vector>

#include "core/base/error.h"
#include "core/graph/cumulative.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/graph/sorting.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/common.h"
#include "core/ops/families/gathering.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value IsIn(Value x1, Value x2, bool /*assume_unique*/, bool invert) {
  if (x2.count() == 0) return Full(x1.graph(), x1.shape(), invert, DType::kBool);
  const Value members = Cast(Flatten(x2), CommonType({x1, x2}));
  const Value sorted = Sort(members);
  const Value place = Minimum(SearchSorted(sorted, Flatten(x1), Side::kLeft), x2.count().value_or(1) - 1);
  const Value nearest = Reshape(Gather(sorted, place, 0), x1.shape());
  return invert ? NotEqual(nearest, x1) : Equal(nearest, x1);
}

// A key for each column of a matrix, which orders them by their first elements, then by their second, and so on. Each
// round ranks the elements within their rows, and merges the rows in pairs.
Value ColumnKeys(Value x) {
  const Dim columns = x.size(1);
  if (x.size(0) == 0) return Full(x.graph(), {columns}, 0, DType::kInt64);
  while (x.size(0) > 1) {
    const Dim pairs = CeilDivide(x.size(0), 2);
    const Value ranks = SearchSorted(Sort(x), x, Side::kLeft);
    const Value even = Embed(ranks, {pairs * 2, columns}, WholeRegion(ranks.shape()));
    x = SliceAxis(even, 0, {0, pairs, 2}) * columns.value_or(1) + SliceAxis(even, 0, {1, pairs, 2});
  }
  return Reshape(x, {columns});
}

// For the sorted columns of a matrix, the number of the run of equal ones that each is in. NaN equals nothing.
Value NumberRuns(Value sorted) {
  const Dim gaps = Max(sorted.size(1) - 1, 0);
  const Value changes = ~All(Equal(SliceAxis(sorted, 1, {0, gaps}), SliceAxis(sorted, 1, {1, gaps})), Ints{0}, false);
  return CumulativeSum(Embed(Cast(changes, DType::kInt64), {sorted.size(1)}, {{1, gaps}}));
}

Results UniqueSlices(Value x, bool /*sorted*/, bool return_index, bool return_inverse, bool return_counts,
                     std::optional<int64_t> axis, std::optional<Dim> size, const Arg& fill_value) {
  if (size && *size < 0) throw InvalidArgument("size must be 0 or more, but is {}", *size);
  Graph& graph = x.graph();
  const Value slices = axis ? x : Flatten(x);
  const int64_t along = NormalizeAxis(axis.value_or(0), slices.rank());
  const Dim count = slices.size(along);
  const Shape one_slice = Splice(slices.shape(), along, along + 1, {1});
  const Value columns = Reshape(MoveAxesLast(slices, {along}), {ElementCount(one_slice), count});
  const Value order = ArgSort(ColumnKeys(columns));
  if (!size) graph.Resolve(order);  // Both the number of runs and the results need it, and sorting is slow.
  const Value runs = NumberRuns(Gather(columns, order, 1));
  if (!size) size = count == 0 ? count : graph.ResolveDim(Reduce(ScalarOp::kMaximum, runs, {0})) + 1;

  // A run that does not exist has the filling, which is put after the last slice, and the index of the first run.
  const Value begins = SearchSorted(runs, Iota(graph, *size), Side::kLeft);
  const Value counts = SearchSorted(runs, Iota(graph, *size), Side::kRight) - begins;
  const Value firsts = Gather(Embed(order, {count + 1}, {{0, count}}), Where(counts > 0, begins, 0), 0);
  const Value fill = fill_value.is_none() ? graph.Constant(0, x.dtype()) : fill_value.AsTensorOf(x.dtype());
  const Value filling = InsertAxis(BroadcastTo(fill, Splice(one_slice, along, along + 1, {})), along);
  std::vector results{Gather(Concatenate(std::array{slices, filling}, along), Where(counts > 0, firsts, -1), along)};

  if (return_index) results.push_back(Cast(firsts, DType::kInt32));
  if (return_inverse) {
    const Value inverse = Scatter(Full(graph, {count}, 0, DType::kInt32), order, runs, 0, std::nullopt);
    results.push_back(axis ? inverse : Reshape(inverse, x.shape()));
  }
  if (return_counts) results.push_back(Cast(counts, DType::kInt32));
  return results.size() == 1 ? Results(results.front()) : Results(results);
}

}  // namespace

void DefineSetOps(OpTable& table) {
  table.Family("Sorting and searching");
  table.Define("isin(x1, x2, assume_unique=False, invert=False)",
               "Whether each element of x1 occurs in x2, or with invert does not.", IsIn);
  table.Define(
      "unique(x, sorted=True, return_index=False, return_inverse=False, return_counts=False, axis=None, "
      "size=None, fill_value=None)",
      "The distinct elements or slices, always sorted, and cut or padded to `size`; then the indices and counts asked "
      "for.",
      UniqueSlices);
}

}  // namespace tensord::core
