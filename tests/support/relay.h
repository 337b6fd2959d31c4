#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <stop_token>
#include <string>
#include <thread>

#include "tests/support/file_descriptor.h"

namespace tensord::testing {

// Passes one client's plain-text connection on to a server on loopback, and breaks it on demand. The client may then
// connect again. Any thread may call any method.
class Relay {
 public:
  enum class Break : std::uint8_t {
    kHangUp,
    kResetStream,  // As a proxy that has lost its server does, before it hangs up.
  };

  explicit Relay(const std::string& server_address);

  const std::string& address() const { return address_; }
  int breaks() const { return breaks_; }

  void HangUpAt(std::chrono::steady_clock::time_point moment) { hang_up_at_ = moment; }
  // From now on nothing of the client's reaches the server, though the connection stays open.
  void MuteClient() { muted_ = true; }
  // Lets at most `bytes` more of the server's answers through. With none, the next call is served but never answered.
  void LoseAnswerAfter(std::int64_t bytes = 0, Break how = Break::kHangUp) {
    how_ = how;
    allowance_ = bytes;
  }

 private:
  static constexpr auto kNever = std::chrono::steady_clock::time_point::max();
  static constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

  void Serve(const std::stop_token& stop);
  void Pass(int client, int server, const std::stop_token& stop);
  // Passes on and removes the whole HTTP/2 frames at the start of `answers`. False if it is time to hang up.
  bool PassFrames(std::string& answers, int client);

  int server_port_;
  FileDescriptor listener_;
  std::string address_;
  std::atomic<std::chrono::steady_clock::time_point> hang_up_at_ = kNever;
  std::atomic<std::int64_t> allowance_ = kUnlimited;
  std::atomic<Break> how_ = Break::kHangUp;
  std::atomic<int> breaks_ = 0;
  std::atomic<bool> muted_ = false;
  std::jthread thread_;
};

}  // namespace tensord::testing
