#pragma once

#include "core/graph/graph.h"
#include "core/ops/families/common.h"

// The reductions that other families build on.
namespace tensord::core {

Value Sum(Value x, const Axes& axis, bool keepdims);
Value Mean(Value x, const Axes& axis, bool keepdims);

}  // namespace tensord::core
