#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// The file in which TensorFlow lists the numbered checkpoints of a local folder.
namespace tensord::internal {

inline constexpr std::string_view kStateFileName = "checkpoint";

// Paths are as the file gives them, and so may lead anywhere. Times are seconds since the Unix epoch.
struct CheckpointState {
  struct Kept {
    std::string path;
    double time = 0;
  };

  std::string latest;
  std::vector<Kept> kept;  // Oldest first.
  // TensorFlow's CheckpointManager forgets any checkpoint that is not newer than this.
  double last_preserved_time = 0;
};

// Empty if the folder has no such file. Throws an Error with kDataLoss if it is malformed.
CheckpointState ReadStateFile(const std::filesystem::path& folder);
void WriteStateFile(const std::filesystem::path& folder, const CheckpointState& state);

}  // namespace tensord::internal
