// libFuzzer's entry points. It supplies main(), and leaves the flags that begin with two dashes to us:
//
//   --list              prints the names of the targets
//   --target=NAME       picks one
//   --seeds-to=FOLDER   first writes that target's seeds into the folder

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>

#include "core/models/files/archive.h"
#include "server/monitoring/library_logs.h"
#include "server/monitoring/log.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/target.h"

namespace tensord::fuzz {
namespace {

constexpr std::array kTargets{&kExpression,  &kNodes,     &kTensor, &kCheckpointIndex, &kCheckpoint, &kModel,
                              &kTracedModel, &kTextFiles, &kNpy,    &kValueFiles};

const Target* target = nullptr;
Strings target_words;

std::optional<std::string_view> ValueOf(std::span<char*> arguments, std::string_view flag) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(flag)) return argument.substr(flag.size());
  }
  return std::nullopt;
}

void Initialize(std::span<char*> arguments) {
  if (ValueOf(arguments, "--list")) {
    for (const Target* each : kTargets) fmt::print("{}\n", each->name);
    std::exit(EXIT_SUCCESS);
  }
  const auto* const found = std::ranges::find(kTargets, ValueOf(arguments, "--target=").value_or(""), &Target::name);
  if (found == kTargets.end()) {
    fmt::print(stderr, "give --target=NAME; --list shows the names\n");
    std::exit(EXIT_FAILURE);
  }
  target = *found;
  target_words = target->words();
  if (const auto folder = ValueOf(arguments, "--seeds-to=")) {
    for (int number = 0; const std::string& seed : target->seeds()) {
      WriteFile(fmt::format("{}/{}", *folder, number++), seed);
    }
  }
  server::ForwardLibraryLogs();
  server::SetLogLevel(server::LogLevel::kError);  // Protobuf reports each string that is not UTF-8.
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  core::RunModelFileHelperIfAsked(*argc, *argv);
  Initialize({*argv, static_cast<size_t>(*argc)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  target->run({data, size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t capacity, unsigned seed) {
  std::string input(data, size);
  Mutator mutator(seed, target_words);
  target->mutate(mutator, input);
  return input.copy(data, capacity);
}

}  // namespace tensord::fuzz
