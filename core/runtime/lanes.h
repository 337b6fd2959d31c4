#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/graph/scan.h"

namespace tensord::core {

// A loop whose steps are too short to share among threads can still be shared by its batch, if no sample bears on
// another: each thread takes a lane of samples through many steps, and they exchange nothing.
struct Lanes {
  int64_t count;
  int64_t steps_at_once;       // Between checkpoints.
  std::vector<Value> outputs;  // The body's, for one lane.
  std::vector<bool> divided;   // For each operand of the loop, whether a lane has just its own part.
};

// `outputs` are values of the loop's body. No bit of a result changes.
std::optional<Lanes> DivideIntoLanes(const Loop& loop, std::span<const Value> outputs, int threads,
                                     const Cancellation& cancellation);

}  // namespace tensord::core
