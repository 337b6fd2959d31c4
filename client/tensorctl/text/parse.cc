#include "client/tensorctl/text/parse.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "client/src/base/refuse.h"

namespace tensord::ctl {

using internal::Refuse;

bool IsWord(std::string_view text, std::string_view word) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return std::ranges::equal(text, word, {}, lower, lower);
}

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return text;
}

double ParseNumber(std::string_view text) {
  if (const auto number = NumberIn<double>(text)) return *number;
  Refuse("'{}' is not a number; write one as 0.001 or 1e-3", text);
}

std::int64_t ParseInteger(std::string_view text) {
  if (const auto number = NumberIn<std::int64_t>(text)) return *number;
  Refuse("'{}' is not a whole number; write one as 32", text);
}

std::chrono::milliseconds ParseDuration(std::string_view text) {
  constexpr auto kMillisecondsIn = std::to_array<std::pair<std::string_view, double>>(
      {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"", 1e3}});
  constexpr double kLongest = 1e15;
  for (const auto& [unit, scale] : kMillisecondsIn) {
    if (!text.ends_with(unit)) continue;
    const auto count = NumberIn<double>(text.substr(0, text.size() - unit.size()));
    if (count && *count >= 0 && *count * scale < kLongest) {
      return std::chrono::milliseconds(static_cast<std::int64_t>(std::ceil(*count * scale)));
    }
  }
  Refuse("'{}' is not a duration; write one as 500ms, 30s, 10m or 2h", text);
}

Shape ParseShape(std::string_view text) {
  std::string_view rest = Trimmed(text);
  if ((rest.starts_with('(') && rest.ends_with(')')) || (rest.starts_with('[') && rest.ends_with(']'))) {
    rest = Trimmed(rest.substr(1, rest.size() - 2));
  }
  Shape shape;
  while (!rest.empty()) {
    const std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    const auto size = Trimmed(item) == "None" ? kUnknownSize : NumberIn<std::int64_t>(Trimmed(item));
    if (!size) Refuse("'{}' is not a shape; write one as 2,3 or None,64, or as () for a scalar", text);
    shape.push_back(*size);
  }
  return shape;
}

KerasObject ParseKerasObject(std::string_view text) {
  const std::size_t brace = std::min(text.find('{'), text.size());
  const std::string_view name = Trimmed(text.substr(0, brace));
  if (name.empty() || name.find_first_of("(=") != std::string_view::npos) {
    Refuse(R"('{}' is not a class and its config; write one as adam or 'SGD{{"momentum": 0.9}}')", text);
  }
  return {std::string(name), std::string(text.substr(brace))};
}

std::pair<std::string, std::string> ParseBinding(std::string_view text, std::string_view form) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos || equals + 1 == text.size()) {
    Refuse("'{}' does not fit {}", text, form);
  }
  return {std::string(Trimmed(text.substr(0, equals))), std::string(text.substr(equals + 1))};
}

}  // namespace tensord::ctl
