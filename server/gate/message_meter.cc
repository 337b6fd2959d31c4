#include "server/gate/message_meter.h"

#include <absl/cleanup/cleanup.h>
#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/message.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/byte_buffer.h>
#include <zlib.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "server/base/refusal.h"
#include "server/gate/parsed_size.h"

namespace tensord::server {
namespace {

namespace pb = google::protobuf;

int64_t SizeOf(const grpc::ByteBuffer& bytes) { return static_cast<int64_t>(bytes.Length()); }

[[noreturn]] void FailMalformed(const pb::Message& request) {
  throw core::InvalidArgument(
      "the request is not a valid {}: it is cut short or corrupt, nests messages more than {} deep, "
      "or has text that is not valid UTF-8",
      request.GetTypeName(), pb::io::CodedInputStream::GetDefaultRecursionLimit());
}

void ForEachInflatedPart(grpc::ByteBuffer& compressed, const core::Cancellation& cancellation,
                         core::FunctionRef<void(std::span<const uint8_t>)> take) {
  grpc::ProtoBufferReader reader(&compressed);
  pb::io::GzipInputStream inflater(&reader);
  const void* data = nullptr;
  for (int size = 0; inflater.Next(&data, &size);) {
    cancellation.Check();
    take({static_cast<const uint8_t*>(data), static_cast<size_t>(size)});
  }
  if (inflater.ZlibErrorCode() != Z_STREAM_END) throw core::InvalidArgument("the request cannot be decompressed");
}

// Runs `charge`, and turns a lack of memory into a Refusal.
void ChargeFor(const char* what, core::FunctionRef<void()> charge) {
  try {
    charge();
  } catch (const core::Error& error) {
    if (error.code() != core::Code::kResourceExhausted) throw;
    throw Refusal(RefusalReason::kMessageMemory, error.At(what));
  }
}

}  // namespace

// Most of a large request is raw data, whose parsed size is its own.
void MessageMeter::Expect(int64_t size) {
  CheckSize(size, "");
  MakeRoom(size, size, "receiving the request");
}

void MessageMeter::Parse(grpc::ByteBuffer& bytes, bool compressed, pb::Message& request) {
  if (compressed) Inflate(bytes).Swap(&bytes);

  if (SizeOf(bytes) * kMostParsedBytesPerByte > kFreeBytes) {
    grpc::ProtoBufferReader reader(&bytes);
    const std::optional<int64_t> parsed =
        ParsedSize(*request.GetDescriptor(), reader, static_cast<int>(SizeOf(bytes)), cancellation_);
    if (!parsed) FailMalformed(request);
    MakeRoom(SizeOf(bytes), *parsed, "parsing the request");
  }
  if (!grpc::SerializationTraits<pb::Message>::Deserialize(&bytes, &request).ok()) FailMalformed(request);
  wire_ = {};
}

void MessageMeter::ReleaseRequest() {
  request_ = {};
  core::Borrower::ReleaseRequest();
}

void MessageMeter::Reserve(const pb::Message& response) {
  const auto size = static_cast<int64_t>(response.ByteSizeLong());
  if (size > std::numeric_limits<int>::max()) {
    throw core::ResourceExhausted("the response would take {}, and a message must be under 2 GiB; ask for less",
                                  core::FormatBytes(size));
  }
  if (size <= kFreeBytes) return;
  ChargeFor("holding the response", [&] { Hold(response_, static_cast<int64_t>(response.SpaceUsedLong())); });
  ChargeFor("sending the response", [&] { Hold(response_bytes_, size); });
}

grpc::ByteBuffer MessageMeter::Serialize(const pb::Message& response) {
  // A write has made room before it committed, and must not fail now for the few bytes that a stream wraps around that.
  constexpr int64_t kWrapping = 16;
  if (static_cast<int64_t>(response.ByteSizeLong()) > std::max(kFreeBytes, response_bytes_.bytes()) + kWrapping) {
    core::Borrower::WithRoom(budget_(), 0, [&] {
      absl::Cleanup hold_nothing_while_waiting = [&] { ReleaseResponse(); };
      Reserve(response);
      std::move(hold_nothing_while_waiting).Cancel();
    });
  }
  grpc::Slice slice(static_cast<size_t>(response.GetCachedSize()));
  std::ignore = response.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  return {&slice, 1};
}

void MessageMeter::ReleaseResponse() {
  response_ = {};
  response_bytes_ = {};
}

// Raises the charges for a request's two forms, once it is its turn.
void MessageMeter::MakeRoom(int64_t wire, int64_t parsed, const char* what) {
  if (std::max(wire, parsed) <= kFreeBytes) return;
  const int64_t missing = std::max<int64_t>(wire - wire_.bytes(), 0) + std::max<int64_t>(parsed - request_.bytes(), 0);
  // The few bytes by which a parsed request passes its size are no reason to queue again.
  if (missing > std::max(kFreeBytes, request_.bytes() / 8)) core::Borrower::AwaitRequest(budget_(), missing / 2);
  ChargeFor(what, [&] {
    core::Borrower::WithRoom(budget_(), missing, [&] {
      Hold(wire_, wire);
      Hold(request_, parsed);
    });
  });
}

// Raises `charge` to `bytes`.
void MessageMeter::Hold(core::Charge& charge, int64_t bytes) const {
  if (bytes <= kFreeBytes || bytes <= charge.bytes()) return;
  if (charge.bytes() == 0) charge = core::Charge(budget_());
  charge.Grow(bytes - charge.bytes());
}

// The message starts as gRPC's own does, since that is how clients tell this refusal from others.
void MessageMeter::CheckSize(int64_t bytes, const char* qualifier) const {
  if (bytes <= max_request_size_) return;
  throw Refusal(RefusalReason::kMessageSize,
                core::ResourceExhausted("Received message larger than max ({} bytes{} vs. {}); send large tensors with "
                                        "Upload, or raise --max-message-size",
                                        bytes, qualifier, max_request_size_));
}

// gRPC would inflate a message a thousandfold before it looked at the size. A first pass that keeps nothing finds it.
grpc::ByteBuffer MessageMeter::Inflate(grpc::ByteBuffer& compressed) {
  int64_t size = 0;
  ForEachInflatedPart(compressed, cancellation_, [&](std::span<const uint8_t> part) {
    size += std::ssize(part);
    CheckSize(size, " or more once decompressed");
  });
  // The compressed bytes are gone before the parsed form is made, and until then have its room.
  MakeRoom(size, size, "decompressing the request");
  grpc::Slice block(static_cast<size_t>(size));
  auto* end = const_cast<uint8_t*>(block.begin());
  ForEachInflatedPart(compressed, cancellation_,
                      [&](std::span<const uint8_t> part) { end = std::ranges::copy(part, end).out; });
  return {&block, 1};
}

}  // namespace tensord::server
