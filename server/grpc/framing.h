#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

struct grpc_call;

namespace tensord::server {

// What comes before each message on the wire.
struct Prefix {
  static constexpr std::size_t kBytes = 5;
  using Bytes = std::array<std::uint8_t, kBytes>;

  static Prefix Decode(const Bytes& bytes);
  Bytes Encode() const;

  std::int64_t size = 0;
  bool compressed = false;
};

// Decides how much of a call's input each of its reads takes.
//
// gRPC buffers the whole of a message, of whatever size, before it tells anything about it. But it asks the sender for
// bytes only while a read needs them, and it learns how many from the prefix. So this shows it prefixes of its own.
//
// Every call that reads must have one, for no longer than the call exists. If gRPC is linked so that this cannot step
// in, reads give whole messages and prefix() stays empty.
class Framing {
 public:
  explicit Framing(const grpc_call* call);
  Framing(const Framing&) = delete;
  Framing& operator=(const Framing&) = delete;
  ~Framing();

  // The next read gives a message of up to `most` bytes. Of a larger one it takes only the prefix, and gives no bytes.
  void ExpectMessage(std::int64_t most);
  // That of the message which the last such read met.
  std::optional<Prefix> prefix() const;

  // The next read takes `count` bytes, at least a prefix's worth. It gives all but the first few, which are in lead().
  void ExpectBytes(std::int64_t count);
  Prefix::Bytes lead() const;

  // How many bytes the read under way has so far.
  std::size_t arrived() const;

  // For gRPC, which takes `bytes` for the prefix in front of the `buffered` bytes that it has for the call at `place`.
  static void Revise(const void* place, std::size_t buffered, Prefix::Bytes& bytes);

 private:
  const grpc_call* call_;
  // The rest is under one lock for all calls.
  std::int64_t most_ = 0;
  std::optional<std::int64_t> count_;
  std::optional<Prefix> prefix_;
  Prefix::Bytes lead_{};
  std::size_t arrived_ = 0;
};

}  // namespace tensord::server
