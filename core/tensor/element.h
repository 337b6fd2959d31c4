#pragma once

#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <type_traits>

#include "core/tensor/dtype.h"
#include "core/tensor/half.h"

namespace tensord::core {

template <class T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

// Calls `visitor.operator()<T>()` with the C++ type that stores `dtype`. Throws Error(kInvalidArgument) for string.
template <class Visitor>
decltype(auto) VisitElementType(DType dtype, const Visitor& visitor) {
  // clang-format off
  switch (dtype) {
    case DType::kBool:     return visitor.template operator()<bool>();
    case DType::kInt8:     return visitor.template operator()<int8_t>();
    case DType::kInt16:    return visitor.template operator()<int16_t>();
    case DType::kInt32:    return visitor.template operator()<int32_t>();
    case DType::kInt64:    return visitor.template operator()<int64_t>();
    case DType::kUInt8:    return visitor.template operator()<uint8_t>();
    case DType::kUInt16:   return visitor.template operator()<uint16_t>();
    case DType::kUInt32:   return visitor.template operator()<uint32_t>();
    case DType::kUInt64:   return visitor.template operator()<uint64_t>();
    case DType::kFloat16:  return visitor.template operator()<Float16>();
    case DType::kBFloat16: return visitor.template operator()<BFloat16>();
    case DType::kFloat32:  return visitor.template operator()<float>();
    case DType::kFloat64:  return visitor.template operator()<double>();
    case DType::kString:   RefuseStrings();
  }
  // clang-format on
  std::abort();
}

// The same for a dtype that is its own ComputeType.
template <class Visitor>
decltype(auto) VisitComputeType(DType dtype, const Visitor& visitor) {
  // clang-format off
  switch (dtype) {
    case DType::kInt32:    return visitor.template operator()<int32_t>();
    case DType::kInt64:    return visitor.template operator()<int64_t>();
    case DType::kUInt64:   return visitor.template operator()<uint64_t>();
    case DType::kFloat32:  return visitor.template operator()<float>();
    case DType::kFloat64:  return visitor.template operator()<double>();
    case DType::kString:   RefuseStrings();
    case DType::kBool:
    case DType::kInt8:
    case DType::kInt16:
    case DType::kUInt8:
    case DType::kUInt16:
    case DType::kUInt32:
    case DType::kFloat16:
    case DType::kBFloat16: break;
  }
  // clang-format on
  std::abort();
}

// `cast` for one element. Floats truncate to integers and saturate, with NaN giving 0; integers wrap.
template <class To, class From>
To Convert(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (Half<From>) {
    return Convert<To>(value.Widen());
  } else if constexpr (Half<To> && std::same_as<From, float>) {
    return To::From(value);
  } else if constexpr (Half<To>) {
    return To::From(RoundToOdd(static_cast<double>(value)));
  } else if constexpr (std::same_as<To, bool>) {
    return value != 0;
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value > static_cast<From>(Limits::min())) return static_cast<To>(value);
    return std::isnan(value) ? To{0} : Limits::min();
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace tensord::core
