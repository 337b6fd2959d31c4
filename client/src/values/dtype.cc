#include "tensord/dtype.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "client/src/base/refuse.h"

namespace tensord {
namespace {

// In the order of DType.
constexpr std::array<std::string_view, 14> kNames{
    "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",   "uint16",
    "uint32", "uint64", "float16", "bfloat16", "float32", "float64", "string",
};

}  // namespace

std::string_view ToString(DType dtype) { return kNames.at(static_cast<std::size_t>(dtype)); }

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << ToString(dtype); }

DType ParseDType(std::string_view name) {
  const auto position = std::ranges::find(kNames, name) - kNames.begin();
  if (position == std::ssize(kNames)) {
    internal::Refuse("'{}' is not a dtype; use one of {}", name, fmt::join(kNames, ", "));
  }
  return static_cast<DType>(position);
}

void internal::ThrowNotNumbers() { Refuse("numbers are wanted here, and strings are not converted to or from them"); }

std::size_t ItemSize(DType dtype) {
  return VisitDType(dtype, [](auto element) { return sizeof(element); });
}

}  // namespace tensord
