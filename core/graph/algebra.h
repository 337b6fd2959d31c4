#pragma once

#include <span>
#include <vector>

#include "core/graph/graph.h"

namespace tensord::core {

// The same outputs by formulas that cost less. They give the same bits, but for the sign of a zero, and have no regard
// for gradients: so this is for a finished graph, whose sizes are known. The graph may grow by a copy of their
// ancestors, so it is not for each value that is asked for on the way.
std::vector<Value> InCheaperForms(std::span<const Value> outputs, const Cancellation& cancellation);

}  // namespace tensord::core
