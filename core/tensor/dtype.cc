#include "core/tensor/dtype.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {
namespace {

using enum DType;

struct Traits {
  std::string_view name;
  int64_t size;
  DType compute_type;
};

constexpr std::array<Traits, kAllDTypes.size()> kTraits{{
    {"bool", 1, kInt32},
    {"int8", 1, kInt32},
    {"int16", 2, kInt32},
    {"int32", 4, kInt32},
    {"int64", 8, kInt64},
    {"uint8", 1, kInt32},
    {"uint16", 2, kInt32},
    {"uint32", 4, kInt64},
    {"uint64", 8, kUInt64},
    {"float16", 2, kFloat32},
    {"bfloat16", 2, kFloat32},
    {"float32", 4, kFloat32},
    {"float64", 8, kFloat64},
}};

const Traits& TraitsOf(DType dtype) { return kTraits[static_cast<size_t>(dtype)]; }

}  // namespace

int64_t SizeOf(DType dtype) { return TraitsOf(dtype).size; }
std::string_view Name(DType dtype) { return TraitsOf(dtype).name; }
DType ComputeType(DType dtype) { return TraitsOf(dtype).compute_type; }

DType ParseDType(std::string_view name) {
  if (name == "int") return kInt32;
  for (const DType dtype : kAllDTypes) {
    if (Name(dtype) == name) return dtype;
  }
  throw InvalidArgument("unknown dtype {}; use one of {}", Quoted(name), fmt::join(kAllDTypes, ", "));
}

DType Promote(DType a, DType b, DType floatx) {
  if (a > b) std::swap(a, b);
  if (a == kFloat16 && b == kBFloat16) return kFloat32;
  const bool mixes_signs = IsInteger(a) && !IsUnsigned(a) && IsUnsigned(b);
  if (!mixes_signs) return b;
  switch (b) {
    case kUInt8:
      return std::max(a, kInt16);
    case kUInt16:
      return std::max(a, kInt32);
    case kUInt32:
      return kInt64;
    default:
      return floatx;
  }
}

}  // namespace tensord::core
