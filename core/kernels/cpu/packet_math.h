#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "core/kernels/cpu/packet.h"
#include "core/kernels/cpu/vector_libm.h"

// Transcendental functions on Eigen's vector packets, with the ends of their ranges put right.
namespace tensord::core::cpu {

// out[i] = function(in[i]...). The last few elements are padded to a packet rather than left to a scalar routine, whose
// last digit could differ.
template <std::floating_point T, class Function>
[[gnu::flatten]] void MapPackets(T* out, int64_t count, const Function& function, const std::same_as<T> auto*... in) {
  // These functions are long chains of dependent instructions, which the processor overlaps best when several are
  // mixed.
  constexpr int kAtOnce = 4;
  int64_t i = 0;
  for (; i + kAtOnce * kLanes<T> <= count; i += kAtOnce * kLanes<T>) {
    std::array<Packet<T>, kAtOnce> results;
    Unrolled<kAtOnce>([&](int j) { results[j] = function(Load(in + i + j * kLanes<T>)...); });
    Unrolled<kAtOnce>([&](int j) { ei::pstoreu(out + i + j * kLanes<T>, results[j]); });
  }
  for (; i + kLanes<T> <= count; i += kLanes<T>) ei::pstoreu(out + i, function(Load(in + i)...));
  if (i == count) return;
  std::array<T, kLanes<T>> tail;
  const auto padded = [&](const T* from) {
    tail.fill(from[i]);
    std::copy(from + i, from + count, tail.begin());
    return Load(tail.data());
  };
  ei::pstoreu(tail.data(), function(padded(in)...));
  std::copy_n(tail.begin(), count - i, out + i);
}

using Bits [[gnu::vector_size(sizeof(Packet<float>))]] = uint32_t;

inline constexpr int kExponentBias = 127;

// exp(x) = 2^n * exp(r) with |r| <= ln(2) / 2, where a polynomial fitted to 3e-9 serves.
struct ExpParts {
  Packet<float> fraction;  // exp(r) times a given scale.
  Bits exponent;           // Its low bits are n plus a given offset.
};

EIGEN_ALWAYS_INLINE ExpParts SplitExp(Packet<float> x, float scale, int offset) {
  constexpr float kLn2High = 355.0F / 512;  // Short enough for its product with n to be exact.
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  const float rounder = 0x1.8p23F + static_cast<float>(offset);  // Adding it leaves no bits for a fraction.

  const Packet<float> rounded = ei::pmadd(x, Splat(std::numbers::log2e_v<float>), Splat(rounder));
  const Packet<float> n = rounded - rounder;
  const Packet<float> r = ei::pmadd(n, Splat(-kLn2Low), ei::pmadd(n, Splat(-kLn2High), x));
  Packet<float> sum = Splat(0.0013813145F * scale);
  for (const float coefficient : {0.008369419F, 0.041668456F, 0.16666515F, 0.49999994F, 1.0F, 1.0F}) {
    sum = ei::pmadd(sum, r, Splat(coefficient * scale));
  }
  return {sum, std::bit_cast<Bits>(rounded)};
}

EIGEN_ALWAYS_INLINE Packet<float> PowerOfTwo(Bits biased) { return std::bit_cast<Packet<float>>(biased << 23U); }

// Both take half the time of Eigen's, and unlike that one go on through the subnormals to zero. As 2^n may be out of
// range, this one applies it in two halves.
EIGEN_ALWAYS_INLINE Packet<float> Exp(Packet<float> x) {
  const auto [fraction, both] = SplitExp(ei::pmin(x, Splat(89.0F)), 1, 2 * kExponentBias);
  const Bits half = both >> 1U;
  return x < -104.0F ? Splat(0.0F) : fraction * PowerOfTwo(half) * PowerOfTwo(both - half);
}

// For an x that is not positive, it is enough to move a part of 2^n into the polynomial.
EIGEN_ALWAYS_INLINE Packet<float> SmallExp(Packet<float> x) {
  const auto [fraction, exponent] = SplitExp(x, 0x1p-32F, kExponentBias + 32);
  return x < -104.0F ? Splat(0.0F) : fraction * PowerOfTwo(exponent);
}

// Eigen clamps the argument before the result would become subnormal, so its exp(-inf) is not 0. Here a low argument is
// shifted up, which is exact, and the result scaled back down.
EIGEN_ALWAYS_INLINE Packet<double> Exp(Packet<double> x) {
  constexpr double kShift = 64;
  constexpr double kExpOfMinusShift = 1.603810890548637853e-28;
  const auto low = x < -700.0;
  const auto underflows = x < -746.0;
  const Packet<double> scale = underflows ? Splat(0.0) : (low ? Splat(kExpOfMinusShift) : Splat(1.0));
  return ei::pexp_double(underflows ? Splat(0.0) : (low ? x + kShift : x)) * scale;
}

EIGEN_ALWAYS_INLINE Packet<double> SmallExp(Packet<double> x) { return Exp(x); }

// Eigen takes a subnormal argument for the smallest normal number.
template <std::floating_point T>
EIGEN_ALWAYS_INLINE Packet<T> Log(Packet<T> x) {
  constexpr auto kLogOfScale = static_cast<T>(44.3614195558364998);
  const Packet<T> tiny = ei::pcmp_lt(x, Splat(std::numeric_limits<T>::min()));
  const Packet<T> scaled = ei::pmul(x, ei::pselect(tiny, Splat<T>(0x1p64), Splat<T>(1)));
  return ei::psub(ei::plog(scaled), ei::pand(tiny, Splat(kLogOfScale)));
}

// With e = exp(-|x|), which cannot overflow: 1 / (1 + e) to the right of zero, and e / (1 + e) to the left.
template <std::floating_point T>
EIGEN_ALWAYS_INLINE Packet<T> Sigmoid(Packet<T> x) {
  const Packet<T> one = Splat<T>(1);
  const Packet<T> e = SmallExp(ei::por(x, Splat<T>(-0.0)));
  return (x < T{0} ? e : one) / (one + e);
}

// Eigen's polynomial underflows for a tiny argument, where erf is a straight line.
EIGEN_ALWAYS_INLINE Packet<float> Erf(Packet<float> x) {
  return ei::pabs(x) < 1e-4F ? x * (2 * std::numbers::inv_sqrtpi_v<float>) : ei::perf(x);
}

// libmvec may overshoot a function's range by a last digit, of which its inverse would make a NaN. These keep a NaN.
template <std::floating_point T>
EIGEN_ALWAYS_INLINE Packet<T> AtLeast(Packet<T> least, Packet<T> y) {
  return y < least ? least : y;
}

template <std::floating_point T>
EIGEN_ALWAYS_INLINE Packet<T> WithinOne(Packet<T> y) {
  return y > T{1} ? Splat<T>(1) : AtLeast<T>(Splat<T>(-1), y);
}

template <std::floating_point T>
EIGEN_ALWAYS_INLINE Packet<T> Hypot(Packet<T> a, Packet<T> b) {
  return AtLeast<T>(ei::pabs(a), AtLeast<T>(ei::pabs(b), libm::Hypot(a, b)));
}

// A step of Newton's method makes the root of a cube exact. The powers of a half keep a cube from overflowing.
template <std::floating_point T>
EIGEN_ALWAYS_INLINE Packet<T> Cbrt(Packet<T> x) {
  const Packet<T> root = libm::Cbrt(x);
  const Packet<T> square = root * root;
  const Packet<T> step = ei::pmadd(square, root * T{-0.5}, x * T{0.5}) / (square * T{1.5});
  constexpr T kSmallest = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  const auto is_number = step == step;  // NOLINT(misc-redundant-expression)
  return (ei::pabs(x) > kSmallest) & is_number ? root + step : root;
}

// libmvec misses the whole number at some powers of ten. Rounding from doubles mends that.
EIGEN_ALWAYS_INLINE Packet<float> Log10(Packet<float> x) {
  std::array<double, kLanes<float>> wide;  // NOLINT(cppcoreguidelines-pro-type-member-init): set next.
  for (int lane = 0; lane < kLanes<float>; ++lane) wide[lane] = x[lane];
  for (double* half : {wide.data(), wide.data() + kLanes<double>}) ei::pstoreu(half, libm::Log10(Load(half)));
  for (int lane = 0; lane < kLanes<float>; ++lane) x[lane] = static_cast<float>(wide[lane]);
  return x;
}

// The polynomials are those that Giles fitted for single precision, in "Approximating the erfinv function".
EIGEN_ALWAYS_INLINE Packet<float> ErfInvOfFloats(Packet<float> x) {
  const auto polynomial = [](Packet<float> at, std::initializer_list<float> coefficients) {
    Packet<float> sum = Splat(0.0F);
    for (const float coefficient : coefficients) sum = ei::pmadd(sum, at, Splat(coefficient));
    return sum;
  };
  const Packet<float> w = -ei::plog((1 - x) * (1 + x));
  const Packet<float> middle =
      polynomial(w - 2.5F, {2.81022636e-08F, 3.43273939e-07F, -3.5233877e-06F, -4.39150654e-06F, 0.00021858087F,
                            -0.00125372503F, -0.00417768164F, 0.246640727F, 1.50140941F});
  const Packet<float> tails =
      polynomial(ei::psqrt(w) - 3, {-0.000200214257F, 0.000100950558F, 0.00134934322F, -0.00367342844F, 0.00573950773F,
                                    -0.0076224613F, 0.00943887047F, 1.00167406F, 2.83297682F});
  return x * (ei::pabs(x) == 1 ? Splat(std::numeric_limits<float>::infinity()) : (w < 5 ? middle : tails));
}

}  // namespace tensord::core::cpu
