#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/kernels/cpu/fold.h"
#include "core/kernels/cpu/narrow_arithmetic.h"
#include "core/kernels/narrow/kernels.h"

// Rounds the right factor of a narrow product, and packs it.
namespace tensord::core::cpu {

template <class Arithmetic>
inline constexpr int64_t kDepthPerLine = std::ssize(Arithmetic::kShifts);

template <class Arithmetic>
inline constexpr int64_t kDepthPerStep = Arithmetic::kLines * kDepthPerLine<Arithmetic>;

template <class Arithmetic>
inline constexpr bool kSumsIntegers = std::is_integral_v<typename Arithmetic::Element>;

template <class Arithmetic>
constexpr int64_t LinesFor(int64_t depth) {
  return (depth + kDepthPerStep<Arithmetic> - 1) / kDepthPerStep<Arithmetic> * Arithmetic::kLines;
}

template <class V>
V LoadAs(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof(V));
  return value;
}

// These order magnitudes as integers, and put NaN above all.
inline int32_t MagnitudeBits(float x) { return std::bit_cast<int32_t>(std::abs(x)); }

// The value of one code, if that magnitude gets the largest. It has an inverse, and is not finite unless that is.
inline float StepFor(int32_t largest_bits) {
  return std::bit_cast<float>(std::max(largest_bits, MagnitudeBits(0x1p-119F))) / 127;
}

using StripRow = std::array<float, kStripColumns>;

// Fills in the head, and brings the rows to one size.
inline void EqualizeRows(StripRow* strips, int64_t depth, int64_t columns, BlockHead& head) {
  // Centring a row that is not nearly constant would swamp the columns whose weights are all small.
  constexpr double kCentreOverSpread = 4;
  const auto for_each = [&](int64_t row, const auto& visit) {
    for (int64_t column = 0; column < columns; column += kStripColumns) {
      StripRow& weights = strips[column / kStripColumns * kNarrowDepth + row];
      const int64_t lanes = std::min(kStripColumns, columns - column);
      for (int64_t lane = 0; lane < lanes; ++lane) visit(weights[lane], lane);
    }
  };
  head.centred_count = 0;
  for (int64_t row = 0; row < depth; ++row) {
    std::array<double, kStripColumns> sums{};
    std::array<double, kStripColumns> squares{};
    for_each(row, [&](double weight, int64_t lane) {
      sums[lane] += weight;
      squares[lane] += weight * weight;
    });
    const double mean = SumRow(sums.data(), kStripColumns) / static_cast<double>(columns);
    const double mean_square = SumRow(squares.data(), kStripColumns) / static_cast<double>(columns);
    const double variance = std::max(mean_square - mean * mean, 0.0);
    const bool is_centred = std::abs(mean) > kCentreOverSpread * std::sqrt(variance);
    const double usual = std::isfinite(mean) ? std::sqrt(is_centred ? variance : mean_square) : 1;
    const float centre = head.centres[row] = is_centred ? static_cast<float>(mean) : 0;
    if (is_centred) head.centred[head.centred_count++] = static_cast<uint8_t>(row);
    const float spread = head.spreads[row] = usual > 0x1p-100 ? static_cast<float>(usual) : 0;
    const float inverse = spread > 0 ? 1 / spread : 0;
    for_each(row, [&](float& weight, int64_t) { weight = (weight - centre) * inverse; });
  }
}

// Scales each column to the range of the codes, and gives the steps.
inline StripRow ScaleColumns(StripRow* strip, int64_t depth) {
  std::array<int32_t, kStripColumns> largest{};
  for (int64_t row = 0; row < depth; ++row) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kStripColumns; ++lane) {
      largest[lane] = std::max(largest[lane], MagnitudeBits(strip[row][lane]));
    }
  }
  StripRow steps;
  std::ranges::transform(largest, steps.begin(), StepFor);
  for (int64_t row = 0; row < depth; ++row) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kStripColumns; ++lane) strip[row][lane] /= steps[lane];
  }
  return steps;
}

template <Narrowing kNarrowing, class Arithmetic>
void PackRight(float* floats, int64_t depth, int64_t columns, std::byte* block) {
  auto* strip = reinterpret_cast<StripRow*>(floats);
  if constexpr (kNarrowing == Narrowing::kQuantized) {
    EqualizeRows(strip, depth, columns, *reinterpret_cast<BlockHead*>(block));
    block += sizeof(BlockHead);
  }
  const auto append = [&](const auto& line) {
    block = std::copy_n(reinterpret_cast<const std::byte*>(&line), kStripBytes, block);
  };
  const int64_t padded = LinesFor<Arithmetic>(depth) * kDepthPerLine<Arithmetic>;
  for (int64_t column = 0; column < columns; column += kStripColumns, strip += kNarrowDepth) {
    std::fill(strip + depth, strip + padded, StripRow{});
    append(kNarrowing == Narrowing::kQuantized ? ScaleColumns(strip, depth) : StripRow{});
    for (const StripRow* row = strip; row < strip + padded;) {
      std::array<uint32_t, kStripColumns> line{};
      for (const unsigned shift : Arithmetic::kShifts) {
#pragma GCC unroll 1
        for (int lane = 0; lane < kStripColumns; ++lane) line[lane] |= Arithmetic::Encode((*row)[lane]) << shift;
        ++row;
      }
      append(line);
    }
  }
}

}  // namespace tensord::core::cpu
