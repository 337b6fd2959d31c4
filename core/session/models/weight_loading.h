#pragma once

#include <string>
#include <vector>

#include "core/models/files/archive.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

// Keras's `load_weights`: gives a model's weights the values in a file, and returns warnings of what it left out.
// Throws Error(kInvalidArgument) unless the two fit, and Error(kFailedPrecondition) if the model is not built.
std::vector<std::string> LoadWeights(ObjectEditor& objects, ObjectId model, const Archive& archive);

}  // namespace tensord::core
