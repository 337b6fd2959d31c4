#include "tensord/precision.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "client/src/base/refuse.h"
#include "client/src/values/precision_names.h"

namespace tensord {

using internal::kPrecisionNames;

std::string_view ToString(Precision precision) { return kPrecisionNames.at(static_cast<std::size_t>(precision)); }

std::ostream& operator<<(std::ostream& out, Precision precision) { return out << ToString(precision); }

Precision ParsePrecision(std::string_view name) {
  const auto position = std::ranges::find(kPrecisionNames, name) - kPrecisionNames.begin();
  if (position == std::ssize(kPrecisionNames)) {
    internal::Refuse("'{}' is not a precision; use one of {}", name, fmt::join(kPrecisionNames, ", "));
  }
  return static_cast<Precision>(position);
}

}  // namespace tensord
