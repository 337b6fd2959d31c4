#include "server/grpc/wire_reader.h"

#include <grpc/byte_buffer.h>
#include <grpc/grpc.h>
#include <grpc/support/time.h>

#include <mutex>
#include <stdexcept>
#include <type_traits>

#include "server/gate/message_meter.h"
#include "server/monitoring/log.h"

namespace tensord::server {
namespace {

constexpr std::int64_t kLeastPiece = Prefix::kBytes;

void WarnOfWholeMessages() {
  static std::once_flag once;
  std::call_once(once, [] {
    Log(LogLevel::kWarning,
        "this build of gRPC buffers each request whole, outside --memory-limit; "
        "use a shared libgrpc that was linked without -Bsymbolic-functions");
  });
}

}  // namespace

WireReader::~WireReader() {
  if (reading_) grpc_completion_queue_pluck(queue_, this, gpr_inf_future(GPR_CLOCK_MONOTONIC), nullptr);
}

// Only gRPC's C API can wait for a read for a limited time.
WireReader::Result WireReader::Read(std::int64_t most, std::optional<std::chrono::milliseconds> patience) {
  if (ended_) return Result::kEnd;
  if (!reading_) Start(most);
  const gpr_timespec deadline =
      patience ? gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(patience->count(), GPR_TIMESPAN))
               : gpr_inf_future(GPR_CLOCK_MONOTONIC);
  if (grpc_completion_queue_pluck(queue_, this, deadline, nullptr).type == GRPC_QUEUE_TIMEOUT) return Result::kNotYet;
  reading_ = false;
  ended_ = !piece_.Valid();
  if (ended_) return Result::kEnd;
  NotePiece();
  return Result::kPiece;
}

void WireReader::Consume(core::FunctionRef<void(std::span<const std::uint8_t>)> take) {
  take(lead_);
  const grpc_slice_buffer& slices = raw_piece()->data.raw.slice_buffer;
  for (const grpc_slice& slice : std::span(slices.slices, slices.count)) {
    take({GRPC_SLICE_START_PTR(slice), GRPC_SLICE_LENGTH(slice)});
  }
  piece_.Clear();
}

void WireReader::TakeWhole(grpc::ByteBuffer& message) {
  if (unread_ == 0) message.Swap(&piece_);
}

bool WireReader::broken() const { return grpc_call_failed_before_recv_message(call_) != 0; }

void WireReader::Start(std::int64_t most) {
  if (unread_ == 0) {
    framing_.ExpectMessage(MessageMeter::kFreeBytes);
  } else {
    framing_.ExpectBytes(unread_ < most + kLeastPiece ? unread_ : most);
  }
  piece_.Clear();
  grpc_op read{.op = GRPC_OP_RECV_MESSAGE};
  read.data.recv_message.recv_message = &raw_piece();
  reading_ = grpc_call_start_batch(call_, &read, 1, this, nullptr) == GRPC_CALL_OK;
  if (!reading_) throw std::logic_error("gRPC refused to read");
}

void WireReader::NotePiece() {
  const auto given = static_cast<std::int64_t>(piece_.Length());
  if (unread_ > 0) {
    lead_ = framing_.lead();
    unread_ -= kLeastPiece + given;
    if (unread_ < 0) throw std::logic_error("gRPC read more than it was asked to");
    return;
  }
  const std::optional<Prefix> seen = framing_.prefix();
  if (!seen) WarnOfWholeMessages();
  prefix_ = seen.value_or(Prefix{.size = given, .compressed = raw_piece()->data.raw.compression != GRPC_COMPRESS_NONE});
  lead_ = prefix_.Encode();
  unread_ = prefix_.size - given;
}

// The C++ wrapper promises to be nothing more than a pointer to the C structure.
grpc_byte_buffer*& WireReader::raw_piece() {
  static_assert(std::is_standard_layout_v<grpc::ByteBuffer>);
  return reinterpret_cast<grpc_byte_buffer*&>(piece_);
}

}  // namespace tensord::server
