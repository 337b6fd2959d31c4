#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/kernels/cpu/narrow_packing.h"

// Rounds the rows of a narrow product's left factor.
namespace tensord::core::cpu {

template <class Arithmetic>
struct alignas(kStripBytes) LeftRow {
  std::array<typename Arithmetic::Element, kNarrowDepth> elements;
  uint32_t first_sum;  // It takes the bias of the right factor off again.
  float step;
  float offset;  // The product with the centres.
};

// A row's sums as the result has them, given where the columns' steps are.
template <Narrowing kNarrowing, class Arithmetic>
auto Unscaled(typename Arithmetic::Sum sums, const LeftRow<Arithmetic>& row, const std::byte* steps) {
  if constexpr (kNarrowing == Narrowing::kQuantized) {
    const Packet<float> codes = __builtin_convertvector(std::bit_cast<Integers>(sums), Packet<float>);
    return ei::pmadd<Packet<float>>(codes * LoadAs<Packet<float>>(steps), Splat(row.step), Splat(row.offset));
  } else {
    return sums;
  }
}

// Rows are short and each pass over one waits for the last, so these go by 32 elements with no loop for the rest.
inline constexpr int64_t kCodesAtOnce = 32;
using Eight [[gnu::vector_size(32)]] = float;
using EightIntegers [[gnu::vector_size(32)]] = int32_t;
using Run = std::array<Eight, kCodesAtOnce / 8>;
using Runs = std::array<Run, kNarrowDepth / kCodesAtOnce>;

template <class Fold>
int32_t FoldEight(const EightIntegers& all, const Fold& fold) {
  auto four = fold(__builtin_shufflevector(all, all, 0, 1, 2, 3), __builtin_shufflevector(all, all, 4, 5, 6, 7));
  four = fold(four, __builtin_shufflevector(four, four, 2, 3, 0, 1));
  return fold(four, __builtin_shufflevector(four, four, 1, 0, 3, 2))[0];
}

// The largest magnitude, as MagnitudeBits gives it.
inline int32_t LargestOfOnes(std::span<const Run> runs) {
  EightIntegers largest{};
  for (const Run& run : runs) {
    for (const Eight& x : run) {
      const EightIntegers magnitude = __builtin_bit_cast(EightIntegers, x) & INT32_MAX;
      largest = magnitude > largest ? magnitude : largest;
    }
  }
  return FoldEight(largest, [](auto a, auto b) { return a > b ? a : b; });
}

#ifdef __AVX2__
// The same for the sums that BoundedInt8 limits, with a margin for rounding their terms.
inline int32_t LargestOfFours(std::span<const Run> runs) {
  const auto magnitude = [](Eight x) { return std::bit_cast<Eight>(std::bit_cast<EightIntegers>(x) & INT32_MAX); };
  const auto add_halves = [](const std::array<Eight, 2>& x) {
    return __builtin_shufflevector(x[0], x[1], 0, 1, 2, 3, 12, 13, 14, 15) +
           __builtin_shufflevector(x[0], x[1], 4, 5, 6, 7, 8, 9, 10, 11);
  };
  EightIntegers largest{};
  for (const Run& run : runs) {
    std::array<Eight, 2> sums;
    std::array<Eight, 2> magnitudes;
    Unrolled<2>([&](int i) {
      const Eight even = __builtin_shufflevector(run[2 * i], run[2 * i + 1], 0, 2, 8, 10, 4, 6, 12, 14);
      const Eight odd = __builtin_shufflevector(run[2 * i], run[2 * i + 1], 1, 3, 9, 11, 5, 7, 13, 15);
      sums[i] = even + odd;
      magnitudes[i] = magnitude(even) + magnitude(odd);
    });
    // Twice the sum of the positive terms or of the negative ones, whichever is larger.
    const auto twice = std::bit_cast<EightIntegers>(magnitude(add_halves(magnitudes) + magnitude(add_halves(sums))));
    largest = twice > largest ? twice : largest;
  }
  return MagnitudeBits(std::bit_cast<float>(FoldEight(largest, [](auto a, auto b) { return a > b ? a : b; })) *
                       (127.0F / 126 / 2));
}

// Gives the sum of the codes. The compiler's own narrowing takes twice as long.
inline uint32_t RoundToCodes(std::span<const Run> runs, float scale, int8_t* codes) {
  EightIntegers sums{};
  for (const Run& run : runs) {
    std::array<__m256i, 4> wide;
    Unrolled<4>([&](int i) {
      wide[i] = _mm256_cvtps_epi32(run[i] * scale);
      sums = std::bit_cast<EightIntegers>(_mm256_add_epi32(std::bit_cast<__m256i>(sums), wide[i]));
    });
    const __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(wide[0], wide[1]), _mm256_packs_epi32(wide[2], wide[3]));
    const auto words = std::bit_cast<EightIntegers>(bytes);
    const EightIntegers in_order = __builtin_shufflevector(words, words, 0, 4, 1, 5, 2, 6, 3, 7);
    std::memcpy(codes, &in_order, kCodesAtOnce);
    codes += kCodesAtOnce;
  }
  using Four [[gnu::vector_size(16)]] = uint32_t;
  return FoldEight(sums,
                   []<class V>(V a, V b) { return std::bit_cast<V>(std::bit_cast<Four>(a) + std::bit_cast<Four>(b)); });
}
#endif

inline uint32_t RoundToCodes(std::span<const Run> runs, float scale, int16_t* codes) {
  const auto* x = reinterpret_cast<const float*>(runs.data());
  uint32_t sum = 0;
#pragma GCC ivdep
  for (int64_t i = 0; i < std::ssize(runs) * kCodesAtOnce; ++i) {
    const uint32_t code = RoundedBits(x[i] * scale) - RoundedBits(0);
    codes[i] = static_cast<int16_t>(code);
    sum += code;
  }
  return sum;
}

// Copies a row into whole runs, perhaps times the spreads.
template <Narrowing kNarrowing>
std::span<const Run> ReadRuns(const float* x, const NarrowBlock& block, Runs& runs) {
  const int64_t count = (block.depth + kCodesAtOnce - 1) / kCodesAtOnce;
  if (block.depth % kCodesAtOnce != 0) runs[count - 1] = {};
  auto* to = reinterpret_cast<float*>(runs.data());
  if constexpr (kNarrowing == Narrowing::kQuantized) {
    const float* spreads = block.head->spreads.data();
#pragma GCC ivdep
#pragma GCC unroll 4
    for (int64_t i = 0, depth = block.depth; i < depth; ++i) to[i] = x[i] * spreads[i];
  } else {
    std::copy_n(x, block.depth, to);
  }
  return std::span(runs).first(count);
}

template <Narrowing kNarrowing, class Arithmetic>
  requires kSumsIntegers<Arithmetic>
void PackLeft(const NarrowBlock& block, LeftRow<Arithmetic>* rows) {
  // Each pass goes over several rows, so that none waits for its own results.
  constexpr int64_t kRowsAtOnce = 8;
  alignas(kStripBytes) std::array<Runs, kRowsAtOnce> scratch;
  std::array<std::span<const Run>, kRowsAtOnce> runs;
  for (int64_t first = 0; first < block.rows; first += kRowsAtOnce) {
    const std::span some(rows + first, std::min(kRowsAtOnce, block.rows - first));
    for (size_t i = 0; i < some.size(); ++i) {
      const float* x = block.a + (first + i) * block.a_row_stride;
      runs[i] = ReadRuns<kNarrowing>(x, block, scratch[i]);
      some[i].step = 1;
      if constexpr (kNarrowing == Narrowing::kQuantized) {
        some[i].offset = 0;
        for (const int k : std::span(block.head->centred).first(block.head->centred_count)) {
          some[i].offset += x[k] * block.head->centres[k];
        }
      }
    }
    for (size_t i = 0; i < some.size() && kNarrowing == Narrowing::kQuantized; ++i) {
#ifdef __AVX2__
      if constexpr (std::same_as<Arithmetic, BoundedInt8>) {
        some[i].step = StepFor(LargestOfFours(runs[i]));
        continue;
      }
#endif
      some[i].step = StepFor(LargestOfOnes(runs[i]));
    }
    for (size_t i = 0; i < some.size(); ++i) {
      some[i].first_sum = -RoundToCodes(runs[i], 1 / some[i].step, some[i].elements.data()) * kInt8Bias;
      if (kDepthPerStep<Arithmetic> > kCodesAtOnce && runs[i].size() % 2 != 0) {
        std::fill_n(&some[i].elements[runs[i].size() * kCodesAtOnce], kCodesAtOnce, 0);
      }
    }
  }
}

template <Narrowing kNarrowing, class Arithmetic>
void PackLeft(const NarrowBlock& block, LeftRow<Arithmetic>* rows) {
  const int64_t padding = LinesFor<Arithmetic>(block.depth) * kDepthPerLine<Arithmetic> - block.depth;
  for (int64_t i = 0; i < block.rows; ++i) {
    const float* x = block.a + i * block.a_row_stride;
    std::fill_n(std::transform(x, x + block.depth, rows[i].elements.begin(), Arithmetic::From), padding,
                typename Arithmetic::Element{});
  }
}

}  // namespace tensord::core::cpu
