#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include "tensord/float16.h"

namespace tensord {

enum class DType : std::uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kString,  // Any bytes, in no particular encoding.
};

// Keras's spelling, such as "float32".
std::string_view ToString(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

// The inverse of ToString. Throws InvalidArgumentError for any other text.
DType ParseDType(std::string_view name);

// The bytes that one element takes. Throws InvalidArgumentError for strings, whose sizes differ.
std::size_t ItemSize(DType dtype);

// A C++ type that has a dtype of numbers or bools.
template <class T>
concept Element = (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, Float16> || std::same_as<T, BFloat16> ||
                  std::same_as<T, float> || std::same_as<T, double>;

template <Element T>
consteval DType DTypeOf() {
  using enum DType;
  if (std::same_as<T, bool>) return kBool;
  if (std::same_as<T, Float16>) return kFloat16;
  if (std::same_as<T, BFloat16>) return kBFloat16;
  if (std::floating_point<T>) return sizeof(T) == 4 ? kFloat32 : kFloat64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? kInt8 : kUInt8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? kInt16 : kUInt16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? kInt32 : kUInt32;
  return std::is_signed_v<T> ? kInt64 : kUInt64;
}

namespace internal {
[[noreturn]] void ThrowNotNumbers();
}  // namespace internal

// Calls `visitor` with a zero of the C++ type that goes with `dtype`: `VisitDType(dtype, []<class T>(T) {...})`.
// Throws InvalidArgumentError for strings.
template <class Visitor>
auto VisitDType(DType dtype, const Visitor& visitor) {
  // clang-format off
  switch (dtype) {
    case DType::kBool:     return visitor(bool{});
    case DType::kInt8:     return visitor(std::int8_t{});
    case DType::kInt16:    return visitor(std::int16_t{});
    case DType::kInt32:    return visitor(std::int32_t{});
    case DType::kInt64:    return visitor(std::int64_t{});
    case DType::kUInt8:    return visitor(std::uint8_t{});
    case DType::kUInt16:   return visitor(std::uint16_t{});
    case DType::kUInt32:   return visitor(std::uint32_t{});
    case DType::kUInt64:   return visitor(std::uint64_t{});
    case DType::kFloat16:  return visitor(Float16{});
    case DType::kBFloat16: return visitor(BFloat16{});
    case DType::kFloat32:  return visitor(float{});
    case DType::kString:   internal::ThrowNotNumbers();
    case DType::kFloat64:  break;
  }
  // clang-format on
  return visitor(double{});
}

}  // namespace tensord
