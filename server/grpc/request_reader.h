#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "core/base/clock.h"
#include "server/grpc/framing.h"
#include "server/grpc/spool.h"
#include "server/grpc/wire_reader.h"

namespace tensord::server {

// Reads the messages of a call that has a thread, each in two steps, so that memory can be found for it in between.
class RequestReader {
 public:
  struct Options {
    // How long the rest of a message may be waited for in vain, while it keeps its memory from others.
    std::chrono::milliseconds longest_silence;
    // A proxy that cannot pass one request on may stop reading its client's whole connection. If the request waits for
    // memory that another call of that connection holds, neither would ever end. So such a proxy is not held back.
    bool reads_ahead;
  };

  // As WireReader.
  RequestReader(grpc_call* call, grpc_completion_queue* queue, const Options& options)
      : options_(options), wire_(call, queue) {}

  // Waits for the next message to begin. Nothing if the client has finished or gone.
  std::optional<Prefix> Next();
  // Waits for the rest of that message, and returns false if it never comes. Throws a Refusal after a long silence.
  bool Take(grpc::ByteBuffer& message);
  // Whether the client has vanished rather than finished, once one of those has given nothing.
  bool broken() const { return wire_.broken(); }

  // From now until the next of those two, the call may wait for memory though its client has more to send.
  void BeginWaiting();
  // Call it often meanwhile. Reads ahead into a file if that is wanted, and returns false once that has failed.
  bool Attend();
  // Throws a Refusal if it has.
  void FailIfUnattended() const;

 private:
  bool AwaitPiece();

  const Options options_;
  WireReader wire_;
  Spool spool_;  // What it holds comes before all that is still on the wire.
  std::optional<core::TimePoint> waiting_since_;
  std::string spool_failure_;
  // The message that has begun.
  std::int64_t size_ = 0;
  grpc::ByteBuffer whole_;
};

}  // namespace tensord::server
