#pragma once

#include "core/models/json.h"
#include "core/models/training/compilation.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

// Gives a model a new optimizer, and gives that. Throws Error(kInvalidArgument).
ObjectId CompileModel(ObjectEditor& objects, ObjectId model, const CompileChoices& choices);
ObjectId CompileModel(ObjectEditor& objects, ObjectId model, Json compilation);

// Makes the slots that the model's trainable weights lack, as they do after a layer is built or unfrozen.
void AddMissingSlots(ObjectEditor& objects, ObjectId model, ObjectId optimizer);

}  // namespace tensord::core
