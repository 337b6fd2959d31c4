#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace tensord::server {

std::filesystem::path SqliteFileIn(const std::filesystem::path& folder);

// A folder that is this server's alone until the object is destroyed or the process ends, however it ends.
//
// It also knows what SQLite cannot. To SQLite, a database that is missing or empty is a new one, and a log that is
// missing or damaged just ends earlier.
class DataFolder {
 public:
  // Makes it if need be. Throws core::Error(kFailedPrecondition) if that fails, or if another server has it, and
  // core::Error(kDataLoss) if it has had a database that is now missing or empty.
  explicit DataFolder(std::filesystem::path path);
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;
  ~DataFolder();

  // Whether no server has yet got as far as Accept here.
  bool is_new() const;
  // Throws core::Error(kDataLoss), saying that the database `is` so.
  [[noreturn]] void FailLost(std::string_view is) const;
  // Throws core::Error(kDataLoss) if a database that has had this many commits lacks some.
  void CheckCommits(std::int64_t commits) const;
  // The database has its tables, and has passed that check.
  void Accept();
  // Once that many are on disk. A power cut may lose the note, which only leaves less to check.
  void NoteCommits(std::int64_t commits) const;

 private:
  std::filesystem::path path_;
  int descriptor_;  // Of the lock file, which holds the note.
  bool accepted_ = false;
};

}  // namespace tensord::server
