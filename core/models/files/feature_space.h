#pragma once

#include "core/base/memory_budget.h"
#include "core/models/files/archive.h"

namespace tensord::core {

// Rewrites a file that holds a FeatureSpace as one of the Functional model that its get_inputs and get_encoded_features
// make. It leaves any other as it is. Throws Error(kInvalidArgument).
void UnfoldFeatureSpace(Archive& archive, MemoryBudget& memory);

}  // namespace tensord::core
