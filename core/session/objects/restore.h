#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/objects/load_report.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

// Throws what Bundle::Open does.
std::shared_ptr<const Bundle> OpenCheckpoint(const Files& files, const std::string& prefix, const Resources& resources,
                                             std::string_view alias = "");

struct RestoreOptions {
  std::string prefix;  // Empty restores nothing.
  bool create_save_counter = false;
  std::optional<LoadAssertion> require;  // It is checked before any value is read.
  bool keep_status = false;
  bool expect_partial = false;
  bool defer = true;
  std::string alias;  // What messages call the checkpoint, if not its prefix.
};

struct Restored {
  ObjectId root;
  ObjectId status;  // If it is to be kept, the caller names it.
  std::unique_ptr<const LoadReport> report;
};

// Restores a checkpoint into an object or a frozen saver. With kNoObject it builds a root, which the caller names.
// Throws Error(kFailedPrecondition) if the root has variables and none of them matches.
Restored RestoreCheckpoint(ObjectEditor& objects, ObjectId root, const RestoreOptions& options);

// How the load of a status stands now.
LoadReport ReportOn(const State& state, ObjectId status, const Resources& resources);

// Says how many variables it initialised.
int64_t InitializeOrRestore(ObjectEditor& objects, ObjectId status);

// Says how many loads waited on what `root` leads to.
int64_t CancelDeferredRestores(Editor& editor, ObjectId root);

}  // namespace tensord::core
