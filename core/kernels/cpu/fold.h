#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>

#include "core/kernels/cpu/packet.h"
#include "core/kernels/cpu/scalar_math.h"

// Each of these combines `count` >= 1 consecutive elements. Unlike in Eigen's reductions, the order does not depend on
// the address, so neither does the last digit.
namespace tensord::core::cpu {

// It keeps one running result for each vector lane.
template <auto kCombine, class T>
T FoldRow(const T* x, int64_t count) {
  constexpr int64_t kWidth = 16;
  T result = x[0];
  int64_t i = 1;
  // The order of integers makes no difference, so the compiler vectorises the plain loop.
  if (std::floating_point<T> && count >= kWidth) {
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

template <std::floating_point T>
T SumShortRow(const T* x, int64_t count) {
  T sum = -0.0;  // Adding this changes nothing, not even a zero's sign.
  ForEachRun<T, 1>(count, [&]<class V, int>(int64_t i) { sum += ei::predux(ei::ploadu<V>(x + i)); });
  return sum;
}

// The two that matter most go through a long row several packets at a time, so that none waits for another.
inline constexpr int kRunningPackets = 4;

template <std::floating_point T>
T SumRow(const T* x, int64_t count) {
  constexpr int64_t kStep = kRunningPackets * kLanes<T>;
  if (count < kStep) return SumShortRow(x, count);
  std::array<Packet<T>, kRunningPackets> sums;
  Unrolled<kRunningPackets>([&](int j) { sums[j] = Load(x + j * kLanes<T>); });
  int64_t i = kStep;
  for (; i + kStep <= count; i += kStep) {
    Unrolled<kRunningPackets>([&](int j) { sums[j] += Load(x + i + j * kLanes<T>); });
  }
  const T sum = ei::predux<Packet<T>>((sums[0] + sums[1]) + (sums[2] + sums[3]));
  return i == count ? sum : sum + SumShortRow(x + i, count - i);
}

// The processor's own maximum and minimum lose a NaN, but a sum kept beside them does not.
template <bool kLargest, std::floating_point T>
T ExtremeOfRow(const T* x, int64_t count) {
  constexpr auto kPick = kLargest ? Maximum<T> : Minimum<T>;
  const auto pick = [](Packet<T> a, Packet<T> b) { return kLargest ? ei::pmax(a, b) : ei::pmin(a, b); };
  constexpr int64_t kStep = kRunningPackets * kLanes<T>;
  if (count < kStep) return FoldRow<kPick>(x, count);
  std::array<Packet<T>, kRunningPackets> extremes;
  std::array<Packet<T>, kRunningPackets> sums;
  Unrolled<kRunningPackets>([&](int j) { sums[j] = extremes[j] = Load(x + count - kStep + j * kLanes<T>); });
  for (int64_t i = 0; i + kStep < count; i += kStep) {
    Unrolled<kRunningPackets>([&](int j) {
      const Packet<T> next = Load(x + i + j * kLanes<T>);
      extremes[j] = pick(extremes[j], next);
      sums[j] += next;
    });
  }
  if (std::isnan(ei::predux<Packet<T>>((sums[0] + sums[1]) + (sums[2] + sums[3])))) {
    return FoldRow<kPick>(x, count);
  }
  const Packet<T> extreme = pick(pick(extremes[0], extremes[1]), pick(extremes[2], extremes[3]));
  return kLargest ? ei::predux_max(extreme) : ei::predux_min(extreme);
}

}  // namespace tensord::core::cpu
