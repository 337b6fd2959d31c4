#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Local files. A failure throws an Error that names the path.
namespace tensord::internal {

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// Reads a file or a pipe from its start.
class FileReader {
 public:
  explicit FileReader(std::filesystem::path path);

  // The next `count` bytes, or all that are left. Memory grows with what is there, not with `count`.
  std::string Read(std::size_t count);
  // Goes back to the start, or returns false if it is a pipe.
  bool Rewind();
  // Zero for a pipe or a device.
  std::int64_t size() const;

 private:
  std::filesystem::path path_;
  File file_;
};

// Replaces the file at `path`, whole or not at all: the bytes go to a draft beside it, which is removed unless it is
// committed. A device or a pipe is simply written to.
class FileWriter {
 public:
  explicit FileWriter(std::filesystem::path path);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  void Append(std::string_view bytes);
  // Puts the draft on the disk. Commit does so too, but after this it has only a rename left that could fail.
  void Sync();
  // Also syncs the folder.
  void Commit();

  // For two files that only make sense together. If either cannot be replaced, neither is. A crash leaves the old
  // ones, or new ones that FinishCommit puts in place. Both need their folder's lock.
  friend void CommitInOrder(FileWriter& first, FileWriter& second);

 private:
  // Gives the draft the name under which FinishCommit finds it.
  void MarkAsNext();
  void Rename();

  std::filesystem::path path_;
  std::filesystem::path target_;  // `path_`, or the file that it links to.
  std::filesystem::path draft_;   // Empty if there is none, or none any more.
  File file_;
};

// Does what is left of a CommitInOrder that a crash cut short, if anything.
void FinishCommit(const std::filesystem::path& first, const std::filesystem::path& second);

void WriteFile(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);

// Throws what WriteFile would, as far as that can be told without writing.
void CheckWritable(const std::filesystem::path& path);

// An empty path is the working folder, here and below.
void CreateFolder(const std::filesystem::path& folder);
std::vector<std::string> ListFolder(const std::filesystem::path& folder);
// Does nothing if there is no such file.
void RemoveFile(const std::filesystem::path& path);

// Makes the threads and processes that use a folder take turns, where its file system has locks.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);

 private:
  File folder_;
};

}  // namespace tensord::internal
