#include "client/src/files/state_file.h"

#include <fmt/core.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <memory>
#include <tuple>

#include "client/src/base/file.h"
#include "tensord/error.h"

namespace tensord::internal {
namespace {

namespace fs = std::filesystem;
namespace pb = google::protobuf;

constexpr std::size_t kLargestStateFile = std::size_t{64} << 20;

// Described at run time, so that a program can link this library and TensorFlow's own messages.
constexpr const char* kSchema = R"(
  name: "checkpoint_state.proto" syntax: "proto3"
  message_type {
    name: "CheckpointState"
    field { number: 1 name: "model_checkpoint_path" type: TYPE_BYTES }
    field { number: 2 name: "all_model_checkpoint_paths" type: TYPE_BYTES label: LABEL_REPEATED }
    field { number: 3 name: "all_model_checkpoint_timestamps" type: TYPE_DOUBLE label: LABEL_REPEATED }
    field { number: 4 name: "last_preserved_timestamp" type: TYPE_DOUBLE }
  })";

const pb::Descriptor& Describe(pb::DescriptorPool& pool) {
  pb::FileDescriptorProto file;
  std::ignore = pb::TextFormat::ParseFromString(kSchema, &file);
  return *pool.BuildFile(file)->message_type(0);
}

struct StateMessage {
  pb::DescriptorPool pool;
  const pb::Descriptor& type = Describe(pool);
  pb::DynamicMessageFactory factory;
  std::unique_ptr<pb::Message> message{factory.GetPrototype(&type)->New()};

  const pb::Reflection& access = *message->GetReflection();
  const pb::FieldDescriptor* latest = type.field(0);
  const pb::FieldDescriptor* paths = type.field(1);
  const pb::FieldDescriptor* times = type.field(2);
  const pb::FieldDescriptor* last_preserved_time = type.field(3);
};

struct FirstError : pb::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, pb::io::ColumnNumber /*column*/, const std::string& message) override {
#else
  void RecordError(int line, pb::io::ColumnNumber /*column*/, absl::string_view message) override {
#endif
    if (text.empty()) text = fmt::format("line {}: {}", line + 1, std::string(message));
  }

  std::string text;
};

}  // namespace

CheckpointState ReadStateFile(const fs::path& folder) {
  const fs::path path = folder / kStateFileName;
  if (std::error_code ignored; !fs::exists(path, ignored)) return {};

  const StateMessage file;
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (!parser.ParseFromString(FileReader(path).Read(kLargestStateFile), file.message.get())) {
    ThrowError(StatusCode::kDataLoss,
               fmt::format("{} is not a checkpoint state file ({}); mend or remove it", path.string(), error.text));
  }
  const pb::Message& message = *file.message;
  CheckpointState state{.latest = file.access.GetString(message, file.latest),
                        .last_preserved_time = file.access.GetDouble(message, file.last_preserved_time)};
  for (int i = 0; i < file.access.FieldSize(message, file.paths); ++i) {
    const bool timed = i < file.access.FieldSize(message, file.times);
    state.kept.push_back({.path = file.access.GetRepeatedString(message, file.paths, i),
                          .time = timed ? file.access.GetRepeatedDouble(message, file.times, i) : 0});
  }
  return state;
}

void WriteStateFile(const fs::path& folder, const CheckpointState& state) {
  const StateMessage file;
  pb::Message* message = file.message.get();
  file.access.SetString(message, file.latest, state.latest);
  for (const auto& [path, time] : state.kept) {
    file.access.AddString(message, file.paths, path);
    file.access.AddDouble(message, file.times, time);
  }
  file.access.SetDouble(message, file.last_preserved_time, state.last_preserved_time);
  std::string text;
  std::ignore = pb::TextFormat::PrintToString(*message, &text);  // A string takes any text.
  WriteFile(folder / kStateFileName, {text});
}

}  // namespace tensord::internal
