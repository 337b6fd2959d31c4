#include "core/ops/families/edges.h"

#include <array>

#include "core/graph/indexing.h"
#include "core/graph/views.h"

namespace tensord::core {

Value MirroredIndex(Value index, Dim size, bool repeats_edge) {
  const int64_t repeats = repeats_edge ? 1 : 0;
  const int64_t period = Max(2 * (size - 1 + repeats), 1).value_or(1);
  const Value phase = index % period;
  return Minimum(phase, period - repeats - phase);
}

Value ExtendAxis(Value x, int64_t axis, Dim before, Dim after, FunctionRef<Value(Value index)> fold) {
  const auto margin = [&](Dim start, Dim length) {
    return Gather(x, fold(Iota(x.graph(), length) + start.value_or(0)), axis);
  };
  return Concatenate(std::array{margin(0 - before, before), x, margin(x.size(axis), after)}, axis);
}

}  // namespace tensord::core
