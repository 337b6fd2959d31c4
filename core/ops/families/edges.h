#pragma once

#include <cstdint>

#include "core/graph/arithmetic.h"

namespace tensord::core {

// The index among `size` that one outside comes to, when the axis is mirrored at both ends again and again. The mirrors
// stand on the first and the last element, or with `repeats_edge` just beyond them.
inline Value MirroredIndex(Value index, Dim size, bool repeats_edge) {
  const int64_t repeats = repeats_edge ? 1 : 0;
  const int64_t period = Max(2 * (size - 1 + repeats), 1).value_or(1);
  const Value phase = index % period;
  return Minimum(phase, period - repeats - phase);
}

}  // namespace tensord::core
