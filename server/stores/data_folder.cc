#include "server/stores/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/base/error.h"

namespace tensord::server {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void FailOnPath(std::string_view action, const fs::path& path, int error) {
  throw core::FailedPrecondition("cannot {} {}: {}; change --data-dir, or use --store=memory to keep nothing", action,
                                 path.string(), std::generic_category().message(error));
}

constexpr std::string_view kLockFile = "tensord.lock";
// It is there from before any other file until the database has its tables.
constexpr std::string_view kNewFile = "tensord.new";

// A change to a folder's entries survives a power cut only once the folder is synced.
void SyncFolder(const fs::path& path) {
  if (const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    fsync(descriptor);
    close(descriptor);
  }
}

bool IsThere(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }
fs::path LogIn(const fs::path& folder) { return SqliteFileIn(folder).concat("-wal"); }

void MakeFolders(const fs::path& path) {
  fs::path made;
  for (const fs::path& part : fs::absolute(path)) {
    const fs::path parent = made;
    made /= part;
    if (IsThere(made)) continue;
    if (mkdir(made.c_str(), S_IRWXU) != 0 && errno != EEXIST) FailOnPath("make the folder", made, errno);
    SyncFolder(parent);
  }
}

int OpenIn(const fs::path& folder, std::string_view name) {
  const int descriptor = open((folder / name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) FailOnPath("write in", folder, errno);
  return descriptor;
}

}  // namespace

fs::path SqliteFileIn(const fs::path& folder) { return folder / "tensord.sqlite"; }

DataFolder::DataFolder(fs::path path) : path_(std::move(path)) {
  MakeFolders(path_);
  const fs::path file = SqliteFileIn(path_);
  if (!IsThere(path_ / kLockFile) && !IsThere(file) && !IsThere(LogIn(path_))) {
    close(OpenIn(path_, kNewFile));
    SyncFolder(path_);
  }
  // Before SQLite opens it, which would delete the log.
  if (!is_new()) {
    std::error_code unreadable;
    if (!IsThere(file)) FailLost("is missing, though other files of its store are there");
    if (fs::file_size(file, unreadable) == 0) FailLost("is empty");
  }
  descriptor_ = OpenIn(path_, kLockFile);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const int error = errno;
  close(descriptor_);
  if (error != EWOULDBLOCK) FailOnPath("lock", path_ / kLockFile, error);
  throw core::FailedPrecondition("{} is in use by another tensord; stop that one, or change --data-dir",
                                 path_.string());
}

// With no log left to lose, the note would only refuse a backup that is put in the database's place.
DataFolder::~DataFolder() {
  if (accepted_ && !IsThere(LogIn(path_))) NoteCommits(0);
  close(descriptor_);
}

bool DataFolder::is_new() const { return IsThere(path_ / kNewFile); }

void DataFolder::FailLost(std::string_view is) const {
  throw core::DataLoss("{} {}, so its sessions are lost; restore it from a backup, or empty the folder to start anew",
                       SqliteFileIn(path_).string(), is);
}

void DataFolder::CheckCommits(std::int64_t commits) const {
  std::int64_t noted = 0;
  if (pread(descriptor_, &noted, sizeof(noted), 0) != sizeof(noted) || noted <= commits) return;
  throw core::DataLoss(
      "{} has lost its last {} commit(s): its log {} is missing or damaged, or it is an earlier copy; restore from a "
      "backup, or delete {} to go on without them",
      SqliteFileIn(path_).string(), noted - commits, LogIn(path_).filename().string(), (path_ / kLockFile).string());
}

void DataFolder::Accept() {
  accepted_ = true;
  if (unlink((path_ / kNewFile).c_str()) == 0) SyncFolder(path_);
}

void DataFolder::NoteCommits(std::int64_t commits) const {
  [[maybe_unused]] const ssize_t written = pwrite(descriptor_, &commits, sizeof(commits), 0);
}

}  // namespace tensord::server
