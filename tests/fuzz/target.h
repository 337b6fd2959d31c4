#pragma once

#include <filesystem>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace tensord::fuzz {

class Mutator;

using Strings = std::vector<std::string>;

struct Target {
  std::string_view name;
  // A refusal is a pass. A finding is a crash, a sanitizer's report, or any exception that gets out.
  void (*run)(std::string_view input);
  void (*mutate)(Mutator& mutator, std::string& input);
  // Valid inputs to start from, and words to put into them. Both come from tests/data and the product itself.
  Strings (*seeds)();
  Strings (*words)();
};

extern const Target kExpression;
extern const Target kNodes;
extern const Target kTensor;
extern const Target kCheckpointIndex;
extern const Target kCheckpoint;
extern const Target kModel;
extern const Target kTracedModel;
extern const Target kTextFiles;
extern const Target kNpy;
extern const Target kValueFiles;

// Ends the run with a finding unless it `holds`.
void Expect(bool holds, std::source_location where = std::source_location::current());

std::string ReadFile(const std::filesystem::path& path);
void WriteFile(const std::filesystem::path& path, std::string_view bytes);
// Those in `folder` and below, in order.
std::vector<std::filesystem::path> FilesWithExtension(const std::filesystem::path& folder, std::string_view extension);

}  // namespace tensord::fuzz
