#include "core/session/objects/save.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/models/files/checkpoint_names.h"
#include "core/objects/checkpoint/checkpoint_state.h"
#include "core/objects/checkpoint/encoding.h"

namespace tensord::core {
namespace {

// `folder` is empty or ends in a slash.
CheckpointState ReadState(const Files& files, const std::string& folder, const Resources& resources) {
  const std::string name = folder + std::string(kStateFileName);
  const Files::File* file = files.by_name().Find(name);
  return file != nullptr ? ReadCheckpointState(*file->contents, name, resources) : CheckpointState();
}

// However many shards it has.
std::vector<std::string> FilesOf(const Files& files, const std::string& prefix) {
  const std::string stem = prefix + ".data-";
  const size_t length = DataFileName(prefix, 0, 1).size();
  std::vector<std::string> names;
  if (files.by_name().Find(IndexFileName(prefix)) != nullptr) names.push_back(IndexFileName(prefix));
  files.by_name().VisitAfter(stem, [&](const std::string& name, const Files::File&) {
    if (!name.starts_with(stem)) return false;
    if (name.size() == length && name.find("-of-", stem.size()) != std::string::npos) names.push_back(name);
    return true;
  });
  return names;
}

void CheckNothingIsLost(const ObjectWalk& walk) {
  for (int64_t node = 0; node < walk.size(); ++node) {
    if (const std::string& key = walk.object(node).lost_key; !key.empty()) {
      throw FailedPrecondition(
          "these objects were built from a checkpoint with {}, which a save would lose, since tensord holds no "
          "tables or complex numbers; give drop_unsupported to save without them",
          QuotedName(key));
    }
  }
}

class Saver {
 public:
  Saver(ObjectEditor& objects, const SaveOptions& options, NewBlob new_blob)
      : objects_(objects),
        editor_(objects.editor()),
        resources_(objects.resources()),
        options_(options),
        new_blob_(new_blob),
        saved_{.prefix = options.prefix} {}

  Saved Save(ObjectId root) && {
    if (options_.numbered) Number(root);
    CheckFileName(DataFileName(saved_.prefix, 0, 1));
    WriteBundle(root);
    DeleteFilesOf(saved_.prefix);
    if (options_.numbered) UpdateState();
    return std::move(saved_);
  }

 private:
  const Tensor& ValueOf(const Object& variable) const {
    return std::get<Tensor>(editor_.state().ValueOf(*variable.variable.source));
  }

  void Number(ObjectId root) {
    if (objects_.objects()[root].kind == ObjectKind::kFrozenSaver) {
      throw InvalidArgument("a frozen saver does not count its saves; put the number in the prefix");
    }
    const Object counter = objects_.objects()[objects_.SaveCounter(root)];
    const int64_t before = ValueOf(counter).at(0).ToInt64();
    if (before == INT64_MAX) throw InvalidArgument("save_counter is at its limit of {}; assign it less", before);
    saved_.save_counter = before + 1;
    saved_.prefix += fmt::format("-{}", saved_.save_counter);
    editor_.Assign(*counter.variable.source, Tensor::FromScalar(resources_.memory, DType::kInt64, saved_.save_counter));
  }

  void WriteBundle(ObjectId root) {
    ObjectWalk walk(objects_.objects(), root, resources_);
    if (!options_.drop_unsupported) CheckNothingIsLost(walk);
    std::optional<SavedGraph> for_keras;
    if (options_.for_keras != 0) {
      for_keras = LayOutForKeras(walk, objects_.objects(), options_.for_keras, resources_);
    } else if (!options_.name_based) {
      walk.AddKeys();
    }
    const SavedGraph& graph = for_keras ? *for_keras : walk.graph();
    const auto key_of = [&](int64_t node) -> std::string_view {
      const SavedNode::Attribute& attribute = graph.nodes[node].attributes.front();
      return options_.name_based ? attribute.full_name : attribute.key;
    };
    std::vector<int64_t> variables = walk.variables();
    std::erase_if(variables, [&](int64_t node) { return graph.nodes[node].attributes.empty(); });
    std::ranges::sort(variables, {}, key_of);
    if (const auto twice = std::ranges::adjacent_find(variables, {}, key_of); twice != variables.end()) {
      throw InvalidArgument("two variables would be saved as {}; give each a name of its own",
                            QuotedName(key_of(*twice)));
    }
    saved_.variable_count = std::ssize(variables);

    const std::unique_ptr<BlobWriter> data = new_blob_();
    BundleWriter writer(*data, resources_);
    for (const int64_t node : variables) {
      resources_.cancellation.Check();
      if (key_of(node) == kObjectGraphKey) {
        throw InvalidArgument("the key {} is the object graph's; give the variable another name", kObjectGraphKey);
      }
      writer.Add(key_of(node), ValueOf(walk.object(node)));
    }
    if (!options_.name_based) WriteSavedGraph(graph, writer, resources_);
    saved_.bytes += Keep(DataFileName(saved_.prefix, 0, 1), *data, options_.expiry);

    const std::unique_ptr<BlobWriter> index = new_blob_();
    writer.WriteIndex(*index);
    saved_.bytes += Keep(IndexFileName(saved_.prefix), *index, options_.expiry);
  }

  void UpdateState() {
    const std::string folder = saved_.prefix.substr(0, saved_.prefix.rfind('/') + 1);
    const double now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    CheckpointState state = ReadState(editor_.files(), folder, resources_);
    state.latest = saved_.prefix.substr(folder.size());
    // As for TensorFlow's CheckpointManager, those that are no newer are preserved: they leave the list, and their
    // files stay.
    std::erase_if(state.kept, [&](const CheckpointState::Kept& kept) {
      return kept.name == state.latest || kept.time <= state.last_preserved_time;
    });
    if (state.kept.empty()) state.last_preserved_time = now - 1;
    // Even after the clock was set back, the next save must not take this one for preserved.
    state.kept.push_back({state.latest, std::max(now, state.last_preserved_time + 1)});

    if (options_.max_to_keep > 0 && std::ssize(state.kept) > options_.max_to_keep) {
      const auto first_kept = state.kept.end() - options_.max_to_keep;
      for (auto dropped = state.kept.begin(); dropped != first_kept; ++dropped) {
        resources_.cancellation.Check();
        saved_.dropped_prefixes.push_back(folder + dropped->name);
        DeleteFilesOf(saved_.dropped_prefixes.back());
      }
      state.kept.erase(state.kept.begin(), first_kept);
    }
    const std::unique_ptr<BlobWriter> file = new_blob_();
    WriteCheckpointState(state, *file);
    const std::string name = folder + std::string(kStateFileName);
    const Files::File* before = editor_.files().by_name().Find(name);
    Keep(name, *file, before != nullptr ? std::max(before->expiry, options_.expiry) : options_.expiry);
  }

  int64_t Keep(std::string name, BlobWriter& writer, Files::Time expiry) {
    const std::shared_ptr<const Blob> blob = writer.Finish();
    editor_.files().Put(name, blob, resources_.memory, expiry);
    saved_.written_files.push_back(std::move(name));
    return blob->size();
  }

  // All but those just written.
  void DeleteFilesOf(const std::string& prefix) {
    for (std::string& name : FilesOf(editor_.files(), prefix)) {
      if (std::ranges::find(saved_.written_files, name) != saved_.written_files.end()) continue;
      editor_.files().Delete(name);
      saved_.deleted_files.push_back(std::move(name));
    }
  }

  ObjectEditor& objects_;
  Editor& editor_;
  Resources resources_;
  const SaveOptions& options_;
  NewBlob new_blob_;
  Saved saved_;
};

}  // namespace

Saved SaveCheckpoint(ObjectEditor& objects, ObjectId root, const SaveOptions& options, NewBlob new_blob) {
  CheckFileName(options.prefix);
  if (options.max_to_keep < 0 || (options.max_to_keep > 0 && !options.numbered)) {
    throw InvalidArgument("max_to_keep is {}; give a positive count with a numbered save, or else 0",
                          options.max_to_keep);
  }
  if (options.for_keras != 0 && options.name_based) {
    throw InvalidArgument("a name-based checkpoint has no graph to lay out for Keras; choose one of the two");
  }
  objects.editor().files().DeleteExpired();
  return Saver(objects, options, new_blob).Save(root);
}

NumberedCheckpoints ListCheckpoints(const Files& files, std::string_view directory, const Resources& resources) {
  const std::string folder = std::string(directory) + (directory.empty() || directory.ends_with('/') ? "" : "/");
  const CheckpointState state = ReadState(files, folder, resources);
  NumberedCheckpoints listed{.latest = state.latest.empty() ? "" : folder + state.latest};
  for (const CheckpointState::Kept& kept : state.kept) listed.all.push_back(folder + kept.name);
  return listed;
}

}  // namespace tensord::core
