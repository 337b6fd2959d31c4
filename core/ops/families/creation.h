#pragma once

#include "core/graph/graph.h"

namespace tensord::core {

// `count` points along a new first axis, evenly spaced between floats that broadcast. `last` is one if `endpoint`.
Value EvenlySpaced(Value first, Value last, Dim count, bool endpoint);

}  // namespace tensord::core
