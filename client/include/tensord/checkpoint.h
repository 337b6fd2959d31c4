#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensord/files.h"
#include "tensord/load_status.h"
#include "tensord/object.h"
#include "tensord/shape.h"
#include "tensord/timeout.h"

// Checkpoints in TensorFlow's format. One is known by its prefix: its files are PREFIX.index and PREFIX.data-*.
namespace tensord {

enum class Storage : std::uint8_t {
  kLocal,    // The prefix is a path on this machine, and the library moves the files.
  kSession,  // The prefix is among the session's files, and nothing leaves the server.
};

struct WriteOptions {
  Storage storage = Storage::kLocal;
  bool name_based = false;  // Each variable goes under its own name, with no graph, as in TensorFlow 1.
  ProgressCallback progress;
  std::optional<Timeout> timeout;  // For each call or chunk. The client's own if absent.
  int for_keras = 0;               // If 2 or 3, layers, models and optimizers get the keys that this Keras looks for.
  bool drop_unsupported = false;   // Saves objects that were built without their checkpoint's tables.
};

struct SaveOptions {
  Storage storage = Storage::kLocal;
  int max_to_keep = 0;  // Of the checkpoints that the state file lists, all older ones are deleted. Zero keeps all.
  bool name_based = false;
  ProgressCallback progress;
  std::optional<Timeout> timeout;
  int for_keras = 0;
  bool drop_unsupported = false;
};

struct RestoreOptions {
  Storage storage = Storage::kLocal;
  // Unless this holds, the restore throws FailedPreconditionError and changes nothing.
  std::optional<LoadAssertion> require;
  bool expect_partial = false;
  bool defer = true;  // Saved values that nothing takes wait for their edge to be added.
  ProgressCallback progress;
  std::optional<Timeout> timeout;
  // Called when the last copy of the status goes, if the restore is still partial and that was not expected. Without it
  // the warning goes to standard error.
  std::function<void(const std::string&)> on_warning;
};

struct MetadataOptions {
  Storage storage = Storage::kLocal;
  ProgressCallback progress;
};

// What a checkpoint holds. Objects refer to each other by their places in `objects`.
struct CheckpointMetadata {
  struct Edge {
    std::string name;
    std::int64_t child;
  };
  struct Attribute {
    std::string name;       // "VARIABLE_VALUE" for a variable.
    std::string full_name;  // The variable's own name.
    std::string key;
  };
  struct Slot {
    std::int64_t variable;
    std::string name;
    std::int64_t slot;
  };
  struct SavedObject {
    std::vector<Edge> children;
    std::vector<Attribute> attributes;
    std::vector<Slot> slots;
  };
  struct Entry {
    std::string key;
    std::string dtype;  // It may be one that tensord lacks, such as "string".
    Shape shape;
    bool supported;
  };

  std::vector<SavedObject> objects;  // The root first.
  std::vector<Entry> entries;        // In order of key.
  std::string text;                  // A print-out for people; its layout may change.
};

// Writes and reads the checkpoints of one root. It is cheap to copy, and any thread may use it.
class Saver {
 public:
  // Writes exactly `prefix`, which it returns, and changes no variable. Local folders are created as needed, and local
  // files replace an earlier checkpoint only once all of them are on the disk.
  std::string Save(std::string_view prefix, const WriteOptions& options = {}) const;
  // As Checkpoint::Read.
  LoadStatus Restore(std::string_view prefix, const RestoreOptions& options = {}) const;

 private:
  friend Saver SaverWithOpCaching(const Object& root);
  friend Saver FrozenSaver(const Object& root);

  Saver(Object root, std::shared_ptr<const internal::TemporaryName> name)
      : root_(std::move(root)), name_(std::move(name)) {}

  Object root_;
  std::shared_ptr<const internal::TemporaryName> name_;  // Of a frozen saver.
};

// The ordinary saver, which walks the graph anew each time. Makes no call.
Saver SaverWithOpCaching(const Object& root);
// A saver of what `root` leads to now. It writes current values with the graph as it was, and restores by key.
Saver FrozenSaver(const Object& root);

// tf.train.Checkpoint, and its CheckpointV1 too. It is cheap to copy, and any thread may use it.
class Checkpoint {
 public:
  // Makes no call. Any object can be the root; Session::CreateCheckpoint makes a new one.
  explicit Checkpoint(Object root) : root_(std::move(root)) {}

  const Object& root() const { return root_; }
  // There once Save or Restore has run.
  Object save_counter() const { return root_["save_counter"]; }

  // As Saver::Save.
  std::string Write(std::string_view prefix, const WriteOptions& options = {}) const;
  // Adds 1 to `save_counter`, writes PREFIX-N, which it returns, and records that in its folder's state file.
  std::string Save(std::string_view prefix, const SaveOptions& options = {}) const;

  // Fills the variables that match, all or none, and throws FailedPreconditionError if there are some and none matches.
  // A root from Session::AsObject whose name the session lacks is built as the checkpoint describes it. An empty
  // `prefix` restores nothing. A local one may also be one of the checkpoint's files, a folder with a state file, for
  // its latest, or a SavedModel folder.
  LoadStatus Read(std::string_view prefix, const RestoreOptions& options = {}) const;
  // Also gives the root a `save_counter`, so that Save goes on from the checkpoint's number.
  LoadStatus Restore(std::string_view prefix, const RestoreOptions& options = {}) const;

 private:
  Object root_;
};

}  // namespace tensord
