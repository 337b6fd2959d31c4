#include "server/gate/message_meter.h"

#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/message.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/byte_buffer.h>
#include <zlib.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

#include "core/base/borrower.h"
#include "core/base/text.h"
#include "server/base/refusal.h"
#include "server/gate/parsed_size.h"

namespace tensord::server {
namespace {

namespace pb = google::protobuf;

// The C++ wrapper does not tell, but it promises to be nothing more than a pointer to the C structure.
bool IsCompressed(const grpc::ByteBuffer& bytes) {
  static_assert(std::is_standard_layout_v<grpc::ByteBuffer>);
  return reinterpret_cast<grpc_byte_buffer* const&>(bytes)->data.raw.compression != GRPC_COMPRESS_NONE;
}

int64_t SizeOf(const grpc::ByteBuffer& bytes) { return static_cast<int64_t>(bytes.Length()); }

[[noreturn]] void FailMalformed(const pb::Message& request) {
  throw core::InvalidArgument(
      "the request is not a valid {}: it is cut short or corrupt, nests messages more than {} deep, "
      "or has text that is not valid UTF-8",
      request.GetTypeName(), pb::io::CodedInputStream::GetDefaultRecursionLimit());
}

}  // namespace

void MessageMeter::Parse(grpc::ByteBuffer& bytes, pb::Message& request) {
  CheckSize(SizeOf(bytes), "");
  if (SizeOf(bytes) > kFreeBytes) core::Borrower::AwaitRequest(budget_(), SizeOf(bytes));
  core::Charge wire;
  Hold(wire, SizeOf(bytes), "receiving the request");
  if (IsCompressed(bytes)) Inflate(bytes, wire).Swap(&bytes);

  if (SizeOf(bytes) * kMostParsedBytesPerByte > kFreeBytes) {
    grpc::ProtoBufferReader reader(&bytes);
    const std::optional<int64_t> parsed =
        ParsedSize(*request.GetDescriptor(), reader, static_cast<int>(SizeOf(bytes)), cancellation_);
    if (!parsed) FailMalformed(request);
    Hold(request_, *parsed, "parsing the request");
  }
  if (!grpc::SerializationTraits<pb::Message>::Deserialize(&bytes, &request).ok()) FailMalformed(request);
}

void MessageMeter::Reserve(const pb::Message& response) {
  const auto size = static_cast<int64_t>(response.ByteSizeLong());
  if (size > std::numeric_limits<int>::max()) {
    throw core::ResourceExhausted("the response would take {}, and a message must be under 2 GiB; ask for less",
                                  core::FormatBytes(size));
  }
  if (size <= kFreeBytes) return;
  Hold(response_, static_cast<int64_t>(response.SpaceUsedLong()), "holding the response");
  Hold(response_bytes_, size, "sending the response");
}

grpc::ByteBuffer MessageMeter::Serialize(const pb::Message& response) {
  // A write has made room before it committed, and must not fail now for the few bytes that a stream wraps around that.
  constexpr int64_t kWrapping = 16;
  if (static_cast<int64_t>(response.ByteSizeLong()) > std::max(kFreeBytes, response_bytes_.bytes()) + kWrapping) {
    Reserve(response);
  }
  grpc::Slice slice(static_cast<size_t>(response.GetCachedSize()));
  std::ignore = response.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  return {&slice, 1};
}

void MessageMeter::ReleaseResponse() {
  response_ = {};
  response_bytes_ = {};
}

// Raises `charge` to `bytes`.
void MessageMeter::Hold(core::Charge& charge, int64_t bytes, const char* what) const {
  if (bytes <= kFreeBytes || bytes <= charge.bytes()) return;
  try {
    if (charge.bytes() == 0) charge = core::Charge(budget_());
    charge.Grow(bytes - charge.bytes());
  } catch (const core::Error& error) {
    throw Refusal(RefusalReason::kMessageMemory, error.At(what));
  }
}

// The message starts as gRPC's own does, since that is how clients tell this refusal from others.
void MessageMeter::CheckSize(int64_t bytes, const char* qualifier) const {
  if (bytes <= max_request_size_) return;
  throw Refusal(RefusalReason::kMessageSize,
                core::ResourceExhausted("Received message larger than max ({} bytes{} vs. {}); send large tensors with "
                                        "Upload, or raise --max-message-size",
                                        bytes, qualifier, max_request_size_));
}

// gRPC would inflate a message a thousandfold before it looked at the size.
grpc::ByteBuffer MessageMeter::Inflate(grpc::ByteBuffer& compressed, core::Charge& charge) const {
  grpc::ProtoBufferReader reader(&compressed);
  pb::io::GzipInputStream inflater(&reader);
  std::vector<grpc::Slice> slices;
  int64_t total = 0;
  const void* data = nullptr;
  for (int size = 0; inflater.Next(&data, &size);) {
    cancellation_.Check();
    total += size;
    CheckSize(total, " or more once decompressed");
    Hold(charge, SizeOf(compressed) + total, "decompressing the request");
    if (size > 0) slices.emplace_back(data, size);
  }
  if (inflater.ZlibErrorCode() != Z_STREAM_END) throw core::InvalidArgument("the request cannot be decompressed");
  return {slices.data(), slices.size()};
}

}  // namespace tensord::server
