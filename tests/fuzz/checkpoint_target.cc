// The input is a checkpoint without its container and checksums, in protobuf's wire format: each row of the index as a
// message of its key and its value, each shard, and the object graph. It is packed into files, described, restored and
// saved again.

#include <google/protobuf/unknown_field_set.h>

#include <map>
#include <tuple>

#include "core/base/checksum.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/objects/checkpoint/index_table.h"
#include "core/objects/checkpoint/messages.pb.h"
#include "core/objects/checkpoint/saved_graph.h"
#include "server/handlers/checkpoint_handlers.h"
#include "server/handlers/file_handlers.h"
#include "server/handlers/object_handlers.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/sandbox.h"

namespace tensord::fuzz {
namespace {

using google::protobuf::UnknownFieldSet;

constexpr int kRowField = 1;
constexpr int kShardField = 2;
constexpr int kGraphField = 3;

// The fields of that number that hold bytes.
Strings FieldsOf(const std::string& wire, int number) {
  UnknownFieldSet fields;
  std::ignore = fields.ParseFromString(wire);
  Strings values;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields.field(i);
    if (field.number() == number && field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      values.emplace_back(field.length_delimited());
    }
  }
  return values;
}

std::string Field(int number, std::string_view bytes) {
  UnknownFieldSet fields;
  fields.AddLengthDelimited(number, std::string(bytes));
  std::string wire;
  std::ignore = fields.SerializeToString(&wire);
  return wire;
}

std::string WithChecksum(const std::string& row, const Strings& shards) {
  checkpoint::Entry entry;
  if (!entry.ParseFromString(row) || static_cast<size_t>(entry.shard()) >= shards.size()) return row;
  const std::string_view shard = shards[entry.shard()];
  const std::string_view bytes = shard.substr(std::min<size_t>(entry.offset(), shard.size()), entry.size());
  entry.set_checksum(core::Masked(core::Crc32c(core::AsBytes(bytes))));
  return entry.SerializeAsString();
}

// Gives its row.
std::string AppendGraph(const std::string& graph, std::string& first_shard) {
  const core::StringHead head(graph.size());
  checkpoint::Entry entry;
  entry.set_dtype(core::kStringCode);
  entry.set_offset(std::ssize(first_shard));
  entry.set_size(std::ssize(head.bytes) + std::ssize(graph));
  entry.set_checksum(core::Masked(core::Crc32c(core::AsBytes(graph), head.checksum)));
  first_shard += head.bytes + graph;
  return entry.SerializeAsString();
}

void Upload(const Sandbox& sandbox, const std::string& name, const std::string& bytes) {
  v1::UploadFileRequest request;
  request.mutable_header()->set_name(name);
  request.set_data(bytes);
  request.set_finish(true);
  sandbox.TryStream(server::UploadFile, request);
}

void Pack(const Sandbox& sandbox, const std::string& input, const std::string& prefix) {
  Strings shards = FieldsOf(input, kShardField);
  if (shards.empty()) return;
  std::map<std::string, std::string, std::less<>> rows;
  for (const std::string& row : FieldsOf(input, kRowField)) {
    const Strings keys = FieldsOf(row, 1);
    for (const std::string& value : FieldsOf(row, 2)) {
      rows[keys.empty() ? "" : keys[0]] = keys.empty() ? value : WithChecksum(value, shards);
    }
  }
  for (const std::string& graph : FieldsOf(input, kGraphField)) {
    rows[std::string(core::kObjectGraphKey)] = AppendGraph(graph, shards[0]);
  }

  Succeeds([&] {
    const auto writer = core::WriteBlobToMemory(sandbox.resources());
    core::WriteTable(rows, *writer);
    Upload(sandbox, core::IndexFileName(prefix), sandbox.BytesOf(*writer->Finish()));
  });
  for (int64_t shard = 0; const std::string& bytes : shards) {
    Upload(sandbox, core::DataFileName(prefix, shard++, std::ssize(shards)), bytes);
  }
}

bool Restore(const Sandbox& sandbox, const std::string& root, const std::string& prefix) {
  v1::RestoreCheckpointRequest request;
  request.set_root(root);
  request.set_prefix(prefix);
  request.set_keep_status_as("");
  return sandbox.Try(server::RestoreCheckpoint, request).has_value();
}

void RestoreAndSave(std::string_view input) {
  const Sandbox sandbox;
  Pack(sandbox, std::string(input), "given");
  v1::ObjectMetadataRequest metadata;
  metadata.set_prefix("given");
  sandbox.Try(server::ObjectMetadata, metadata);
  if (!Restore(sandbox, "built", "given")) return;

  v1::ListObjectsRequest list;
  list.set_root("built");
  sandbox.Try(server::ListObjects, list);
  v1::SaveCheckpointRequest save;
  save.set_root("built");
  save.set_prefix("saved");
  save.set_drop_unsupported(true);
  save.set_numbered(input.size() % 2 == 0);
  if (const auto saved = sandbox.Try(server::SaveCheckpoint, save)) Restore(sandbox, "built", saved->prefix());

  // Into an empty object the restore waits, and resumes when that gets children.
  v1::CreateObjectRequest create;
  create.set_name("late");
  sandbox.Try(server::CreateObject, create);
  Restore(sandbox, "late", "given");
  v1::DescribeObjectRequest describe;
  describe.set_object("built");
  const auto built = sandbox.Try(server::DescribeObject, describe).value_or(v1::DescribeObjectResponse());
  for (const std::string& child : built.children()) {
    v1::AttachRequest attach;
    attach.set_parent("late");
    attach.set_name(child);
    attach.set_child("built['" + child + "']");
    sandbox.Try(server::Attach, attach);
  }
}

std::string Unpack(const std::filesystem::path& prefix) {
  const Sandbox sandbox(Sandbox::kAmpleTime);
  const core::Resources resources = sandbox.resources();
  const auto bundle =
      core::Bundle::Open(prefix, [&](const std::string& name) { return sandbox.BlobOf(ReadFile(name)); }, resources);

  std::string input;
  const auto add_row = [&](std::string_view key, std::string_view value) {
    if (key != core::kObjectGraphKey) input += Field(kRowField, (key.empty() ? "" : Field(1, key)) + Field(2, value));
  };
  core::ReadTable(*bundle->blobs().front(), add_row, resources);
  for (const auto& shard : std::span(bundle->blobs()).subspan(1)) input += Field(kShardField, sandbox.BytesOf(*shard));
  if (const core::BundleEntry* graph = bundle->Find(core::kObjectGraphKey)) {
    input += Field(kGraphField, core::AsText(core::BundleReader(*bundle, resources).ReadString(*graph)));
  }
  return input;
}

Strings CheckpointSeeds() {
  constexpr uintmax_t kLargestIndex = 2000;
  Strings seeds;
  for (std::filesystem::path& path : FilesWithExtension("tests/data/checkpoints", ".index")) {
    if (file_size(path) <= kLargestIndex) seeds.push_back(Unpack(path.replace_extension()));
  }
  return seeds;
}

// The graph is one field among many, but half of what there is to test.
void MutateCheckpoint(Mutator& mutator, std::string& input) {
  const Strings graphs = FieldsOf(input, kGraphField);
  const size_t start = graphs.empty() ? std::string::npos : input.rfind(Field(kGraphField, graphs.back()));
  if (start == std::string::npos || mutator.OneIn(2)) return mutator.MutateMessage(input);
  std::string graph = graphs.back();
  mutator.MutateMessage(graph);
  input.replace(start, Field(kGraphField, graphs.back()).size(), Field(kGraphField, graph));
}

Strings CheckpointWords() {
  return {std::string(core::kObjectGraphKey),
          std::string(core::kVariableValue),
          ".ATTRIBUTES",
          ".OPTIMIZER_SLOT",
          "OBJECT_CONFIG_JSON",
          "save_counter",
          "root",
          "0",
          "1",
          "/",
          ".",
          ""};
}

}  // namespace

const Target kCheckpoint{"checkpoint", RestoreAndSave, MutateCheckpoint, CheckpointSeeds, CheckpointWords};

}  // namespace tensord::fuzz
