#include "core/graph/indexing.h"
#include "core/graph/sorting.h"
#include "core/ops/families/common.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value IsIn(Value x1, Value x2, bool /*assume_unique*/, bool invert) {
  if (x2.count() == 0) return Full(x1.graph(), x1.shape(), invert, DType::kBool);
  const Value members = Cast(Flatten(x2), CommonType({x1, x2}));
  const Value sorted = Gather(members, ArgSort(members), 0);
  const Value place = Minimum(SearchSorted(sorted, Flatten(x1), Side::kLeft), x2.count().value_or(1) - 1);
  const Value nearest = Reshape(Gather(sorted, place, 0), x1.shape());
  return invert ? NotEqual(nearest, x1) : Equal(nearest, x1);
}

}  // namespace

void DefineSetOps(OpTable& table) {
  table.Family("Sorting and searching");
  table.Define("isin(x1, x2, assume_unique=False, invert=False)",
               "Whether each element of x1 occurs in x2, or with invert does not.", IsIn);
}

}  // namespace tensord::core
