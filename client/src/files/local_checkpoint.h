#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Checkpoints on this machine's disk. No character in a prefix is special.
namespace tensord::internal {

inline constexpr const char* kIndexSuffix = ".index";

// The prefix that a user means by `given`: itself, that of a checkpoint's file, the latest of a folder, or a
// SavedModel's variables. Throws NotFoundError if there is no such index.
std::string FindLocalCheckpoint(const std::string& given);

// Such as ".data-00000-of-00001", for each data file that is there, in order.
std::vector<std::string> ShardSuffixes(const std::filesystem::path& prefix);

// The prefix that the folder's state file calls the latest, or empty if it has no state file. The result lies in the
// folder, wherever the state file points.
std::string LatestLocalCheckpoint(const std::filesystem::path& folder);

struct Dropped {
  std::vector<std::string> prefixes;
  std::vector<std::string> files;
};

// Makes `prefix` the latest in its folder's state file. Then drops all but the newest `max_to_keep`, unless that is
// zero, and deletes the files that they have in that folder. The caller holds the folder's lock.
Dropped RecordLocalCheckpoint(const std::filesystem::path& prefix, int max_to_keep);

}  // namespace tensord::internal
