#pragma once

#include "core/base/memory_budget.h"
#include "core/models/files/archive.h"

namespace tensord::core {

// Makes the weights fit the model that UpgradeModel makes of the config. That concerns CuDNN's layers, pipelines, and
// layers that only an added loss uses. It leaves alone what it does not understand, for loading to refuse, but throws
// Error(kInvalidArgument) for Theano's kernels without a config.
void UpgradeWeights(Archive& archive, MemoryBudget& memory);

}  // namespace tensord::core
