#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "core/kernels/cpu/loops.h"
#include "core/kernels/cpu/packet.h"

// Each transform is one of a line, applied to the rows of a square and then to its columns.
namespace tensord::core::cpu {
namespace {

struct OfKernel {
  static constexpr int kFrom = 3;
  static constexpr int kTo = 4;
  template <class V>
  static std::array<V, kTo> Line(const std::array<V, kFrom>& g) {
    const V ends = g[0] + g[2];
    return {g[0], (ends + g[1]) / 2, (ends - g[1]) / 2, g[2]};
  }
};

struct OfInput {
  static constexpr int kFrom = 4;
  static constexpr int kTo = 4;
  template <class V>
  static std::array<V, kTo> Line(const std::array<V, kFrom>& d) {
    return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
  }
};

struct OfOutput {
  static constexpr int kFrom = 4;
  static constexpr int kTo = 2;
  template <class V>
  static std::array<V, kTo> Line(const std::array<V, kFrom>& m) {
    return {m[0] + m[1] + m[2], m[1] - m[2] - m[3]};
  }
};

template <class Of>
[[gnu::flatten]] void Transform(const float* const* from, float* const* to, int64_t length) {
  ForEachRun<float, 1>(length, [&]<class V, int kCount>(int64_t at) {
    std::array<std::array<V, Of::kTo>, Of::kFrom> rows;
    std::array<V, Of::kFrom> line;
    Unrolled<Of::kFrom>([&](int i) {
      Unrolled<Of::kFrom>([&](int j) { line[j] = ei::ploadu<V>(from[i * Of::kFrom + j] + at); });
      rows[i] = Of::Line(line);
    });
    Unrolled<Of::kTo>([&](int j) {
      Unrolled<Of::kFrom>([&](int i) { line[i] = rows[i][j]; });
      const std::array<V, Of::kTo> column = Of::Line(line);
      Unrolled<Of::kTo>([&](int i) { ei::pstoreu(to[i * Of::kTo + j] + at, column[i]); });
    });
  });
}

// These integers are in the order of the magnitudes, with NaN last, and loops over them vectorise.
int32_t MagnitudeBits(float number) { return std::bit_cast<int32_t>(number) & INT32_MAX; }

float LargestMagnitude(const float* run, int64_t length) {
  int32_t largest = 0;
  for (int64_t i = 0; i < length; ++i) largest = std::max(largest, MagnitudeBits(run[i]));
  return std::bit_cast<float>(largest);
}

int64_t CountGaps(const float* const* taps, int64_t length) {
  constexpr int kTaps = OfKernel::kFrom * OfKernel::kFrom;
  constexpr int32_t kGap = 16 << 23;  // A factor of 2^16, in the bits of the exponent.
  int32_t gaps = 0;
  for (int64_t i = 0; i < length; ++i) {
    int32_t largest = 0;
    Unrolled<kTaps>([&](int tap) { largest = std::max(largest, MagnitudeBits(taps[tap][i])); });
    Unrolled<kTaps>([&](int tap) { gaps += MagnitudeBits(taps[tap][i]) < largest - kGap ? 1 : 0; });
  }
  return gaps;
}

}  // namespace

const WinogradTransforms kWinograd{Transform<OfKernel>, Transform<OfInput>, Transform<OfOutput>, LargestMagnitude,
                                   CountGaps};

}  // namespace tensord::core::cpu
