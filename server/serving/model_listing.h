#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// What a model folder holds at one moment, as far as names and file attributes tell.
namespace tensord::server {

// The version of a model that has no folder of versions.
inline constexpr int64_t kSoleVersion = 1;

// What makes a folder a TensorFlow SavedModel.
inline constexpr std::string_view kSavedModelFile = "saved_model.pb";

// Nothing unless `text` is all decimal digits.
std::optional<int64_t> ParseVersion(std::string_view text);

// Differs once a file has been written to, replaced, or reached through a link that now leads elsewhere.
struct FileStamp {
  // Nothing if there is no such file. One that cannot be examined has a stamp of zeros.
  static std::optional<FileStamp> Of(const std::filesystem::path& path);

  friend bool operator==(const FileStamp&, const FileStamp&) = default;

  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;
};

struct ListedFile {
  // Since it was listed, as far as can be told.
  bool HasChanged() const { return stamp != FileStamp() && FileStamp::Of(path) != stamp; }

  std::filesystem::path path;
  FileStamp stamp;
};

// The files that one version of a model is loaded from.
struct ListedVersion {
  using Stamps = std::pair<FileStamp, std::optional<FileStamp>>;

  Stamps stamps() const { return {model.stamp, precision ? std::optional(precision->stamp) : std::nullopt}; }
  bool HasChanged() const { return model.HasChanged() || (precision && precision->HasChanged()); }

  ListedFile model;
  std::optional<ListedFile> precision;  // All versions of a model have the same.
};

// By name, and then by version.
using ModelListing = std::map<std::string, std::map<int64_t, ListedVersion>>;

// Finds NAME.keras and NAME/VERSION/model.keras, or .h5 or .tensord in their place, following links and skipping hidden
// names. For a name with none of those it lists a SavedModel, so that the attempt to load it says what is wrong. A
// model's precision is in NAME/precision, or else NAME.precision. Throws core::Error(kFailedPrecondition) if `folder`
// itself cannot be read.
ModelListing ListModels(const std::filesystem::path& folder);

}  // namespace tensord::server
