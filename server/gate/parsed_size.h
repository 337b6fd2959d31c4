#pragma once

#include <cstdint>
#include <optional>

namespace google::protobuf {
class Descriptor;
namespace io {
class ZeroCopyInputStream;
}  // namespace io
}  // namespace google::protobuf

namespace tensord::core {
class Cancellation;
}  // namespace tensord::core

namespace tensord::server {

// No message takes more memory than this for each of its bytes.
inline constexpr std::int64_t kMostParsedBytesPerByte = 256;

// An upper bound on the memory that the `size` bytes of `wire` will take once parsed as a `type`, or nothing if they
// are malformed. It allocates nothing that grows with them. Text and bytes count for little more than their length.
std::optional<std::int64_t> ParsedSize(const google::protobuf::Descriptor& type,
                                       google::protobuf::io::ZeroCopyInputStream& wire, int size,
                                       const core::Cancellation& cancellation);

}  // namespace tensord::server
