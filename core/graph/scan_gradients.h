#pragma once

#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/gradients.h"
#include "core/graph/graph.h"

namespace tensord::core {

// The gradients for all inputs of a scan, given those for some of its results, from one scan in the other direction.
// One is empty if it is zero, and may be if it is not `wanted`.
std::vector<Value> ScanGradients(Value scan, std::span<const Seed> results, FunctionRef<bool(Value input)> wanted);

}  // namespace tensord::core
