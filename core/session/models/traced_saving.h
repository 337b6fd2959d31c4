#pragma once

#include "core/objects/object.h"
#include "core/session/models/traced_file.h"
#include "core/session/scope.h"

namespace tensord::core {

// What a .tensord file of a traced model holds. It shares the values. `with_training` is as for ReadTracedFile.
TracedFile ArchiveTracedModel(const Scope& scope, ObjectId model, bool with_training);

}  // namespace tensord::core
