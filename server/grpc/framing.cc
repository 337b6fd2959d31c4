#include "server/grpc/framing.h"

#include <endian.h>
#include <grpc/slice.h>
#include <grpc/slice_buffer.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <span>

namespace tensord::server {
namespace {

struct FramedCalls {
  std::mutex mutex;
  std::map<const void*, Framing*, std::greater<>> by_address;
};

// Never destroyed, since gRPC's threads may outlast main.
FramedCalls& Framed() {
  static auto* const calls = new FramedCalls;
  return *calls;
}

void CopyFirst(const grpc_slice_buffer& buffer, std::span<std::uint8_t> copy) {
  for (const grpc_slice* slice = buffer.slices; !copy.empty(); ++slice) {
    const std::size_t count = std::min<std::size_t>(copy.size(), GRPC_SLICE_LENGTH(*slice));
    std::copy_n(GRPC_SLICE_START_PTR(*slice), count, copy.begin());
    copy = copy.subspan(count);
  }
}

}  // namespace

Prefix Prefix::Decode(const Bytes& bytes) {
  std::uint32_t size = 0;
  std::memcpy(&size, &bytes[1], sizeof size);
  return {.size = be32toh(size), .compressed = bytes[0] != 0};
}

Prefix::Bytes Prefix::Encode() const {
  Bytes bytes{compressed};
  const std::uint32_t encoded = htobe32(static_cast<std::uint32_t>(size));
  std::memcpy(&bytes[1], &encoded, sizeof encoded);
  return bytes;
}

Framing::Framing(const grpc_call* call) : call_(call) {
  const std::scoped_lock lock(Framed().mutex);
  Framed().by_address[call_] = this;
}

Framing::~Framing() {
  const std::scoped_lock lock(Framed().mutex);
  Framed().by_address.erase(call_);
}

void Framing::ExpectMessage(std::int64_t most) {
  const std::scoped_lock lock(Framed().mutex);
  most_ = most;
  count_.reset();
  prefix_.reset();
}

std::optional<Prefix> Framing::prefix() const {
  const std::scoped_lock lock(Framed().mutex);
  return prefix_;
}

void Framing::ExpectBytes(std::int64_t count) {
  const std::scoped_lock lock(Framed().mutex);
  count_ = count;
  arrived_ = 0;
}

Prefix::Bytes Framing::lead() const {
  const std::scoped_lock lock(Framed().mutex);
  return lead_;
}

std::size_t Framing::arrived() const {
  const std::scoped_lock lock(Framed().mutex);
  return arrived_;
}

// gRPC asks again whenever bytes arrive, until it has as many as it was told.
void Framing::Revise(const void* place, std::size_t buffered, Prefix::Bytes& bytes) {
  // A call's buffer lies in the same block of memory as the call, a few KiB after it.
  constexpr std::uintptr_t kFarthest = 16 << 10;
  const std::scoped_lock lock(Framed().mutex);
  const auto nearest = Framed().by_address.lower_bound(place);
  if (nearest == Framed().by_address.end()) return;
  if (reinterpret_cast<std::uintptr_t>(place) - reinterpret_cast<std::uintptr_t>(nearest->first) > kFarthest) return;

  Framing& framing = *nearest->second;
  framing.arrived_ = buffered;
  if (framing.count_) {
    framing.lead_ = bytes;
    bytes = Prefix{.size = *framing.count_ - std::int64_t{Prefix::kBytes}}.Encode();
  } else {
    framing.prefix_ = Prefix::Decode(bytes);
    bytes = (framing.prefix_->size <= framing.most_ ? *framing.prefix_ : Prefix()).Encode();
  }
}

}  // namespace tensord::server

// These stand in for the function with which gRPC's HTTP/2 transport looks at a prefix, in its newer and its older
// form. They are weak, so that a static gRPC still links. NOLINTBEGIN(readability-non-const-parameter)
[[gnu::weak]] void grpc_slice_buffer_copy_first_into_buffer(const grpc_slice_buffer* buffer, std::size_t count,
                                                            void* copy) {
  using tensord::server::Prefix;
  tensord::server::CopyFirst(*buffer, {static_cast<std::uint8_t*>(copy), count});
  if (count != Prefix::kBytes) return;
  Prefix::Bytes bytes;
  std::memcpy(bytes.data(), copy, count);
  tensord::server::Framing::Revise(buffer, buffer->length, bytes);
  std::memcpy(copy, bytes.data(), count);
}

[[gnu::weak]] void grpc_slice_buffer_copy_first_into_buffer(grpc_slice_buffer* buffer, std::size_t count, void* copy) {
  grpc_slice_buffer_copy_first_into_buffer(static_cast<const grpc_slice_buffer*>(buffer), count, copy);
}
// NOLINTEND(readability-non-const-parameter)
