#include "client/src/files/local_checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <string_view>
#include <utility>

#include "client/src/base/file.h"
#include "client/src/files/state_file.h"
#include "tensord/error.h"

namespace tensord::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kShardPattern = ".data-#####-of-#####";

bool IsShardSuffix(std::string_view text) {
  return std::ranges::equal(kShardPattern, text,
                            [](char wanted, char c) { return wanted == '#' ? c >= '0' && c <= '9' : c == wanted; });
}

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
}

bool HasIndex(const std::string& prefix) { return IsFile(prefix + kIndexSuffix); }

std::string WithoutFileSuffix(const std::string& path) {
  if (path.ends_with(kIndexSuffix)) return fs::path(path).replace_extension();
  const std::size_t start = path.size() - std::min(path.size(), kShardPattern.size());
  return IsShardSuffix(path.substr(start)) ? path.substr(0, start) : path;
}

std::string CheckpointIn(const fs::path& folder) {
  if (std::string latest = LatestLocalCheckpoint(folder); !latest.empty()) return latest;
  for (const char* within : {"variables/variables", "variables"}) {
    if (HasIndex(folder / within)) return folder / within;
  }
  throw NotFoundError(
      fmt::format("the folder {} has no state file '{}' and is no SavedModel; give a checkpoint's prefix",
                  folder.string(), kStateFileName));
}

std::string Meant(const std::string& given) {
  if (HasIndex(given)) return given;
  const fs::path path(given);
  if (std::error_code ignored; fs::is_directory(path, ignored)) return CheckpointIn(path);
  if (path.filename() == kStateFileName && IsFile(path)) return CheckpointIn(path.parent_path());
  return WithoutFileSuffix(given);
}

// The name within `folder` of a path from its state file, or empty if that leads anywhere else.
std::string NameWithin(const fs::path& folder, const std::string& path) {
  const fs::path whole = folder / path;
  std::error_code ignored;
  const bool within = fs::equivalent(whole.parent_path() / ".", folder / ".", ignored);
  return within && path.find('\0') == std::string::npos ? whole.filename() : "";
}

// Leaves the newest mention of each checkpoint, so that dropping one never deletes another's files.
void RemoveRepeats(const fs::path& folder, std::vector<CheckpointState::Kept>& kept) {
  std::set<std::string> seen;
  std::vector<CheckpointState::Kept> newest_first;
  for (; !kept.empty(); kept.pop_back()) {
    if (std::string name = NameWithin(folder, kept.back().path); !name.empty()) kept.back().path = std::move(name);
    if (seen.insert(kept.back().path).second) newest_first.push_back(std::move(kept.back()));
  }
  kept.assign(newest_first.rbegin(), newest_first.rend());
}

// The index goes first, so that no checkpoint is ever seen without its data.
void Delete(const std::string& prefix, Dropped& dropped) {
  std::vector<std::string> suffixes = ShardSuffixes(prefix);
  suffixes.insert(suffixes.begin(), kIndexSuffix);
  for (const std::string& suffix : suffixes) {
    if (IsFile(prefix + suffix)) RemoveFile(dropped.files.emplace_back(prefix + suffix));
  }
  dropped.prefixes.push_back(prefix);
}

}  // namespace

std::string FindLocalCheckpoint(const std::string& given) {
  std::string prefix = Meant(given);
  // Unlike a look, opening it tells a missing index from one that may not be read.
  const FileReader index(prefix + kIndexSuffix);
  return prefix;
}

std::vector<std::string> ShardSuffixes(const fs::path& prefix) {
  const std::string stem = prefix.filename();
  std::vector<std::string> suffixes;
  for (const std::string& name : ListFolder(prefix.parent_path())) {
    if (name.starts_with(stem) && IsShardSuffix(name.substr(stem.size()))) suffixes.push_back(name.substr(stem.size()));
  }
  std::ranges::sort(suffixes);
  return suffixes;
}

std::string LatestLocalCheckpoint(const fs::path& folder) {
  const fs::path name = fs::path(ReadStateFile(folder).latest).filename();
  return name.empty() ? "" : folder / name;
}

Dropped RecordLocalCheckpoint(const fs::path& prefix, int max_to_keep) {
  const fs::path folder = prefix.parent_path();
  const double now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  CheckpointState state = ReadStateFile(folder);
  state.latest = prefix.filename();
  // As for TensorFlow's CheckpointManager, the others are preserved: they leave the list, and their files stay.
  std::erase_if(state.kept, [&](const CheckpointState::Kept& kept) { return kept.time <= state.last_preserved_time; });
  if (state.kept.empty()) state.last_preserved_time = now - 1;
  // Even after the clock was set back, the next save must not take this one for preserved.
  state.kept.push_back({state.latest, std::max(now, state.last_preserved_time + 1)});
  RemoveRepeats(folder, state.kept);

  const auto first_kept =
      max_to_keep > 0 && std::ssize(state.kept) > max_to_keep ? state.kept.end() - max_to_keep : state.kept.begin();
  const std::vector old(state.kept.begin(), first_kept);
  state.kept.erase(state.kept.begin(), first_kept);
  WriteStateFile(folder, state);

  Dropped dropped;
  for (const CheckpointState::Kept& kept : old) {
    if (const std::string name = NameWithin(folder, kept.path); !name.empty()) Delete(folder / name, dropped);
  }
  return dropped;
}

}  // namespace tensord::internal
