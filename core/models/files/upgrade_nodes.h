#pragma once

#include "core/models/json.h"

namespace tensord::core {

// Rewrites the names, calls and TensorFlow ops in the config of a Keras 2 model, whose `layers` is a list.
void UpgradeNodes(Json& config);

}  // namespace tensord::core
