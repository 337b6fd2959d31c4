#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "core/graph/arithmetic.h"

namespace tensord::core {

// The index among `size` that one outside comes to, when the axis is mirrored at both ends again and again. The mirrors
// stand on the first and the last element, or with `repeats_edge` just beyond them.
Value MirroredIndex(Value index, Dim size, bool repeats_edge);

// `x` between two margins of its own slices. `fold` takes their indices, which lie outside, to those of the slices.
Value ExtendAxis(Value x, int64_t axis, Dim before, Dim after, FunctionRef<Value(Value index)> fold);

}  // namespace tensord::core
