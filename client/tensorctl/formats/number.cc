#include "client/tensorctl/formats/number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>

#include "client/src/values/float_text.h"
#include "client/tensorctl/text/parse.h"

namespace tensord::ctl {
namespace {

using enum Number::Kind;

static_assert(std::numeric_limits<long double>::digits >= 64);

constexpr std::string_view kMinusSign = "\u2212";
constexpr std::size_t kGroupSize = 3;

bool Take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsDigit));
  text.remove_prefix(digits.size());
  return digits;
}

// The digits of `,234,567`.
std::string TakeThousands(std::string_view& text, char decimal_mark) {
  std::string digits;
  for (const char* separator : {decimal_mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"}) {
    for (std::string_view rest = text; Take(rest, separator); text = rest) {
      const std::string_view group = TakeDigits(rest);
      if (group.size() != kGroupSize) break;
      digits += group;
    }
    if (!digits.empty()) break;
  }
  return digits;
}

// `plain` has no sign and no groups, and its decimal mark is the point.
std::optional<long double> ValueOf(const std::string& plain) {
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error == std::errc::invalid_argument || end != plain.data() + plain.size()) return std::nullopt;
  if (error == std::errc()) return value;
  // What is too large for a double must not pass for infinity.
  return std::min(std::strtold(plain.c_str(), nullptr), std::numeric_limits<long double>::max());
}

std::optional<Number> Unsigned(std::string_view text, char decimal_mark) {
  std::string plain(TakeDigits(text));
  if (!text.empty() && !plain.empty() && plain.size() <= kGroupSize && plain.front() != '0') {
    const std::string thousands = TakeThousands(text, decimal_mark);
    if (!thousands.empty() && text.find_first_of("eE") != std::string_view::npos) return std::nullopt;
    plain += thousands;
  }
  const bool whole = text.empty();
  if (const auto exact = whole ? NumberIn<std::uint64_t>(plain) : std::nullopt) {
    return Number{kWhole, static_cast<long double>(*exact)};
  }
  // A comma with no digit on one side is a separator.
  if (text == "," || (plain.empty() && text.starts_with(',')) || text.starts_with('-')) return std::nullopt;
  if (Take(text, {&decimal_mark, 1})) {
    plain += '.';
  } else if (text.starts_with('.')) {
    return std::nullopt;
  }
  const auto value = ValueOf(plain.append(text));
  return value ? std::optional(Number{whole ? kWhole : kReal, *value}) : std::nullopt;
}

}  // namespace

std::optional<Number> NumberSpelled(std::string_view text, char decimal_mark) {
  if (IsWord(text, "true")) return Number{kBool, 1};
  if (IsWord(text, "false")) return Number{kBool, 0};
  const bool negative = !Take(text, "+") && (Take(text, "-") || Take(text, kMinusSign));
  std::optional<Number> number = Unsigned(text, decimal_mark);
  if (number && negative) number->value = -number->value;
  return number;
}

bool IsNumber(std::string_view text) { return NumberSpelled(text, '.') || NumberSpelled(text, ','); }

bool MeansMissing(std::string_view text) {
  constexpr auto kSpellings = std::to_array<std::string_view>(
      {"", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "\\N", "?", "-"});
  return std::ranges::find(kSpellings, text) != kSpellings.end();
}

std::string SpellElement(const Array& array, std::int64_t position) {
  return VisitDType(array.dtype(), [&]<class T>(T) -> std::string {
    const T element = array.values<T>()[position];
    if constexpr (std::integral<T>) {
      return std::to_string(+element);
    } else {
      // Readers, ours and Python's, go through a double, and so round twice.
      const auto wide = static_cast<double>(element);
      const std::string shortest = internal::FormatFloat(wide, array.dtype());
      const bool reads_back = static_cast<T>(static_cast<double>(NumberSpelled(shortest)->value)) == element;
      return reads_back ? shortest : internal::FormatFloat(wide, DType::kFloat64);
    }
  });
}

}  // namespace tensord::ctl
