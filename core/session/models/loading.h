#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/graph/settings.h"
#include "core/models/files/archive.h"
#include "core/session/models/traced_file.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

struct LoadedModel {
  ObjectId id;
  std::vector<std::string> warnings;  // What was left out or assumed, and a Keras that is too new.
};

// Makes the model that a file holds, which the caller has to name. Throws Error(kInvalidArgument), listing all that is
// not supported. Without a `precision`, it computes as the file says.
LoadedModel LoadModel(ObjectEditor& objects, const Archive& archive, bool with_compilation,
                      std::optional<Precision> precision = {});

// What a model file of any format holds.
using ModelContents = std::variant<Archive, TracedFile>;

// Tells the format by content. Throws what ReadArchive and ReadTracedFile do.
ModelContents ReadModel(const ModelFile& file, bool with_compilation, const Resources& resources);
LoadedModel LoadModel(ObjectEditor& objects, const ModelContents& contents, bool with_compilation,
                      std::optional<Precision> precision);

}  // namespace tensord::core
