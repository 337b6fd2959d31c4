#pragma once

#include <optional>

#include "core/graph/settings.h"
#include "core/session/models/traced_file.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

// Makes the model that a file holds, which the caller has to name. It shares the values. A `precision` is for all
// its functions but `train_step`. Throws Error(kInvalidArgument).
ObjectId LoadTracedModel(ObjectEditor& objects, const TracedFile& file, std::optional<Precision> precision = {});

// Gives a traced model the file's weights, in order. Throws Error(kInvalidArgument) unless they have the same types.
void LoadTracedWeights(ObjectEditor& objects, ObjectId model, const TracedFile& file);

}  // namespace tensord::core
