#pragma once

#include <cstdint>

#include "core/graph/attention.h"
#include "core/graph/graph.h"

namespace tensord::core {

// Adds the tests that a bool of (groups..., queries..., keys) is made of. So a causal mask, and its conjunction with
// one of padding, need not be written out for each pair of a query and a key.
void AddTestsOf(Value mask, int64_t group_axes, KeyVisibility& visibility);

}  // namespace tensord::core
