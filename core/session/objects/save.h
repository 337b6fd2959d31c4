#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

struct SaveOptions {
  std::string prefix;
  bool numbered = false;
  int64_t max_to_keep = 0;  // Zero keeps all.
  bool name_based = false;
  Files::Time expiry = Files::kNever;
  int for_keras = 0;              // Its major version.
  bool drop_unsupported = false;  // Saves objects that have a `lost_key`.
};

struct Saved {
  std::string prefix;
  std::vector<std::string> written_files;
  std::vector<std::string> deleted_files;
  std::vector<std::string> dropped_prefixes;
  int64_t save_counter = 0;
  int64_t variable_count = 0;
  int64_t bytes = 0;
};

using NewBlob = FunctionRef<std::unique_ptr<BlobWriter>()>;

// Writes what an object or a frozen saver leads to among the session's files, one blob at a time.
Saved SaveCheckpoint(ObjectEditor& objects, ObjectId root, const SaveOptions& options, NewBlob new_blob);

// What the state file of a directory lists, as whole prefixes. Both are empty if there is no such file.
struct NumberedCheckpoints {
  std::string latest;
  std::vector<std::string> all;  // Oldest first.
};
NumberedCheckpoints ListCheckpoints(const Files& files, std::string_view directory, const Resources& resources);

}  // namespace tensord::core
