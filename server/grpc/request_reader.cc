#include "server/grpc/request_reader.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <system_error>
#include <utility>

#include "core/base/cancellation.h"
#include "core/base/error.h"
#include "server/base/refusal.h"
#include "server/base/seconds.h"

namespace tensord::server {
namespace {

using namespace std::chrono_literals;

// A large message is gathered in one block, which is parsed without regrowing and then goes back to the system whole.
// gRPC's many small buffers hold only a piece of it at a time.
constexpr std::int64_t kPieceBytes = std::int64_t{4} << 20;
// Nothing is charged for these.
constexpr std::int64_t kSpooledPieceBytes = std::int64_t{64} << 10;
constexpr std::chrono::milliseconds kWaitBeforeSpooling = 50ms;
constexpr std::chrono::milliseconds kRetryAfterUnread = 500ms;

}  // namespace

std::optional<Prefix> RequestReader::Next() {
  FailIfUnattended();
  waiting_since_.reset();
  Prefix prefix;
  if (spool_.size() > 0) {
    Prefix::Bytes bytes;
    spool_.Pop(bytes);
    prefix = Prefix::Decode(bytes);
  } else {
    if (wire_.Read(kPieceBytes) == WireReader::Result::kEnd) return std::nullopt;
    prefix = wire_.prefix();
    wire_.TakeWhole(whole_);
  }
  size_ = prefix.size;
  return prefix;
}

bool RequestReader::Take(grpc::ByteBuffer& message) {
  FailIfUnattended();
  waiting_since_.reset();
  if (whole_.Valid()) {
    message.Swap(&whole_);
    whole_.Clear();
    return true;
  }
  grpc::Slice block(static_cast<std::size_t>(size_));
  std::span rest(const_cast<std::uint8_t*>(block.begin()), block.size());
  const std::int64_t spooled = std::min(spool_.size(), size_);
  spool_.Pop(rest.first(spooled));
  for (rest = rest.subspan(spooled); !rest.empty();) {
    if (!AwaitPiece()) return false;
    wire_.Consume([&](std::span<const std::uint8_t> bytes) {
      std::ranges::copy(bytes, rest.begin());
      rest = rest.subspan(bytes.size());
    });
  }
  grpc::ByteBuffer(&block, 1).Swap(&message);
  return true;
}

bool RequestReader::AwaitPiece() {
  std::size_t arrived = 0;
  for (core::TimePoint heard = core::Now(); core::Now() - heard < options_.longest_silence;) {
    const WireReader::Result result = wire_.Read(kPieceBytes, 100ms);
    if (result != WireReader::Result::kNotYet) return result == WireReader::Result::kPiece;
    if (const std::size_t before = std::exchange(arrived, wire_.arrived()); arrived != before) heard = core::Now();
  }
  throw Refusal(
      RefusalReason::kMessageMemory,
      core::Unavailable("nothing more of the request came for {} s, so the server took back the memory for it; "
                        "send it again, or raise --keepalive-time",
                        Seconds(options_.longest_silence)),
      kRetryAfterUnread);
}

void RequestReader::BeginWaiting() {
  if (options_.reads_ahead) waiting_since_ = core::Now();
}

bool RequestReader::Attend() {
  if (!waiting_since_ || core::Now() - *waiting_since_ < kWaitBeforeSpooling) return spool_failure_.empty();
  try {
    const core::TimePoint until = core::Now() + core::Cancellation::kPollInterval;
    while (core::Now() < until && wire_.Read(kSpooledPieceBytes, 1ms) == WireReader::Result::kPiece) {
      wire_.Consume([&](std::span<const std::uint8_t> bytes) { spool_.Push(bytes); });
    }
  } catch (const std::system_error& error) {
    spool_failure_ = error.code().message();
    waiting_since_.reset();
  }
  return spool_failure_.empty();
}

void RequestReader::FailIfUnattended() const {
  if (spool_failure_.empty()) return;
  throw Refusal(
      RefusalReason::kMessageMemory,
      core::ResourceExhausted("overloaded: the request has to wait for memory, and cannot do so in the server's "
                              "TMPDIR ({}), so the call did not start; retry in {} ms, or raise --memory-limit",
                              spool_failure_, kRetryAfterUnread.count()),
      kRetryAfterUnread);
}

}  // namespace tensord::server
