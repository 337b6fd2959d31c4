#include "client/tensorctl/formats/format.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "client/src/base/refuse.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

std::optional<Format> FormatNamed(std::string_view name) {
  const auto* found = std::ranges::find_if(kFormatNames, [&](std::string_view each) { return IsWord(name, each); });
  return found == kFormatNames.end() ? std::nullopt : std::optional(static_cast<Format>(found - kFormatNames.begin()));
}

}  // namespace

Format ParseFormat(std::string_view name) {
  if (const auto format = FormatNamed(name)) return *format;
  internal::Refuse("'{}' is not a format; use one of {}", name, fmt::join(kFormatNames, ", "));
}

std::optional<Format> FormatOfPath(std::string_view path) {
  const std::size_t point = path.rfind('.');
  return point == std::string_view::npos ? std::nullopt : FormatNamed(path.substr(point + 1));
}

}  // namespace tensord::ctl
