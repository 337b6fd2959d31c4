#pragma once

#include <string_view>

#include "core/models/json.h"

namespace tensord::core {

// Rewrites a model from any file as Keras 3 would describe it in a .keras file. It takes any JSON, and leaves alone
// what it does not understand, for the check that follows to refuse. Throws Error(kInvalidArgument) for a layer that
// this Keras computed in a way that is not supported.
void UpgradeModel(Json& description, std::string_view keras_version);

}  // namespace tensord::core
