#pragma once

#include <Eigen/Core>
#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

// This build's widest vectors of floats, which are Eigen's packets.
namespace tensord::core::cpu {

namespace ei = Eigen::internal;

template <std::floating_point T>
using Packet = typename ei::packet_traits<T>::type;

template <std::floating_point T>
inline constexpr int64_t kLanes = ei::packet_traits<T>::size;

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int kVectorRegisters = 32;
#else
inline constexpr int kVectorRegisters = 16;
#endif

template <std::floating_point T>
Packet<T> Splat(T value) {
  return ei::pset1<Packet<T>>(value);
}

template <std::floating_point T>
Packet<T> Load(const T* from) {
  return ei::ploadu<Packet<T>>(from);
}

// Calls body(0) to body(kCount - 1) with no loop, so that an array that it indexes can live in registers.
template <int kCount>
EIGEN_ALWAYS_INLINE void Unrolled(const auto& body) {
#pragma GCC unroll 32
  for (int i = 0; i < kCount; ++i) body(i);
}

// A packet of floats, a narrower one, or a single float.
template <class V, class T>
inline constexpr int64_t kLanesOf = sizeof(V) / sizeof(T);  // NOLINT(bugprone-sizeof-expression): V may be T.

// Covers the columns from `column` to `width` with runs of kCount Vs, and what is left with ever shorter runs, down to
// single elements. For each it calls body.operator()<V, kCount>(first column).
template <std::floating_point T, int kCount, class V = Packet<T>>
EIGEN_ALWAYS_INLINE void ForEachRun(int64_t width, const auto& body, int64_t column = 0) {
  constexpr int64_t kLength = kCount * kLanesOf<V, T>;
  for (; column + kLength <= width; column += kLength) body.template operator()<V, kCount>(column);
  if constexpr (kLength > 1) {
    using Half = typename ei::unpacket_traits<V>::half;
    using Narrower = std::conditional_t<(sizeof(Half) < sizeof(V)), Half, T>;
    if (column == width) return;
    ForEachRun<T, (kCount + 1) / 2, std::conditional_t<(kCount > 1), V, Narrower>>(width, body, column);
  }
}

// As Maximum and Minimum of scalar_math.h, down to which zero or NaN wins.
template <class V>
V Larger(V a, V b) {
  return a == a ? (a > b ? a : b) : a;  // NOLINT(misc-redundant-expression): false for NaN.
}

template <class V>
V Smaller(V a, V b) {
  return a == a ? (a < b ? a : b) : a;  // NOLINT(misc-redundant-expression)
}

// As BFloat16::From and back, for float32. Doubles only have to compile.
template <class V>
V RoundedToBFloat16(V x) {
  using Words [[gnu::vector_size(sizeof(V))]] = uint32_t;
  const auto bits = std::bit_cast<Words>(x);
  const auto rounded = std::bit_cast<V>((bits + 0x7fffU + ((bits >> 16U) & 1U)) & 0xffff'0000U);
  return x == x ? rounded : x;  // NOLINT(misc-redundant-expression)
}

}  // namespace tensord::core::cpu
