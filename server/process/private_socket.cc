#include "server/process/private_socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>
#include <thread>

#include "server/monitoring/log.h"

namespace tensord::server {
namespace {

constexpr const char* kSocketName = "socket";

// Not recursive, so that it needs no descriptor and can take nothing else with it.
void RemoveSocketFolder(const std::filesystem::path& folder) {
  unlink((folder / kSocketName).c_str());
  rmdir(folder.c_str());
}

}  // namespace

PrivateSocket::PrivateSocket() {
  std::string folder = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "tensord-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make a folder for the socket in TMPDIR");
  }
  folder_ = folder;
  opened_folder_ = core::Descriptor(open(folder_.c_str(), O_PATH | O_CLOEXEC));
}

PrivateSocket::~PrivateSocket() { RemoveSocketFolder(folder_); }

Address PrivateSocket::address() const {
  if (const std::string path = folder_ / kSocketName; IsSocketPath(path)) return {.socket = path};
  // A short and plain name for the same place.
  const std::string process = std::filesystem::read_symlink("/proc/self");
  return {.socket = fmt::format("/proc/{}/fd/{}/{}", process, opened_folder_.get(), kSocketName)};
}

void PrivateSocket::Announce() const {
  std::fputs(fmt::format("{}\n{}\n", address().ToString(), folder_.string()).c_str(), stdout);
  std::fflush(stdout);
}

void PrivateSocket::EndWithOwner() const {
  std::thread([folder = folder_] {
    struct flock whole_file{.l_type = F_RDLCK, .l_whence = SEEK_SET};
    const bool released = TEMP_FAILURE_RETRY(fcntl(STDIN_FILENO, F_SETLKW, &whole_file)) == 0;
    if (!released) {
      Log(LogLevel::kError, "--private cannot wait for a lock on standard input: {}",
          std::generic_category().message(errno));
    }
    RemoveSocketFolder(folder);
    std::_Exit(released ? EXIT_SUCCESS : EXIT_FAILURE);  // Nobody is left to finish a call for.
  }).detach();
}

}  // namespace tensord::server
