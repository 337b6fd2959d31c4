#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/kernels/kernel_set.h"

// The innermost loops of products on narrow numbers. Both factors come to them as float32.
namespace tensord::core {

enum class Narrowing : uint8_t {
  kBFloat16,     // The factors are rounded to bfloat16. The sums are float32.
  kInt8,         // They hold values of int8. The sums are int32, and exact.
  kQuantized,    // They are scaled and rounded to int8, block by block. The sums are scaled back to float32.
  kByteCodes,    // The right one holds values of int8. The left one stays as it is, and the sums are float32.
  kNibbleCodes,  // The same with values of 4 bits.
};

inline constexpr int64_t kStripColumns = kStripBytes / sizeof(float);

// A right factor is packed in blocks of at most this depth. A block has a head, and then its strips of columns. A strip
// is a line of scales, and then lines that each hold 32 bits of every column: two bfloat16s, four bytes or eight
// nibbles.
inline constexpr int64_t kNarrowDepth = 256;

// Quantizing takes row k of a block as centres[k] + spreads[k] * codes, and leaves those factors to the left one. Where
// a model's activations are huge its weights are tiny or all alike, so this tames both with no calibration.
struct alignas(kStripBytes) BlockHead {
  std::array<float, kNarrowDepth> spreads;
  size_t centred_count;
  std::array<uint8_t, kNarrowDepth> centred;  // The few rows whose centres are not zero.
  std::array<float, kNarrowDepth> centres;
};

// Some lines of a block of codes, which stand for (codes - zeros) * scales.
struct CodeGroup {
  int64_t first_line;
  int64_t lines;
  const float* scales;  // Both have one for each column.
  const float* zeros;
};

// c = a @ b, or c += a @ b, for some adjacent strips of one block. A row's bits do not depend on the other rows.
struct NarrowBlock {
  static constexpr int64_t kMostRows = 96;

  int64_t rows;
  int64_t columns;
  int64_t depth;
  const float* a;
  int64_t a_row_stride;
  const BlockHead* head;
  const std::byte* strips;
  const std::byte* next_strips;       // Those that the thread will read after these.
  std::span<const CodeGroup> groups;  // If there are any, the lines that are in none are left out.
  std::byte* c;
  int64_t c_row_stride;
  bool accumulate;
};

struct NarrowKernels {
  int64_t StripBytes(int64_t depth) const {
    return (1 + (depth + depth_per_step - 1) / depth_per_step * depth_per_step / depth_per_line) * kStripBytes;
  }

  // Whether the CPU has an instruction that multiplies and adds these numbers.
  bool is_native;
  int64_t head_bytes;
  int64_t depth_per_line;
  int64_t depth_per_step;  // A block is padded to a multiple of this.
  // Packs a block from strips of floats as KernelSet::pack makes them, kNarrowDepth rows apart. It spoils those.
  void (*pack)(float* strips, int64_t depth, int64_t columns, std::byte* block);
  void (*multiply)(const NarrowBlock& block);
};

}  // namespace tensord::core
