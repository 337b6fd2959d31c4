#pragma once

#include <string>

#include "core/models/files/archive.h"
#include "core/objects/object.h"
#include "core/session/scope.h"

namespace tensord::core {

// What a .keras file of the model holds. Throws Error(kFailedPrecondition) if Keras 3 could not express it.
Archive ArchiveModel(const Scope& scope, ObjectId model, bool with_compilation);

// A layer's config in JSON, as `get_config` gives it.
std::string ConfigText(const Scope& scope, ObjectId layer);

}  // namespace tensord::core
