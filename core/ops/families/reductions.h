#pragma once

#include <optional>

#include "core/graph/graph.h"
#include "core/ops/families/common.h"

// The reductions that other families build on.
namespace tensord::core {

Value Sum(Value x, const Axes& axis, bool keepdims);
Value Mean(Value x, const Axes& axis, bool keepdims);
Value Product(Value x, const Axes& axis, bool keepdims, std::optional<DType> dtype);
Value All(Value x, const Axes& axis, bool keepdims);
Value ArgMax(Value x, std::optional<int64_t> axis, bool keepdims);
Value ArgMin(Value x, std::optional<int64_t> axis, bool keepdims);

}  // namespace tensord::core
