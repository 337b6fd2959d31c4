#pragma once

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/models/files/archive.h"
#include "core/models/json.h"
#include "core/objects/object_graph.h"

// The vocabularies that a .keras file has beside its config, with their weights for tf_idf.
namespace tensord::core {

// Shows `redefine` each layer whose config lacks its vocabulary, with a definition that has it. Throws
// Error(kInvalidArgument) if the file does not.
void MatchVocabularies(const ObjectGraph& objects, ObjectId model, const Archive& archive, const Resources& resources,
                       FunctionRef<void(ObjectId layer, Json definition)> redefine);

// Adds those of a model, and grows `charge` by what they take.
void AddVocabularies(const ObjectGraph& objects, ObjectId model, const Resources& resources, Archive& archive,
                     Charge& charge);

}  // namespace tensord::core
