#include "client/src/base/file.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "client/src/base/random_name.h"
#include "tensord/error.h"

namespace tensord::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kReadSize = std::size_t{1} << 20;

StatusCode CodeOf(int error) {
  if (error == ENOENT) return StatusCode::kNotFound;
  if (error == EACCES || error == EPERM || error == EROFS) return StatusCode::kPermissionDenied;
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) return StatusCode::kResourceExhausted;
  return StatusCode::kFailedPrecondition;
}

[[noreturn]] void Fail(std::string_view action, const fs::path& path, int error) {
  ThrowError(CodeOf(error),
             fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(error)));
}

fs::path Spelled(const fs::path& folder) { return folder.empty() ? "." : folder; }

File OpenFolder(const fs::path& folder) { return File(std::fopen(Spelled(folder).c_str(), "re")); }

// Some folders cannot be read, and some file systems cannot sync one.
void SyncFolderOf(const fs::path& path) {
  const File folder = OpenFolder(path.parent_path());
  if (folder && fsync(fileno(folder.get())) != 0 && errno != EINVAL) Fail("write", path, errno);
}

fs::path DraftBeside(const fs::path& path) { return path.parent_path() / RandomName(".tensord-"); }

fs::path NextVersionOf(const fs::path& target) { return target.string() + ".next"; }

}  // namespace

FileReader::FileReader(fs::path path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rbe")) {
  if (!file_) Fail("read", path_, errno);
}

std::string FileReader::Read(std::size_t count) {
  std::string bytes;
  bytes.reserve(std::min<std::size_t>(count, size()));
  while (bytes.size() < count && std::feof(file_.get()) == 0) {
    const std::size_t start = bytes.size();
    bytes.resize(std::min(count, start + kReadSize));
    bytes.resize(start + std::fread(&bytes[start], 1, bytes.size() - start, file_.get()));
    if (std::ferror(file_.get()) != 0) Fail("read", path_, errno);
  }
  return bytes;
}

bool FileReader::Rewind() { return std::fseek(file_.get(), 0, SEEK_SET) == 0; }

std::int64_t FileReader::size() const {
  struct stat status{};
  return fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

FileWriter::FileWriter(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path_, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    file_.reset(std::fopen(path_.c_str(), "wbe"));
    if (!file_) Fail("write", path_, errno);
    return;
  }
  // A link stays a link: it is the file behind it that is replaced.
  target_ = fs::exists(old) ? fs::canonical(path_, ignored) : path_;
  draft_ = DraftBeside(target_);
  file_.reset(std::fopen(draft_.c_str(), "wbxe"));
  if (!file_) Fail("write", path_, errno);
  if (fs::exists(old)) fs::permissions(draft_, old.permissions(), ignored);
}

FileWriter::~FileWriter() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void FileWriter::Append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) Fail("write", path_, errno);
}

void FileWriter::Sync() {
  if (std::fflush(file_.get()) != 0 || (!draft_.empty() && fsync(fileno(file_.get())) != 0)) {
    Fail("write", path_, errno);
  }
}

void FileWriter::MarkAsNext() {
  if (draft_.empty()) return;
  if (std::rename(draft_.c_str(), NextVersionOf(target_).c_str()) != 0) Fail("write", path_, errno);
  draft_ = NextVersionOf(target_);
  SyncFolderOf(target_);
}

void FileWriter::Rename() {
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) Fail("write", path_, errno);
  draft_.clear();
}

void FileWriter::Commit() {
  Sync();
  Rename();
  if (!target_.empty()) SyncFolderOf(target_);
}

void CommitInOrder(FileWriter& first, FileWriter& second) {
  first.Sync();
  second.Sync();
  FinishCommit(first.path_, second.path_);
  // A second name for the old file is the way back. It also keeps the first rename short, which then frees no blocks.
  std::error_code ignored;
  const bool replaces = fs::exists(first.target_, ignored);
  const fs::path old = DraftBeside(first.target_);
  if (replaces) fs::create_hard_link(first.target_, old, ignored);
  try {
    if (replaces) {
      first.MarkAsNext();
      second.MarkAsNext();
    }
    first.Rename();
    SyncFolderOf(first.target_);
    second.Rename();
  } catch (const Error&) {
    fs::remove(second.draft_, ignored);
    if (replaces) fs::rename(old, first.target_, ignored);
    fs::remove(replaces ? old : first.target_, ignored);
    throw;
  }
  first.draft_ = old;
  SyncFolderOf(second.target_);
}

void FinishCommit(const fs::path& first, const fs::path& second) {
  std::error_code ignored;
  if (!fs::exists(NextVersionOf(fs::weakly_canonical(second, ignored)), ignored)) return;
  for (const fs::path& path : {first, second}) {
    const fs::path target = fs::weakly_canonical(path, ignored);
    if (std::rename(NextVersionOf(target).c_str(), target.c_str()) != 0 && errno != ENOENT) Fail("write", path, errno);
    SyncFolderOf(target);
  }
}

void WriteFile(const fs::path& path, std::initializer_list<std::string_view> parts) {
  FileWriter file(path);
  for (const std::string_view part : parts) file.Append(part);
  file.Commit();
}

void CheckWritable(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::is_directory(old)) Fail("write", path, EISDIR);
  const fs::path folder = (fs::exists(old) ? fs::canonical(path, ignored) : path).parent_path() / ".";
  const bool in_place = fs::exists(old) && !fs::is_regular_file(old);
  if (access((in_place ? path : folder).c_str(), W_OK) != 0) Fail("write", path, errno);
}

void CreateFolder(const fs::path& folder) {
  std::error_code error;
  const bool created = fs::create_directories(Spelled(folder), error);
  if (error) Fail("create the folder", folder, error.value());
  if (created) SyncFolderOf(folder);
}

std::vector<std::string> ListFolder(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(Spelled(folder), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) Fail("list", Spelled(folder), error.value());
  return names;
}

void RemoveFile(const fs::path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) Fail("delete", path, errno);
}

FolderLock::FolderLock(const fs::path& folder) : folder_(OpenFolder(folder)) {
  while (folder_ && flock(fileno(folder_.get()), LOCK_EX) != 0 && errno == EINTR) {
  }
}

}  // namespace tensord::internal
