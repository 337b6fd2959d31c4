#pragma once

#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"

namespace tensord::core {

// A scan's Primitive::gradients, which come from one scan in the other direction.
std::vector<Value> ScanGradients(const Node& scan, std::span<const Value> dys, FunctionRef<bool(Value input)> wanted);

}  // namespace tensord::core
