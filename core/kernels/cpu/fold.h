#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace tensord::core::cpu {

// With kWidth running results.
template <auto kCombine, int64_t kWidth, class T>
T FoldInLanes(const T* x, int64_t count) {
  T result = x[0];
  int64_t i = 1;
  if (count >= kWidth) {
    std::array<T, kWidth> lanes;
    std::copy_n(x, kWidth, lanes.begin());
    for (i = kWidth; i + kWidth <= count; i += kWidth) {
#pragma GCC unroll 1
      for (int64_t lane = 0; lane < kWidth; ++lane) lanes[lane] = kCombine(lanes[lane], x[i + lane]);
    }
    for (int64_t half = kWidth / 2; half > 0; half /= 2) {
      for (int64_t lane = 0; lane < half; ++lane) lanes[lane] = kCombine(lanes[lane], lanes[lane + half]);
    }
    result = lanes[0];
  }
  for (; i < count; ++i) result = kCombine(result, x[i]);
  return result;
}

// Combines `count` >= 1 consecutive elements. Unlike in Eigen's reductions, the order does not depend on the address, so
// neither does the last digit. A long row gets several vectors of running results, so that none waits for another.
template <auto kCombine, class T>
T FoldRow(const T* x, int64_t count) {
  constexpr int64_t kWide = 64;
  const int64_t head = count < 2 * kWide ? 0 : count - count % kWide;
  if (head == 0) return FoldInLanes<kCombine, 16>(x, count);
  const T result = FoldInLanes<kCombine, kWide>(x, head);
  return head == count ? result : kCombine(result, FoldInLanes<kCombine, 16>(x + head, count - head));
}

}  // namespace tensord::core::cpu
