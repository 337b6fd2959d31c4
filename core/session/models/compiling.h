#pragma once

#include "core/models/json.h"
#include "core/models/training/compilation.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

CompiledModel DescribeForCompiling(const Scope& scope, ObjectId model);

// Gives a model a new optimizer, and gives that. Throws Error(kInvalidArgument).
ObjectId CompileModel(ObjectEditor& objects, ObjectId model, const CompileChoices& choices);
ObjectId CompileModel(ObjectEditor& objects, ObjectId model, Json compilation);

// What a checked schedule gives after that many steps.
Tensor EvaluateSchedule(const Scope& scope, const Json& schedule, int64_t steps);

// Comes before training. Makes the slots that the model's trainable weights lack, as they do after a layer is built or
// unfrozen. Throws Error(kFailedPrecondition) if a learning rate that follows a schedule has been assigned.
void AddMissingSlots(ObjectEditor& objects, ObjectId model, ObjectId optimizer);

}  // namespace tensord::core
