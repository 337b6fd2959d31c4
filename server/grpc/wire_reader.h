#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/base/function_ref.h"
#include "server/grpc/framing.h"

struct grpc_completion_queue;

namespace tensord::server {

// Takes a call's input from gRPC in pieces: a small message with its prefix, the prefix of a large one, or a part of
// that. It takes nothing unasked, so flow control holds the sender back.
class WireReader {
 public:
  enum class Result : std::uint8_t { kPiece, kNotYet, kEnd };

  // Borrows the call and its own queue.
  WireReader(grpc_call* call, grpc_completion_queue* queue) : call_(call), queue_(queue), framing_(call) {}
  WireReader(const WireReader&) = delete;
  WireReader& operator=(const WireReader&) = delete;
  // The call must have ended, since that is what ends a read that is still under way.
  ~WireReader();

  // Waits for the next piece, which has about `most` bytes at most unless an earlier Read has asked for it already.
  Result Read(std::int64_t most, std::optional<std::chrono::milliseconds> patience = {});

  // Of the message that the piece is of.
  const Prefix& prefix() const { return prefix_; }
  // Gives the bytes of the piece in order, and frees it.
  void Consume(core::FunctionRef<void(std::span<const std::uint8_t>)> take);
  // For a piece that begins a message: moves the message there, if it is whole.
  void TakeWhole(grpc::ByteBuffer& message);

  // How many bytes of the next piece have come so far.
  std::size_t arrived() const { return framing_.arrived(); }
  // After the end: whether the client has vanished rather than finished.
  bool broken() const;

 private:
  void Start(std::int64_t most);
  void NotePiece();
  grpc_byte_buffer*& raw_piece();

  grpc_call* call_;
  grpc_completion_queue* queue_;
  Framing framing_;
  bool reading_ = false;
  bool ended_ = false;
  Prefix prefix_;
  std::int64_t unread_ = 0;  // Of that message.
  Prefix::Bytes lead_{};     // The piece is these bytes, and then the next.
  grpc::ByteBuffer piece_;
};

}  // namespace tensord::server
