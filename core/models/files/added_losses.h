#pragma once

#include "core/models/json.h"

namespace tensord::core {

// Keras 2 keeps what add_loss and add_metric compute among a model's layers. This takes out all that the outputs do not
// need, whatever it is, and makes a model that thereby loses a loss untrainable. The calls must be upgraded.
void DropAddedLosses(Json& config);

}  // namespace tensord::core
