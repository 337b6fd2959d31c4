#pragma once

#include "core/session/models/traced_file.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

// Makes the model that a file holds, which the caller has to name. It shares the values. Throws
// Error(kInvalidArgument).
ObjectId LoadTracedModel(ObjectEditor& objects, const TracedFile& file);

// Gives a traced model the file's weights, in order. Throws Error(kInvalidArgument) unless they have the same types.
void LoadTracedWeights(ObjectEditor& objects, ObjectId model, const TracedFile& file);

}  // namespace tensord::core
