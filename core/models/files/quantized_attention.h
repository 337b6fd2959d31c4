#pragma once

#include <string>
#include <vector>

#include "core/models/files/archive.h"
#include "core/models/json.h"

namespace tensord::core {

// Keras's `quantize` changes the parts of an attention layer but not its config, so only the file's weights tell of it.
// This adds to a model's checked description that such parts are quantised as its other layers are, and gives a warning
// if there are any. Throws Error(kInvalidArgument) if the other layers do not settle how.
std::vector<std::string> DescribeQuantizedAttention(Json& model, const Archive& archive);

}  // namespace tensord::core
