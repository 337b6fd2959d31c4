#pragma once

#include <string>
#include <vector>

#include "tests/client/served.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/subprocess.h"

namespace tensord {

using Words = std::vector<std::string>;

// Runs the built tensorctl against a server of its own.
class Tensorctl : public Served {
 protected:
  testing::ProcessResult Run(Words words, Words environment = {}, const std::string& input = "") const {
    words.insert(words.begin(), TENSORCTL_PATH);
    environment.push_back("TENSORD_SERVER=" + server_.address());
    return testing::RunCommand(words, {.environment = environment, .input = input});
  }

  // What a command that must succeed prints.
  std::string Out(const Words& words, const Words& environment = {}) const {
    const auto result = Run(words, environment);
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "");
    return result.out;
  }

  // What a command that must fail reports.
  std::string Err(const Words& words) const {
    const auto result = Run(words);
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out, "");
    return result.err;
  }

  std::string Json(Words words) const {
    words.emplace_back("--json");
    std::string json = Out(words);
    std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
    return json;
  }

  std::string Saved(const Array& array) const {
    SaveNpy(folder_ / "in.npy", array);
    return folder_ / "in.npy";
  }

  testing::ScratchFolder folder_;
};

}  // namespace tensord
