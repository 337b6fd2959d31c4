#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/kernels/cpu/packet.h"
#include "core/kernels/kernel_set.h"

// A tile is the part of a product whose sums stay in registers: a few rows, by a few strips of the right factor.
namespace tensord::core::cpu {

inline constexpr int kMostStrips = 4;
inline constexpr int kPacketsPerStrip = kStripBytes / sizeof(Packet<float>);

// It needs registers for its sums, for one row of `b` and for one element of `a`.
constexpr int StripsFor(int64_t rows) {
  return std::min(static_cast<int>((kVectorRegisters - 1) / (rows + 1) / kPacketsPerStrip), kMostStrips);
}

inline constexpr int kMostRows = std::min((kVectorRegisters - 1) / kPacketsPerStrip - 1, 8);
inline constexpr int kUsualRows = std::min(kMostRows, 6);

// Memory that is fetched a little with each row of `b`, for later tiles. It may run past the end of an operand, so it
// is no pointer.
struct Stream {
  uintptr_t address = 0;
  uintptr_t step = 0;

  void Fetch(uintptr_t offset = 0) const { __builtin_prefetch(std::bit_cast<const void*>(address + offset), 0, 2); }
};

// One that covers so many bytes in that many steps.
inline Stream StreamOver(const void* origin, int64_t offset, int64_t bytes, int64_t steps) {
  return {std::bit_cast<uintptr_t>(origin) + offset,
          static_cast<uintptr_t>(std::min((bytes + steps - 1) / steps, kStripBytes))};
}

}  // namespace tensord::core::cpu
