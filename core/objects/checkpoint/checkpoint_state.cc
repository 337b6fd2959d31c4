#include "core/objects/checkpoint/checkpoint_state.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <tuple>
#include <utility>

#include "core/base/error.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/objects/checkpoint/state_file.pb.h"

namespace tensord::core {
namespace {

constexpr int64_t kLongestFile = int64_t{16} << 20;
constexpr int64_t kGrowthWhenParsed = 48;  // An empty path takes three bytes of a list.

// Without one of these, the parser writes to the log.
class FirstError final : public google::protobuf::io::ErrorCollector {
 public:
  int line() const { return line_; }

#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, int /*column*/, const std::string& /*message*/) override {
#else
  void RecordError(int line, int /*column*/, absl::string_view /*message*/) override {
#endif
    if (line_ == 0) line_ = line + 1;
  }

 private:
  int line_ = 0;
};

checkpoint::StateFile Parse(std::string_view text) {
  checkpoint::StateFile message;
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (!parser.ParseFromString(std::string(text), &message)) {
    throw DataLoss("line {} is not part of a checkpoint state; correct or delete the file", error.line());
  }
  return message;
}

// The file may have been written on Windows, where a path with a folder starts with its drive.
std::string LastComponent(std::string_view path) {
  const bool has_drive = path.find(":\\") == 1;
  const std::string_view name = path.substr(path.find_last_of(has_drive ? "/\\" : "/") + 1);
  if (name.empty() || !IsUtf8(name)) {
    throw DataLoss("{} is not the prefix of a checkpoint; correct or delete the file", QuotedName(path));
  }
  return std::string(name);
}

CheckpointState DecodeState(const checkpoint::StateFile& message) {
  CheckpointState state{.last_preserved_time = message.last_preserved_timestamp()};
  if (!message.model_checkpoint_path().empty()) state.latest = LastComponent(message.model_checkpoint_path());
  // Only a CheckpointManager records times.
  const auto& times = message.all_model_checkpoint_timestamps();
  for (int i = 0; i < message.all_model_checkpoint_paths_size(); ++i) {
    state.kept.push_back({LastComponent(message.all_model_checkpoint_paths(i)), i < times.size() ? times[i] : 0});
  }
  return state;
}

}  // namespace

CheckpointState ReadCheckpointState(const Blob& file, std::string_view file_name, const Resources& resources) {
  try {
    if (file.size() > kLongestFile) {
      throw DataLoss("it is too large to be a checkpoint state; rename or delete the file");
    }
    const Charge charge(resources.memory, kGrowthWhenParsed * file.size());
    std::string text(file.size(), '\0');
    BlobReader(file, resources).Read(0, std::as_writable_bytes(std::span(text)));
    return DecodeState(Parse(text));
  } catch (const Error& error) {
    throw error.At(QuotedName(file_name));
  }
}

void WriteCheckpointState(const CheckpointState& state, BlobWriter& file) {
  checkpoint::StateFile message;
  message.set_model_checkpoint_path(state.latest);
  for (const CheckpointState::Kept& kept : state.kept) {
    message.add_all_model_checkpoint_paths(kept.name);
    message.add_all_model_checkpoint_timestamps(kept.time);
  }
  message.set_last_preserved_timestamp(state.last_preserved_time);
  std::string text;
  std::ignore = google::protobuf::TextFormat::PrintToString(message, &text);  // A string takes any text.
  file.Append(AsBytes(text));
}

}  // namespace tensord::core
