#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <utility>

#include "core/models/files/descriptor.h"

namespace tensord::core {

// One end of a stream of bytes between two processes of this program.
class Channel {
 public:
  // Thrown when the other end has gone.
  class Closed : public std::exception {};

  // Two connected sockets, on the first of which no wait is longer than Cancellation::kPollInterval.
  static std::pair<Descriptor, Descriptor> MakeSockets();

  // Borrows `socket`. `check` is called before each wait, and throws to give up.
  explicit Channel(int socket, std::function<void()> check = [] {}) : socket_(socket), check_(std::move(check)) {}

  void Send(std::span<const std::byte> bytes);
  void Receive(std::span<std::byte> bytes);

  void SendNumber(int64_t number) { Send(std::as_bytes(std::span(&number, 1))); }
  int64_t ReceiveNumber();

 private:
  int socket_;
  std::function<void()> check_;
};

}  // namespace tensord::core
