#pragma once

#include <cstddef>
#include <limits>

namespace tensord::internal {

inline constexpr std::size_t kLargestMessage = std::numeric_limits<int>::max();  // The limit of Protocol Buffers.
inline constexpr std::size_t kChunkBytes = std::size_t{1} << 20;                 // Of each message of an upload.

}  // namespace tensord::internal
