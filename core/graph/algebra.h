#pragma once

#include <span>
#include <vector>

#include "core/graph/graph.h"
#include "core/kernels/kernel_set.h"

namespace tensord::core {

// The same outputs by formulas that cost less. They may round otherwise, and have no regard
// for gradients: so this is for a finished graph, whose sizes are known. The graph may grow by a copy of their
// ancestors, so it is not for each value that is asked for on the way.
std::vector<Value> InCheaperForms(std::span<const Value> outputs, const KernelSet& kernels,
                                  const Cancellation& cancellation);

}  // namespace tensord::core
