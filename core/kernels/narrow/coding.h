#pragma once

#include <cstdint>

#include "core/kernels/right_factor.h"

namespace tensord::core {

// How a matrix of int8 holds codes. Of a pair, the first is in the low half of the byte.
enum class CodePacking : uint8_t { kBytes, kPairsOfRows, kPairsOfColumns };

constexpr int NibbleOf(int8_t byte, int half) { return static_cast<int8_t>(byte << (4 - 4 * half)) >> 4; }

// The right factor of a narrow product. Borrows everything.
struct NarrowFactor {
  // Row k stands for (codes - zeros[g]) * scales[g], where g is `of_rows`[k] as WrapIndex takes it.
  struct Groups {
    const Tensor& of_rows;
    const Tensor& scales;
    const Tensor& zeros;
  };

  Factor stored;  // One matrix, of any dtype that float32 holds.
  int64_t depth;
  int64_t columns;
  CodePacking packing = CodePacking::kBytes;
  const Groups* groups = nullptr;
};

}  // namespace tensord::core
