#include "core/graph/sorting.h"

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"
#include "core/kernels/sorting.h"

namespace tensord::core {
namespace {

// Its attribute is whether it sorts in descending order.
constexpr Primitive kArgSort{
    .name = "argsort",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          ArgSortRows(call.context, call.inputs[0], call.attributes[0] != 0, call.result());
        },
};

// Each element's gradient goes back to the place that it came from.
Value SortGradient(Value y, Value dy, size_t /*input*/) {
  const Value order = ArgSort(y.input(0));
  const Shape one_column = Splice(y.shape(), y.rank() - 1, y.rank(), {1});
  const Value row_starts = Reshape(Iota(y.graph(), ElementCount(one_column)), one_column) * y.size(-1).value();
  return Reshape(Scatter(Flatten(FullLike(y, 0)), row_starts + order, dy, 0, ScalarOp::kAdd), y.shape());
}

constexpr Primitive kSort{
    .name = "sort",
    .gradient = SortGradient,
    .kernel = [](const KernelCall& call) { SortRows(call.context, call.inputs[0], call.result()); },
};

constexpr Primitive kSearchSorted{
    .name = "search_sorted",
    .gradient = NoGradient,
    .kernel =
        [](const KernelCall& call) {
          const bool or_equal = static_cast<Side>(call.attributes[0]) == Side::kRight;
          SearchRows(call.context, call.inputs[0], call.inputs[1], or_equal, call.result());
        },
};

Value ArgFirst(Value x, Dim count, bool descending) {
  if (const Dim length = x.size(-1); count < 0 || count > length) {
    throw InvalidArgument("cannot take {} elements from each row of shape {}; ask for 0 to {}", count, x.shape(),
                          length);
  }
  return x.graph().Add(kArgSort, {Widen(x)}, DType::kInt64, Splice(x.shape(), x.rank() - 1, x.rank(), {count}),
                       {descending ? 1 : 0});
}

}  // namespace

Value Sort(Value x) { return Cast(x.graph().Add(kSort, {Widen(x)}, ComputeType(x.dtype()), x.shape()), x.dtype()); }

Value ArgSort(Value x) { return ArgSmallest(x, x.size(-1)); }

Value ArgSmallest(Value x, Dim count) { return ArgFirst(x, count, /*descending=*/false); }

Value ArgLargest(Value x, Dim count) { return ArgFirst(x, count, /*descending=*/true); }

Value SearchSorted(Value sorted, Value values, Side side) {
  assert(MayEqual(SubShape(sorted.shape(), 0, sorted.rank() - 1), SubShape(values.shape(), 0, values.rank() - 1)));
  const DType dtype = CommonType({sorted, values});
  return sorted.graph().Add(kSearchSorted, {Widen(Cast(sorted, dtype)), Widen(Cast(values, dtype))}, DType::kInt64,
                            values.shape(), {static_cast<int64_t>(side)});
}

}  // namespace tensord::core
