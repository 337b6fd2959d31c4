#include "server/process/descriptors.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>

namespace tensord::server {
namespace {

// The system gives out the lowest free number, so a high one means that few are left.
std::atomic<long> first_reserved = LONG_MAX;

}  // namespace

void GuardDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  const rlim_t most =
      std::min<rlim_t>(setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur, INT_MAX);
  first_reserved = static_cast<long>(most - most / 4);
}

// Stands in for the C library's, since gRPC 1.51 has no hook before it takes a connection on.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's names are reserved ones.
extern "C" int accept4(int listener, sockaddr* address, socklen_t* length, int flags) {
  const long descriptor = syscall(SYS_accept4, listener, address, length, flags);
  if (descriptor < first_reserved) return static_cast<int>(descriptor);
  close(static_cast<int>(descriptor));
  errno = EINTR;  // The caller tries again.
  return -1;
}

}  // namespace tensord::server
