#pragma once

#include "core/graph/graph.h"

namespace tensord::core {

// Whether a single bool is true, as Graph::Resolve finds it. If so, the plan being compiled still serves other calls,
// provided that it is true in those too. During inference the answer is no.
bool Assume(Value condition);

// For a Resolver: whether it is Assume that asks for this value.
bool IsAssumption(Value value);

}  // namespace tensord::core
