#pragma once

#include <cstdint>

#include "core/graph/settings.h"
#include "core/models/json.h"
#include "core/models/problems.h"
#include "core/objects/initializer.h"

// A layer as Keras serialises it: an object with `class_name` and `config`.
namespace tensord::core {

// Checks it and all that is in it, and leaves it in one form: with its class's first name, its dtype policy as a name,
// its quantisation as quantization.h says, and what it leaves to `settings` filled in.
void CheckLayerDescription(Json& description, const Settings& settings, Problems& problems);

// Whether a checked option, such as `activation`, is one.
bool IsLayerDescription(const Json& option);

// `input_axes` are those of a kernel of that rank, or none. Throws Error(kInvalidArgument).
Initializer ReadInitializer(const Json& identifier, const Ints& input_axes = {}, int64_t rank = 0);

}  // namespace tensord::core
