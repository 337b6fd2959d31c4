#include "server/serving/model_listing.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>
#include <vector>

#include "core/base/error.h"

namespace tensord::server {
namespace {

namespace fs = std::filesystem;

constexpr std::array kExtensions{".keras", ".h5", ".tensord"};  // In order of preference.

bool MeansAbsent(int error) { return error == ENOENT || error == ENOTDIR; }

int64_t Nanoseconds(const timespec& time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);  // It may wrap.
}

// Sorted, so that the same folder always gives the same listing.
std::vector<fs::path> VisibleEntries(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> paths;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with('.') && name != "lost+found") paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

// Lists `path` if it exists, unless that version has a file already.
void AddPath(ModelListing& listing, const std::string& name, int64_t version, const fs::path& path) {
  if (const auto stamp = FileStamp::Of(path)) listing[name].try_emplace(version, ListedVersion{{path, *stamp}});
}

// The same for `stem`, with the first extension under which it exists.
void AddFile(ModelListing& listing, const std::string& name, int64_t version, const fs::path& stem) {
  for (const char* extension : kExtensions) AddPath(listing, name, version, fs::path(stem).concat(extension));
}

// Only for a model that has no file to serve, since an export may well lie beside one.
void AddSavedModels(ModelListing& listing, const fs::path& entry) {
  const std::string name = entry.filename();
  if (listing.contains(name)) return;
  if (name == kSavedModelFile) return AddPath(listing, entry.stem(), kSoleVersion, entry);
  AddPath(listing, name, kSoleVersion, entry / kSavedModelFile);
  std::error_code ignored;
  for (const fs::path& inner : VisibleEntries(entry, ignored)) {
    const std::optional<int64_t> version = ParseVersion(inner.filename().native());
    if (version) AddPath(listing, name, *version, inner / kSavedModelFile);
  }
}

void AddVersions(ModelListing& listing, const fs::path& folder) {
  std::error_code error;
  const std::vector<fs::path> entries = VisibleEntries(folder, error);
  if (error && !MeansAbsent(error.value())) {
    // As a file that fails to load, it is reported once, and is not taken for a model that was removed.
    listing[folder.filename()].try_emplace(kSoleVersion, ListedVersion{{.path = folder}});
    return;
  }
  for (const fs::path& entry : entries) {
    if (const auto version = ParseVersion(entry.filename().native())) {
      AddFile(listing, folder.filename(), *version, entry / "model");
    }
  }
}

std::optional<ListedFile> FindPrecisionFile(const fs::path& folder, const std::string& name) {
  for (const fs::path& path : {folder / name / "precision", folder / (name + ".precision")}) {
    if (const auto stamp = FileStamp::Of(path)) return ListedFile{path, *stamp};
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> ParseVersion(std::string_view text) {
  int64_t version = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), version);
  if (error != std::errc() || rest != text.end() || text.starts_with('-')) return std::nullopt;
  return version;
}

std::optional<FileStamp> FileStamp::Of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return MeansAbsent(errno) ? std::nullopt : std::optional(FileStamp());
  if (S_ISDIR(status.st_mode)) return std::nullopt;
  return FileStamp{.device = status.st_dev,
                   .inode = status.st_ino,
                   .size = status.st_size,
                   .modified_ns = Nanoseconds(status.st_mtim),
                   .changed_ns = Nanoseconds(status.st_ctim)};
}

ModelListing ListModels(const fs::path& folder) {
  std::error_code error;
  const std::vector<fs::path> entries = VisibleEntries(folder, error);
  if (error) {
    throw core::FailedPrecondition("cannot read the folder {}: {}; check --model-dir", folder.string(),
                                   error.message());
  }
  ModelListing listing;
  for (const fs::path& entry : entries) AddVersions(listing, entry);
  for (const fs::path& entry : entries) {
    if (std::ranges::count(kExtensions, entry.extension().native()) == 0) continue;
    AddFile(listing, entry.stem(), kSoleVersion, folder / entry.stem());
  }
  for (const fs::path& entry : entries) AddSavedModels(listing, entry);
  for (auto& [name, versions] : listing) {
    const std::optional<ListedFile> precision = FindPrecisionFile(folder, name);
    for (auto& [version, files] : versions) files.precision = precision;
  }
  return listing;
}

}  // namespace tensord::server
