#pragma once

#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"
#include "core/graph/scan.h"

namespace tensord::core {

// For a loop from LoopOf and the gradients for its results: whether each state has a part in a result that has one.
// The others are not differentiated, so they need no gradient and their infinities do no harm.
std::vector<bool> StatesThatMatter(const Loop& loop, std::span<const Value> dys);

// A scan's Primitive::gradients, which come from one scan in the other direction.
std::vector<Value> ScanGradients(const Node& scan, std::span<const Value> dys, FunctionRef<bool(Value input)> wanted);

}  // namespace tensord::core
