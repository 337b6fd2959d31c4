// The input is a whole file.

#include <optional>

#include "client/src/files/state_file.h"
#include "client/tensorctl/formats/reader.h"
#include "client/tensorctl/formats/writer.h"
#include "core/objects/checkpoint/checkpoint_state.h"
#include "server/access/token_table.h"
#include "tensord/error.h"
#include "tensord/npy.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/sandbox.h"
#include "tests/support/scratch_folder.h"

namespace tensord::fuzz {
namespace {

// The client reads only from files.
std::filesystem::path AsFile(std::string_view name, std::string_view bytes) {
  static const testing::ScratchFolder folder;
  std::filesystem::path path = folder.path() / name;
  std::filesystem::remove(path);  // Some file systems write to the disk when a file is truncated.
  WriteFile(path, bytes);
  return path;
}

bool ClientSucceeds(core::FunctionRef<void()> action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// A checkpoint state, to the server and to the client, and a tokens file.
void ReadTextFiles(std::string_view input) {
  const Sandbox sandbox;
  Succeeds([&] {
    const core::CheckpointState state = core::ReadCheckpointState(*sandbox.BlobOf(input), "state", sandbox.resources());
    core::WriteCheckpointState(state, *core::WriteBlobToMemory(sandbox.resources()));
  });
  ClientSucceeds([&] { internal::ReadStateFile(AsFile(internal::kStateFileName, input).parent_path()); });
  Succeeds([&] { Expect(!server::TokenTable(input).Find("")); });
}

Strings TextFileSeeds() {
  return {ReadFile("tests/data/checkpoints/manager/checkpoint"),
          R"(model_checkpoint_path: "C:\\runs\\ckpt-1" all_model_checkpoint_paths: ["/a/b", '\303\251'])",
          "# Who may call.\n\n0123456789abcdef0123456789abcdef default admin\r\n  short\tacme  read-only\n"};
}

Strings TextFileWords() {
  return {"model_checkpoint_path",
          "all_model_checkpoint_paths",
          "all_model_checkpoint_timestamps",
          "last_preserved_timestamp",
          "nan",
          "inf",
          "\\377",
          "\\u00e9",
          "..",
          "#",
          "{",
          "[",
          "\n",
          "default",
          "admin",
          "read-write"};
}

void ReadNpy(std::string_view input) {
  ClientSucceeds([&] {
    const Array array = LoadNpy(AsFile("array.npy", input));
    const size_t lengths = array.dtype() == DType::kString ? array.size() * sizeof(uint32_t) : 0;
    Expect(input.size() > array.bytes().size() - lengths);
    Expect(!ToString(array).empty());
  });
}

// The header's length comes before it, and the elements must match the shape, so those two are kept in step.
void MutateNpy(Mutator& mutator, std::string& input) {
  constexpr size_t kLength = 8;
  constexpr size_t kHeader = 10;
  const size_t end = input.find('\n', kHeader);
  if (end == std::string::npos || mutator.OneIn(3)) return mutator.MutateBytes(input);
  std::string header = input.substr(kHeader, end + 1 - kHeader);
  std::string elements = input.substr(end + 1);
  mutator.MutateText(header);
  if (mutator.OneIn(3)) elements.resize(elements.size() * mutator.Below(9) / 4, '\x7f');
  input = input.substr(0, kLength) + static_cast<char>(header.size()) + static_cast<char>(header.size() >> 8U) +
          header + elements;
}

Strings NpySeeds() {
  Strings seeds{ReadFile("tests/data/digits/b1.npy"), ReadFile("tests/data/digits/b2.npy")};
  for (const auto& path : FilesWithExtension("tests/client/data", ".npy")) seeds.push_back(ReadFile(path));
  return seeds;
}

Strings NpyWords() {
  return {"descr", "fortran_order",
          "shape", "True",
          "False", "b1",
          "i1",    "i2",
          "i4",    "i8",
          "u1",    "u2",
          "u4",    "u8",
          "f2",    "f4",
          "f8",    "c8",
          "O",     "3L",
          "U3",    "S2"};
}

// The first line is the options. A name without an ending leaves the format to the bytes.
void ReadValueFile(std::string_view input) {
  const std::string options(input.substr(0, input.find('\n')));
  if (options.size() == input.size() || (!options.empty() && !options.starts_with(':'))) return;
  const auto read = [](const std::string& file) { return ctl::ReadValue(file, [] { return ctl::Destination(); }); };
  std::optional<Array> value;
  if (!ClientSucceeds([&] { value = read(AsFile("value", input.substr(options.size() + 1)).string() + options); })) {
    return;
  }

  // What was read can be written and read again. The text is compared, because it has one spelling for all NaNs.
  const auto written = [](const Array& array) {
    std::string text;
    ctl::WriteValues(ctl::Format::kJson, {}, {&array, 1}, [&](std::string_view bytes) { text += bytes; });
    return text;
  };
  const std::string text = written(*value);
  Expect(written(read(AsFile("value.json", text))) == text);
}

void MutateValueFile(Mutator& mutator, std::string& input) {
  mutator.OneIn(4) ? mutator.MutateBytes(input) : mutator.MutateText(input);
}

Strings ValueFileSeeds() {
  Strings seeds{":y:dtype=int8\n" + ReadFile("tests/data/feeds/compressed.npz"),
                ":x:shape=-1,2\n" + ReadFile("tests/data/feeds/stored.npz"),
                ":columns=b,3-:lines=4-5:missing=nan\nsep=;\nTitle\na;b;c\nx;1.234,5;\ny;NA;7\nTotal;1;2\n",
                ":dtype=string:columns=b\nTitle\na,b\n1,\"x, \"\"y\"\"\nz\"\n2,007\n",
                std::string("\n") + R"({"shape": [2], "stringValues": ["YQ==", "/w=="]})",
                std::string(":0\n") + R"({"values": [{"dtype": "int32", "shape": ["1"], "data": "BwAAAA=="}]})",
                std::string("\n") + R"({"shape": [2, 2], "sparse": true, "indices": [0, 1], "values": [NaN]})"};
  for (const char* extension : {".csv", ".txt", ".json", ".npz"}) {
    for (const auto& path : FilesWithExtension("tests/data/feeds/same", extension)) {
      seeds.push_back('\n' + ReadFile(path));
    }
  }
  return seeds;
}

Strings ValueFileWords() {
  return {":decimal=comma",
          ":separator=space",
          ":empty-rows=skip",
          ":dtype=uint64",
          ":dtype=string",
          ":encoding=bytes",
          "sep=,",
          "\"\"",
          "#N/A",
          "1,5",
          "0,1,2",
          "true",
          "null",
          "-Infinity",
          "int_values",
          "\t",
          ";",
          "\r",
          "\n",
          "\u00a0"};
}

}  // namespace

const Target kTextFiles{"text_files", ReadTextFiles,
                        [](Mutator& mutator, std::string& input) { mutator.MutateText(input); }, TextFileSeeds,
                        TextFileWords};
const Target kNpy{"npy", ReadNpy, MutateNpy, NpySeeds, NpyWords};
const Target kValueFiles{"value_files", ReadValueFile, MutateValueFile, ValueFileSeeds, ValueFileWords};

}  // namespace tensord::fuzz
