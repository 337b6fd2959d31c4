#include "core/tensor/dtype.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {
namespace {

static_assert(std::ranges::all_of(kAllDTypes, [](DType dtype) { return TraitsOf(dtype).dtype == dtype; }),
              "the table is in the order of the enum");

DType HoldingBothSigns(DType with_sign, DType without_sign, DType floatx) {
  const int64_t size = std::max(SizeOf(with_sign), 2 * SizeOf(without_sign));
  const auto* found = std::ranges::find_if(
      kAllDTypes, [&](DType dtype) { return KindOf(dtype) == DTypeKind::kSigned && SizeOf(dtype) == size; });
  return found != kAllDTypes.end() ? *found : floatx;
}

}  // namespace

void RefuseStrings() {
  throw InvalidArgument("strings cannot be used as numbers; turn them into numbers first, as StringLookup does");
}

DType ParseDType(std::string_view name) {
  const DType dtype = ParseDTypeOrString(name);
  if (IsString(dtype)) {
    throw InvalidArgument("the dtype cannot be string here; use one of {}", fmt::join(kAllDTypes, ", "));
  }
  return dtype;
}

DType ParseDTypeOrString(std::string_view name) {
  if (name == "int") return DType::kInt32;
  for (const DTypeTraits& traits : kDTypeTable) {
    if (traits.name == name) return traits.dtype;
  }
  throw InvalidArgument("unknown dtype {}; use one of {}, string", Quoted(name), fmt::join(kAllDTypes, ", "));
}

DType Higher(DType a, DType b) { return std::pair(KindOf(a), SizeOf(a)) < std::pair(KindOf(b), SizeOf(b)) ? b : a; }

DType Promote(DType a, DType b, DType floatx) {
  const DType high = Higher(a, b);
  const DType low = high == a ? b : a;
  switch (KindOf(high)) {
    case DTypeKind::kBool:
    case DTypeKind::kSigned:
      return high;
    case DTypeKind::kUnsigned:
      return KindOf(low) == DTypeKind::kSigned ? HoldingBothSigns(low, high, floatx) : high;
    case DTypeKind::kFloat:  // Neither of the two halves holds the other.
      return low != high && IsFloat(low) && SizeOf(low) == SizeOf(high) ? DType::kFloat32 : high;
    case DTypeKind::kString:
      if (low != high) RefuseStrings();
      return high;
  }
  std::abort();
}

}  // namespace tensord::core
