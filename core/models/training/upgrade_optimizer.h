#pragma once

#include "core/models/json.h"
#include "core/models/problems.h"
#include "core/models/training/compiled_model.h"

// The optimizers in files of Keras 2.
namespace tensord::core {

// Takes the package off a class's name, as in "Custom>Adam".
void UpgradeOptimizerName(Json& optimizer);

// Whether it is of the kind that came before Keras 2.11, and is `optimizers.legacy` since.
bool IsLegacyOptimizer(const Json& optimizer);

// Rewrites its options as Keras 3's. Adds to `problems` where no options would make the same steps.
void UpgradeOptimizer(Json& optimizer, const CompiledModel& model, Problems& problems);

}  // namespace tensord::core
