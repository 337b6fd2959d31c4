#include "core/models/files/channel.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "core/base/cancellation.h"
#include "core/base/error.h"

namespace tensord::core {
namespace {

constexpr int kLargestStep = 4 << 20;

// How many bytes a send or recv moved, given what it returned.
size_t Progress(ssize_t result) {
  if (result > 0) return result;
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  throw Channel::Closed();
}

}  // namespace

std::pair<Descriptor, Descriptor> Channel::MakeSockets() {
  constexpr timeval kWait{.tv_usec = std::chrono::microseconds(Cancellation::kPollInterval).count()};
  std::array ends{-1, -1};
  const bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  std::pair<Descriptor, Descriptor> sockets(ends[0], ends[1]);
  if (!made || setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &kWait, sizeof kWait) != 0 ||
      setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &kWait, sizeof kWait) != 0 ||
      setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &kLargestStep, sizeof kLargestStep) != 0) {
    throw ResourceExhausted("cannot connect to a reader of model files: {}", SystemError());
  }
  return sockets;
}

void Channel::Send(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    check_();
    bytes = bytes.subspan(Progress(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
  }
}

void Channel::Receive(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    check_();
    bytes = bytes.subspan(Progress(recv(socket_, bytes.data(), std::min<size_t>(bytes.size(), kLargestStep), 0)));
  }
}

int64_t Channel::ReceiveNumber() {
  int64_t number = 0;
  Receive(std::as_writable_bytes(std::span(&number, 1)));
  return number;
}

}  // namespace tensord::core
