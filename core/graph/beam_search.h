#pragma once

#include <cstdint>
#include <utility>

#include "core/graph/graph.h"

namespace tensord::core {

// CTC's prefix search over log probabilities of (batch, frames, classes), of which an int64 vector says how many frames
// count. Gives the best labellings as int32 of (paths, batch, frames), padded with -1, and their log probabilities as
// (batch, paths). If there are too few, the others are empty and have -inf.
std::pair<Value, Value> BeamSearch(Value frames, Value lengths, int64_t width, int64_t paths, int64_t blank);

}  // namespace tensord::core
