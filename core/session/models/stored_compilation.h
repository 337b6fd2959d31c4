#pragma once

#include <string>
#include <vector>

#include "core/models/files/archive.h"
#include "core/models/json.h"
#include "core/session/objects/object_editor.h"
#include "core/session/scope.h"

// A model's training settings and its optimizer's state, on their way from a file and into one.
namespace tensord::core {

// Casts the value to the variable's dtype.
void AssignStored(ObjectEditor& objects, const Symbol& variable, const Tensor& value);

// `stored` is the `compile_config` of the file's model, or null.
void LoadCompilation(ObjectEditor& objects, const Archive& archive, Json stored, ObjectId model,
                     std::vector<std::string>& warnings);

// Gives `description` its `compile_config`, and `archive` the state of the optimizer `id`, unless that stands in for
// one that is not supported. Throws Error(kFailedPrecondition) if Keras 3 would make other steps.
void AddOptimizer(const Scope& scope, ObjectId model, ObjectId id, Json& description, Archive& archive);

}  // namespace tensord::core
