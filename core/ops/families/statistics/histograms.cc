#include <optional>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/graph/sorting.h"
#include "core/ops/families/along_axis.h"
#include "core/ops/families/creation.h"
#include "core/ops/families/reals.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value Digitize(Value x, Value bins) {
  if (bins.rank() != 1) throw InvalidArgument("bins must be a vector, but has shape {}", bins.shape());
  if (bins.size(0) == 0) return Full(x.graph(), x.shape(), 0, DType::kInt32);
  const Value mirrored = Mirrored(bins, 0);
  const Value falls = SliceAxis(mirrored, 0, {0, 1}) < SliceAxis(bins, 0, {0, 1});
  const Value passed = SearchSorted(Where(falls, mirrored, bins), Flatten(x), Side::kRight);
  return Reshape(Cast(Where(falls, bins.size(0).value_or(0) - passed, passed), DType::kInt32), x.shape());
}

// In float64.
Value BinEdges(Value x, Dim bins, const Arg& range) {
  Value low = x.graph().Constant(0, DType::kFloat64);
  Value high = x.graph().Constant(1, DType::kFloat64);
  if (!range.is_none()) {
    const Value bounds = range.AsTensorOf(DType::kFloat64);
    const Tensor* given = range.argument().HasSymbol() ? nullptr : x.graph().Resolve(bounds);
    if (!MayEqual(bounds.shape(), {2}) || (given != nullptr && given->at(0).ToDouble() > given->at(1).ToDouble())) {
      range.Refuse("a pair of a lower bound and an upper one");
    }
    low = SliceAxis(bounds, 0, {0, 1});
    high = SliceAxis(bounds, 0, {1, 1});
  } else if (!(x.count() == 0)) {
    low = Cast(Reduce(ScalarOp::kMinimum, x, {0}), DType::kFloat64);
    high = Cast(Reduce(ScalarOp::kMaximum, x, {0}), DType::kFloat64);
  }
  const Value margin = Cast(Equal(low, high), DType::kFloat64) / 2;
  return Flatten(EvenlySpaced(low - margin, high + margin, bins + 1, true));
}

std::vector<Value> Histogram(Value x, Dim bins, const Arg& range) {
  if (bins < 1) throw InvalidArgument("bins must be at least 1, but is {}", bins);
  Graph& graph = x.graph();
  x = Flatten(ToReal(x));
  const Value edges = Cast(BinEdges(x, bins, range), x.dtype());
  // The first place counts what is below the edges, and the last what is above them or NaN.
  const Value is_top = Equal(x, SliceAxis(edges, 0, {bins, 1}));
  const Value places = Where(is_top, bins.value_or(1), SearchSorted(edges, x, Side::kRight));
  const Value counts =
      Scatter(Full(graph, {bins + 2}, 0, DType::kInt64), places, graph.Constant(1, DType::kInt64), 0, ScalarOp::kAdd);
  return {Cast(SliceAxis(counts, 0, {1, bins}), x.dtype()), edges};
}

}  // namespace

void DefineHistogramOps(OpTable& table) {
  table.Family("Statistics");
  table.Define("digitize(x, bins)", "For each element, the i with bins[i - 1] <= x < bins[i]. The bins may also fall.",
               Digitize);
  table.Define("histogram(x, bins=10, range=None)",
               "The counts in equal bins over a range, by default that of x, and the bins' edges. Both are floats.",
               Histogram);
}

}  // namespace tensord::core
