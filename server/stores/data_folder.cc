#include "server/stores/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>

#include "core/base/error.h"

namespace tensord::server {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void FailOnPath(std::string_view action, const fs::path& path, int error) {
  throw core::FailedPrecondition("cannot {} {}: {}; change --data-dir, or use --store=memory to keep nothing", action,
                                 path.string(), std::generic_category().message(error));
}

// A new folder survives a power cut only once its parent is synced.
void MakeFolders(const fs::path& path) {
  fs::path made;
  for (const fs::path& part : fs::absolute(path)) {
    const fs::path parent = made;
    made /= part;
    if (access(made.c_str(), F_OK) == 0) continue;
    if (mkdir(made.c_str(), S_IRWXU) != 0 && errno != EEXIST) FailOnPath("make the folder", made, errno);
    if (const int descriptor = open(parent.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
      fsync(descriptor);
      close(descriptor);
    }
  }
}

}  // namespace

DataFolder::DataFolder(const fs::path& path) {
  MakeFolders(path);
  const fs::path lock = path / "tensord.lock";
  descriptor_ = open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor_ < 0) FailOnPath("write in", path, errno);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const int error = errno;
  close(descriptor_);
  if (error != EWOULDBLOCK) FailOnPath("lock", lock, error);
  throw core::FailedPrecondition("{} is in use by another tensord; stop that one, or change --data-dir", path.string());
}

DataFolder::~DataFolder() { close(descriptor_); }

}  // namespace tensord::server
