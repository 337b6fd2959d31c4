#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "core/base/borrower.h"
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

  // Consumes `bytes`, which may be compressed. Throws a Refusal if there is no room, and
  // core::Error(kInvalidArgument) if they are malformed.
  void Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request);
  void ReleaseRequest() {
    request_ = {};
    core::Borrower::ReleaseRequest();
  }

  // Charges what Serialize will need, so that it cannot fail for lack of room. Throws a Refusal.
  void Reserve(const google::protobuf::Message& response);
  grpc::ByteBuffer Serialize(const google::protobuf::Message& response);
  // The response has been destroyed, and only its bytes remain.
  void ReleaseResponseMessage() { response_ = {}; }
  void ReleaseResponse();

 private:
  void Hold(core::Charge& charge, std::int64_t bytes, const char* what) const;
  void CheckSize(std::int64_t bytes, const char* qualifier) const;
  grpc::ByteBuffer Inflate(grpc::ByteBuffer& compressed, core::Charge& charge) const;

  std::function<core::MemoryBudget&()> budget_;
  int max_request_size_;
  const core::Cancellation& cancellation_;
  core::Charge request_;
  core::Charge response_;
  core::Charge response_bytes_;
};

}  // namespace tensord::server
