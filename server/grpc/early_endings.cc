#include "server/grpc/early_endings.h"

#include <endian.h>
#include <grpc/slice.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>

namespace tensord::server {
namespace {

std::atomic<bool> clients_end_streams = false;

// An HTTP/2 frame that has no flags, and one number as its payload.
grpc_slice FrameOf(char type, std::uint32_t stream, std::uint32_t number) {
  std::array<char, 13> frame{0, 0, sizeof number, type, 0};
  const std::array words{htobe32(stream), htobe32(number)};
  std::memcpy(&frame[frame.size() - sizeof words], words.data(), sizeof words);
  return grpc_slice_from_copied_buffer(frame.data(), frame.size());
}

grpc_slice EndingOf(std::uint32_t stream, std::uint32_t error) {
  constexpr char kResetStream = 3;
  constexpr char kWindowUpdate = 8;
  if (error != 0 || !clients_end_streams) return FrameOf(kResetStream, stream, error);
  // A proxy must be able to get rid of what it holds, or it would never read as far as its client's ending.
  return FrameOf(kWindowUpdate, stream, 1 << 30);
}

}  // namespace

void LetClientsEndTheirStreams() { clients_end_streams = true; }

}  // namespace tensord::server

// Stands in for the function with which gRPC 1.51 makes a reset. It is weak, so that a static gRPC still links.
struct grpc_transport_one_way_stats;  // NOLINT(readability-identifier-naming)
[[gnu::weak]] grpc_slice grpc_chttp2_rst_stream_create(std::uint32_t stream, std::uint32_t error,
                                                       grpc_transport_one_way_stats* /*stats*/) {
  return tensord::server::EndingOf(stream, error);
}
