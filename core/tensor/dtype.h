#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/formatter.h"

namespace tensord::core {

enum class DType : uint8_t {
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
  kString,
};

// In the order of promotion.
enum class DTypeKind : uint8_t { kBool, kSigned, kUnsigned, kFloat, kString };

struct DTypeTraits {
  DType dtype;
  std::string_view name;
  DTypeKind kind;
  int64_t size;
  DType compute_type;
  int significant_bits = 0;  // These two are for floats.
  double largest = 0;
};

// clang-format off
inline constexpr auto kDTypeTable = std::to_array<DTypeTraits>({
    {DType::kBool,     "bool",     DTypeKind::kBool,     1, DType::kInt32},
    {DType::kInt8,     "int8",     DTypeKind::kSigned,   1, DType::kInt32},
    {DType::kInt16,    "int16",    DTypeKind::kSigned,   2, DType::kInt32},
    {DType::kInt32,    "int32",    DTypeKind::kSigned,   4, DType::kInt32},
    {DType::kInt64,    "int64",    DTypeKind::kSigned,   8, DType::kInt64},
    {DType::kUInt8,    "uint8",    DTypeKind::kUnsigned, 1, DType::kInt32},
    {DType::kUInt16,   "uint16",   DTypeKind::kUnsigned, 2, DType::kInt32},
    {DType::kUInt32,   "uint32",   DTypeKind::kUnsigned, 4, DType::kInt64},
    {DType::kUInt64,   "uint64",   DTypeKind::kUnsigned, 8, DType::kUInt64},
    {DType::kFloat16,  "float16",  DTypeKind::kFloat,    2, DType::kFloat32, 11, 0x1.ffcp15},
    {DType::kBFloat16, "bfloat16", DTypeKind::kFloat,    2, DType::kFloat32,  8, 0x1.fep127},
    {DType::kFloat32,  "float32",  DTypeKind::kFloat,    4, DType::kFloat32, 24, 0x1.fffffep127},
    {DType::kFloat64,  "float64",  DTypeKind::kFloat,    8, DType::kFloat64, 53, 0x1.fffffffffffffp1023},
    {DType::kString,   "string",   DTypeKind::kString,   4, DType::kString},
});
// clang-format on

// Those of numbers, which are all but string.
inline constexpr auto kAllDTypes = [] {
  std::array<DType, kDTypeTable.size() - 1> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = kDTypeTable[i].dtype;
  return all;
}();

constexpr const DTypeTraits& TraitsOf(DType dtype) { return kDTypeTable[static_cast<size_t>(dtype)]; }

constexpr DTypeKind KindOf(DType dtype) { return TraitsOf(dtype).kind; }
constexpr bool IsFloat(DType dtype) { return KindOf(dtype) == DTypeKind::kFloat; }
constexpr bool IsUnsigned(DType dtype) { return KindOf(dtype) == DTypeKind::kUnsigned; }
constexpr bool IsInteger(DType dtype) { return KindOf(dtype) == DTypeKind::kSigned || IsUnsigned(dtype); }
constexpr bool IsString(DType dtype) { return dtype == DType::kString; }

// Throws Error(kInvalidArgument), for code that needs numbers and has met strings.
[[noreturn]] void RefuseStrings();

// Bytes per element. A string has that many for its length, and then its own.
constexpr int64_t SizeOf(DType dtype) { return TraitsOf(dtype).size; }

// Keras's spelling. ParseDType throws Error(kInvalidArgument) for any other, and also for string: whatever can handle
// those has to ask for them.
constexpr std::string_view Name(DType dtype) { return TraitsOf(dtype).name; }
DType ParseDType(std::string_view name);
DType ParseDTypeOrString(std::string_view name);
inline std::string ToString(DType dtype) { return std::string(Name(dtype)); }

// The one of the later kind, or within a kind the larger one.
DType Higher(DType a, DType b);

// The lowest dtype above both in Keras's promotion order. No integer holds both uint64 and a signed one: floatx does.
// Throws Error(kInvalidArgument) for strings and numbers.
DType Promote(DType a, DType b, DType floatx);

// Arithmetic is done in int32, int64, uint64, float32 and float64 alone. A narrower dtype is widened to the one given
// here and each result is narrowed again, which wraps and rounds as narrow arithmetic would.
constexpr DType ComputeType(DType dtype) { return TraitsOf(dtype).compute_type; }

}  // namespace tensord::core

template <>
struct fmt::formatter<tensord::core::DType> : tensord::core::ToStringFormatter {};
