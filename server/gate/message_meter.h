#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "core/base/cancellation.h"
#include "core/base/memory_budget.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace grpc {
class ByteBuffer;
}  // namespace grpc

namespace tensord::server {

// Turns one call's messages from bytes and into bytes, and charges both forms to a budget before they are made.
//
// Small messages are free. The number of calls bounds what they take, and a tenant whose memory is full must still be
// able to ask for some to be released.
class MessageMeter {
 public:
  static constexpr std::int64_t kFreeBytes = std::int64_t{64} << 10;

  // `budget` is asked only when there is something to charge. Borrows `cancellation`.
  MessageMeter(std::function<core::MemoryBudget&()> budget, int max_request_size,
               const core::Cancellation& cancellation)
      : budget_(std::move(budget)), max_request_size_(max_request_size), cancellation_(cancellation) {}

  // Makes room for a request of `size` bytes, before they are read. It waits for memory that other calls hold, and
  // throws a Refusal if that is not enough.
  void Expect(std::int64_t size);
  // Consumes those bytes. If they swell it waits and throws likewise. Throws core::Error(kInvalidArgument) if they are
  // malformed.
  void Parse(grpc::ByteBuffer& bytes, bool compressed, google::protobuf::Message& request);
  void ReleaseRequest();

  // Charges what Serialize will need, so that it cannot fail for lack of room. Throws a Refusal.
  void Reserve(const google::protobuf::Message& response);
  grpc::ByteBuffer Serialize(const google::protobuf::Message& response);
  // The response has been destroyed, and only its bytes remain.
  void ReleaseResponseMessage() { response_ = {}; }
  void ReleaseResponse();

 private:
  void MakeRoom(std::int64_t wire, std::int64_t parsed, const char* what);
  void Hold(core::Charge& charge, std::int64_t bytes) const;
  void CheckSize(std::int64_t bytes, const char* qualifier) const;
  grpc::ByteBuffer Inflate(grpc::ByteBuffer& compressed);

  std::function<core::MemoryBudget&()> budget_;
  int max_request_size_;
  const core::Cancellation& cancellation_;
  core::Charge wire_;
  core::Charge request_;
  core::Charge response_;
  core::Charge response_bytes_;
};

}  // namespace tensord::server
