#pragma once

#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"

// Loops whose number of steps the plan need not know. Each gives its final states. `step` is an int64 scalar from 0.
namespace tensord::core {

// Gives the next states, which have the same types.
using LoopStep = FunctionRef<std::vector<Value>(Value step, std::span<const Value> states)>;

// Goes on while `proceeds` gives a true bool scalar. It has no gradient.
std::vector<Value> WhileLoop(std::span<const Value> initial,
                             FunctionRef<Value(Value step, std::span<const Value> states)> proceeds, LoopStep advance);

// Takes `count` steps, an int64 scalar that is not negative.
std::vector<Value> CountedLoop(Value count, std::span<const Value> initial, LoopStep advance);

}  // namespace tensord::core
