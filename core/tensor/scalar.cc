#include "core/tensor/scalar.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "core/tensor/element.h"

namespace tensord::core {

Scalar Scalar::Load(DType dtype, const void* element) {
  return VisitElementType(dtype, [&]<class T>() -> Scalar {
    const T value = *static_cast<const T*>(element);
    if constexpr (Half<T>) {
      return value.Widen();
    } else if constexpr (std::unsigned_integral<T> && !std::same_as<T, bool>) {
      return uint64_t{value};
    } else {
      return value;
    }
  });
}

void Scalar::Store(DType dtype, void* element) const {
  VisitElementType(dtype, [&]<class T>() {
    *static_cast<T*>(element) = std::visit([](auto value) { return Convert<T>(value); }, value_);
  });
}

double Scalar::ToDouble() const {
  return std::visit([](auto value) { return Convert<double>(value); }, value_);
}

int64_t Scalar::ToInt64() const {
  if (std::holds_alternative<uint64_t>(value_)) return INT64_MAX;
  return std::visit([](auto value) { return Convert<int64_t>(value); }, value_);
}

uint64_t Scalar::ToUInt64() const {
  return std::visit([](auto value) { return Convert<uint64_t>(value); }, value_);
}

bool Scalar::FitsIn(DType dtype) const {
  if (IsString(dtype)) return false;
  if (IsFloat(dtype) || is_bool()) return true;
  if (is_float()) {
    const double value = ToDouble();
    if (value != std::trunc(value) || value < -0x1p63 || value >= 0x1p64) return false;
    return (value < 0 ? Scalar(ToInt64()) : Scalar(ToUInt64())).FitsIn(dtype);
  }
  if (dtype == DType::kBool) return ToUInt64() <= 1;
  uint64_t element = 0;
  Store(dtype, &element);
  return Load(dtype, &element) == *this;
}

DType Scalar::DefaultDType(DType floatx) const {
  if (is_bool()) return DType::kBool;
  if (is_float()) return floatx;
  if (std::holds_alternative<uint64_t>(value_)) return DType::kUInt64;
  return std::in_range<int32_t>(ToInt64()) ? DType::kInt32 : DType::kInt64;
}

std::string Scalar::ToString() const {
  if (is_bool()) return std::get<bool>(value_) ? "True" : "False";
  std::string text = std::visit([](auto value) { return fmt::to_string(value); }, value_);
  if (is_float() && text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

}  // namespace tensord::core
