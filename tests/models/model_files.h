#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "core/models/files/archive.h"

namespace tensord::core {

inline std::string ContentsOf(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

inline std::string Model(const std::string& name) { return ContentsOf("tests/data/models/" + name); }
inline std::string OddFile(const std::string& name) { return ContentsOf("tests/data/model_files/" + name); }

// Checks that a test leaves behind no charge and no child, living or dead.
class ModelFilesTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(memory_.used(), 0);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  }

  Archive Read(std::string_view bytes) { return Read(bytes, resources_); }
  Archive Read(std::string_view bytes, const Resources& resources) {
    ModelFile file(memory_);
    file.Append(bytes);
    return ReadArchive(file, resources);
  }

  MemoryBudget memory_{int64_t{256} << 20};
  Cancellation never_;
  Resources resources_{memory_, never_};
};

}  // namespace tensord::core
