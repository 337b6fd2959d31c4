#pragma once

#include "core/graph/graph.h"
#include "core/kernels/kernel_set.h"

namespace tensord::core {

// Whether a graph with this node is worth searching for what follows.
bool MayBeNarrowed(const Node& node);

// For a product or a convolution: the same on narrow numbers, if its factors were widened from those or its precision
// allows them, and if that is faster with these kernels. Otherwise an empty Value. The result has no gradient.
Value OnNarrowNumbers(Value y, const KernelSet& kernels);

}  // namespace tensord::core
