#pragma once

#include <cstdint>
#include <span>

#include "core/graph/graph.h"

// Blocks of a fixed size whose place is known only when a plan runs. `starts` has an int64 scalar for each axis, and a
// negative one counts from the end. Each function is the other's gradient.
namespace tensord::core {

// What becomes of a block that does not lie within its tensor.
enum class Overhang : uint8_t {
  kRefuse,      // The evaluation fails.
  kMoveInside,  // It is taken from the nearest place where it does, as in XLA.
};

Value DynamicSlice(Value x, std::span<const Value> starts, Shape lengths, Overhang overhang);

// `base` with `block`, of the same dtype and rank, in place of what was there. It costs only the block if nothing else
// needs `base`.
Value UpdateSlice(Value base, std::span<const Value> starts, Value block, Overhang overhang);
// If so, its first input is the base.
bool IsUpdateSlice(Value x);

// Throws Error(kInvalidArgument).
[[noreturn]] void FailBlockOutside(const Shape& lengths, const Shape& starts, const Shape& whole);

}  // namespace tensord::core
