#pragma once

#include <span>
#include <vector>

#include "core/runtime/fuse.h"
#include "core/runtime/plan.h"
#include "core/runtime/simplify.h"

namespace tensord::core {

// The step for the group that ends in the stored operation `root`, which is no loop. `slots` has those of the stored
// operations.
Step BuildStep(const Dag& dag, const Fusion& fusion, std::span<const int> slots, const KernelSet& kernels, int root,
               std::vector<Step::Result> results);

}  // namespace tensord::core
