// The input is the manifest of a .tensord file. It gets the values of the sample file and right checksums, and the file
// is then loaded, described, run, saved and loaded again. An input that starts with the magic is a whole file instead.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "core/base/checksum.h"
#include "core/ops/registry.h"
#include "core/session/models/traced_file.h"
#include "core/session/models/traced_file.pb.h"
#include "server/handlers/function_handlers.h"
#include "server/handlers/model_handlers.h"
#include "server/handlers/tensor_handlers.h"
#include "server/handlers/training_handlers.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/seed_requests.h"

namespace tensord::fuzz {
namespace {

constexpr size_t kTracedHeaderBytes = 24;

template <class Number>
std::string BytesOfNumber(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

std::string Section(std::string_view bytes) {
  return std::string(bytes) + BytesOfNumber(core::Crc32c(std::as_bytes(std::span(bytes))));
}

struct TracedSample {
  TracedSample() {
    uint64_t size = 0;
    file.copy(reinterpret_cast<char*>(&size), sizeof(size), core::kTracedFileMagic.size() + sizeof(uint32_t));
    manifest = file.substr(kTracedHeaderBytes, size);
    traced::Manifest parsed;
    Expect(parsed.ParseFromString(manifest));
    for (size_t start = kTracedHeaderBytes + size; const traced::Value& value : parsed.values()) {
      start += sizeof(uint32_t);
      values.push_back(file.substr(start, value.bytes()));
      start += value.bytes();
    }
  }

  std::string file = ReadFile("tests/data/traced/format-1.tensord");
  std::string manifest;
  Strings values;
};

const TracedSample& Sample() {
  static const TracedSample sample;
  return sample;
}

std::string FileAround(std::string_view manifest) {
  constexpr int64_t kLongestValue = 4096;
  std::string file = Section(std::string(core::kTracedFileMagic) + BytesOfNumber(uint32_t{1}) +
                             BytesOfNumber(uint64_t{manifest.size()})) +
                     Section(manifest);
  traced::Manifest parsed;
  if (!parsed.ParseFromString(std::string(manifest))) return file;
  for (size_t i = 0; const traced::Value& value : parsed.values()) {
    std::string bytes = Sample().values[i++ % Sample().values.size()];
    if (value.bytes() >= 0 && value.bytes() <= kLongestValue) bytes.resize(value.bytes());
    file += Section(bytes);
  }
  return file;
}

std::optional<v1::LoadModelResponse> LoadFile(const Sandbox& sandbox, const std::string& file, bool skip_compile) {
  v1::LoadModelRequest load;
  load.mutable_header()->set_name("m");
  load.mutable_header()->set_replace(true);
  load.mutable_header()->set_skip_compile(skip_compile);
  load.set_data(file);
  load.set_finish(true);
  return sandbox.TryStream(server::LoadModel, load);
}

void RunFunction(const Sandbox& sandbox, const std::string& name) {
  v1::DescribeFunctionRequest describe;
  describe.set_name(fmt::format("m['{}']", name));
  const auto described = sandbox.Try(server::DescribeFunction, describe);
  if (!described) return;
  Strings inputs;
  for (const v1::TensorInfo& input : described->function().inputs()) inputs.push_back(Ones(input));
  v1::EvalRequest eval;
  eval.add_outputs(fmt::format("{}({})", describe.name(), fmt::join(inputs, ", ")));
  sandbox.Try(server::Eval, eval);
  if (name != "train_step") return;
  v1::TrainOnBatchRequest train;
  train.set_model("m");
  train.mutable_data()->mutable_x()->Assign(inputs.begin(), inputs.end());
  sandbox.Try(server::TrainOnBatch, train);
}

void LoadAndRun(std::string_view input) {
  const std::string file = input.starts_with(core::kTracedFileMagic) ? std::string(input) : FileAround(input);
  const Sandbox sandbox;
  const auto loaded = LoadFile(sandbox, file, /*skip_compile=*/false);
  if (loaded) {
    v1::DescribeLayerRequest describe;
    describe.set_layer("m");
    sandbox.Try(server::DescribeLayer, describe);
    for (const std::string& function : loaded->model().functions()) RunFunction(sandbox, function);
  }
  v1::SaveModelRequest save;
  save.set_model("m");
  std::string saved;
  const auto receive = [&](v1::SaveModelResponse&& part) { saved += part.data(); };
  const bool is_saved = loaded && Succeeds([&] { server::SaveModel(sandbox.call(), save, receive); });
  LoadFile(sandbox, is_saved ? saved : file, /*skip_compile=*/true);
}

void MutateTraced(Mutator& mutator, std::string& input) {
  if (input.starts_with(core::kTracedFileMagic) || mutator.OneIn(16)) return mutator.MutateBytes(input);
  mutator.MutateMessage(input);
}

// Besides the sample, `predict` with each other function alone, so that more changes hit that one.
Strings TracedSeeds() {
  Strings seeds{Sample().file, Sample().manifest};
  traced::Manifest whole;
  Expect(whole.ParseFromString(Sample().manifest));
  for (int i = 1; i < whole.functions_size(); ++i) {
    traced::Manifest part = whole;
    part.mutable_functions()->SwapElements(1, i);
    part.mutable_functions()->DeleteSubrange(2, part.functions_size() - 2);
    seeds.push_back(part.SerializeAsString());
  }
  return seeds;
}

Strings TracedWords() {
  Strings words{"layer_call", "predict", "train_step", "test_step", "weights", "string", "bool", "int64", "float16"};
  for (const auto& [name, op] : core::AllOps()) words.emplace_back(name);
  return words;
}

}  // namespace

const Target kTracedModel{"traced_model", LoadAndRun, MutateTraced, TracedSeeds, TracedWords};

}  // namespace tensord::fuzz
