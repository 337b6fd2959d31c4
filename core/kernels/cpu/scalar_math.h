#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <numbers>
#include <numeric>
#include <type_traits>

#include "core/kernels/failures.h"

// Functions of single elements, with NumPy's answers where C++ has other ones or none.
namespace tensord::core::cpu {

// Integers wrap, which in C++ only unsigned ones do.
template <class T>
auto Wrapping(T value) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return value;
  }
}

template <class T>
bool IsNegative(T x) {
  if constexpr (std::is_signed_v<T>) {
    return x < 0;
  } else {
    return false;
  }
}

template <class T>
T Add(T a, T b) {
  return static_cast<T>(Wrapping(a) + Wrapping(b));
}

template <class T>
T Subtract(T a, T b) {
  return static_cast<T>(Wrapping(a) - Wrapping(b));
}

template <class T>
T Multiply(T a, T b) {
  return static_cast<T>(Wrapping(a) * Wrapping(b));
}

template <class T>
T Negate(T x) {
  return static_cast<T>(-Wrapping(x));
}

template <class T>
T Abs(T x) {
  if constexpr (std::floating_point<T>) {
    return std::abs(x);
  } else {
    return IsNegative(x) ? Negate(x) : x;
  }
}

template <class T>
T Sign(T x) {
  if (x > 0) return 1;
  return IsNegative(x) ? static_cast<T>(-1) : x;  // Zero and NaN are their own sign.
}

// NaN wins in both.
template <class T>
T Maximum(T a, T b) {
  const T larger = a > b ? a : b;
  return std::floating_point<T> && std::isnan(a) ? a : larger;
}

template <class T>
T Minimum(T a, T b) {
  const T smaller = a < b ? a : b;
  return std::floating_point<T> && std::isnan(a) ? a : smaller;
}

// C++'s quotient, which rounds towards zero. Here and below, an integer divisor is not zero.
template <std::integral T>
T Quotient(T a, T b) {
  const bool negates = IsNegative(b) && b == static_cast<T>(-1);  // The lowest integer / -1 would trap.
  const T divisor = negates ? 1 : b;
  // Doubles are exact for narrow integers, and can be divided a vector at a time.
  const T quotient =
      sizeof(T) < sizeof(double) ? static_cast<T>(static_cast<double>(a) / static_cast<double>(divisor)) : a / divisor;
  return negates ? Negate(quotient) : quotient;
}

// C++'s remainder, which takes the dividend's sign.
template <class T>
T Remainder(T a, T b) {
  if constexpr (std::floating_point<T>) {
    return std::fmod(a, b);
  } else {
    return Subtract(a, Multiply(Quotient(a, b), b));
  }
}

template <class T>
bool RoundedTheWrongWay(T remainder, T divisor) {
  return (remainder != 0) & (IsNegative(remainder) != IsNegative(divisor));
}

// For these the quotient is so short that doubles give the exact remainder, which unlike libm's vectorises.
inline bool HasShortQuotient(float a, float b) {
  return (std::abs(a) < std::abs(b) * 0x1p26F) & (std::abs(b) < std::numeric_limits<float>::infinity());
}

inline float RemainderOfShortQuotient(float a, float b) {
  return std::copysign(static_cast<float>(a - std::trunc(double{a} / b) * b), a);
}

// Both take what Remainder gives.
template <class T>
T Mod(T b, T remainder) {
  return RoundedTheWrongWay(remainder, b) ? remainder + b : remainder;
}

template <class T>
T FloorDivide(T a, T b, T remainder) {
  const T correction = RoundedTheWrongWay(remainder, b) ? 1 : 0;
  if constexpr (std::floating_point<T>) {
    return b == 0 ? a / b : std::nearbyint((a - remainder) / b) - correction;
  } else {
    return Quotient(a, b) - correction;
  }
}

template <std::integral T>
T Power(T base, T exponent) {
  if (IsNegative(exponent)) FailNegativePower(static_cast<int64_t>(exponent));
  T result = 1;
  for (; exponent != 0; exponent /= 2, base = Multiply(base, base)) {
    if (exponent % 2 != 0) result = Multiply(result, base);
  }
  return result;
}

// A distance that is negative or too large shifts everything out.
template <std::integral T>
T LeftShift(T x, T distance) {
  return Wrapping(distance) < sizeof(T) * 8 ? static_cast<T>(Wrapping(x) << distance) : 0;
}

template <std::integral T>
T RightShift(T x, T distance) {
  if (Wrapping(distance) < sizeof(T) * 8) return x >> distance;
  return IsNegative(x) ? static_cast<T>(-1) : 0;
}

template <std::integral T>
T Gcd(T a, T b) {
  return static_cast<T>(std::gcd(Wrapping(Abs(a)), Wrapping(Abs(b))));
}

template <std::floating_point T>
T Ldexp(T x, T exponent) {
  constexpr T kBeyondAnyFloat = 4096;
  if (std::isnan(exponent)) return exponent;
  return std::ldexp(x, static_cast<int>(std::clamp(exponent, -kBeyondAnyFloat, kBeyondAnyFloat)));
}

// A double holds the exact product, and unlike libm's this vectorises.
inline float Ldexp(float x, float exponent) {
  constexpr float kBeyondAnyFloat = 512;
  const float bounded = exponent > -kBeyondAnyFloat ? std::min(exponent, kBeyondAnyFloat) : -kBeyondAnyFloat;
  const auto power = std::bit_cast<double>(static_cast<uint64_t>(static_cast<int32_t>(bounded) + 1023) << 52U);
  return std::isnan(exponent) ? exponent : static_cast<float>(x * power);
}

// Winitzki's closed form, good to 0.2%, refined by Halley's method.
template <std::floating_point T>
T ErfInv(T x) {
  const double target = std::abs(x);
  if (target == 1) return std::copysign(std::numeric_limits<T>::infinity(), x);
  constexpr double kA = 0.147;
  const double log_term = std::log1p(-target) + std::log1p(target);
  const double middle = 2 / (std::numbers::pi * kA) + log_term / 2;
  double y = std::sqrt(std::abs(std::sqrt(middle * middle - log_term / kA) - middle));
  for (int i = 0; i < 3; ++i) {
    const double excess = target < 0.5 ? std::erf(y) - target : (1 - target) - std::erfc(y);
    y -= excess / (2 * std::numbers::inv_sqrtpi * std::exp(-y * y) + y * excess);
  }
  return std::copysign(static_cast<T>(y), x);
}

}  // namespace tensord::core::cpu
