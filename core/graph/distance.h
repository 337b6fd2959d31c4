#pragma once

#include <cstdint>
#include <optional>

#include "core/graph/graph.h"

namespace tensord::core {

// For two single integers that depend on a plan's inputs: `to - from`, if the way in which they are computed shows it
// to be the same whatever those are, as for `2 * i` and `2 * (i + 1)`. It supposes that nothing overflows.
std::optional<int64_t> FixedDistance(Value from, Value to);

}  // namespace tensord::core
