#include "client/src/values/float_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace tensord::internal {
namespace {

constexpr int kMostDecimals = 8;  // NumPy's `precision`.
constexpr double kSmallestPositional = 1e-4;
constexpr double kWidestPositionalRatio = 1e3;

// A magnitude, as d.ddd times ten to the `exponent`.
struct Decimal {
  std::string digits;
  int exponent;

  // From "d.ddde+xx".
  static Decimal Parse(const std::string& text) {
    const std::size_t e = text.find('e');
    std::string digits = text.substr(0, e);
    std::erase(digits, '.');
    return {digits, std::stoi(text.substr(e + 1))};
  }

  static Decimal Rounded(double magnitude, int decimals) { return Parse(fmt::format("{:.{}e}", magnitude, decimals)); }

  int decimals() const { return static_cast<int>(digits.size()) - 1; }
  double value() const { return std::stod(fmt::format("{}e{}", digits, exponent - decimals())); }

  std::string Positional() const {
    if (exponent < 0) return "0." + std::string(-exponent - 1, '0') + digits;
    return (digits + std::string(std::max(exponent - decimals(), 0), '0')).insert(exponent + 1, ".");
  }

  std::string Scientific(int exponent_digits) const {
    return fmt::format("{}.{}e{:+0{}}", digits.front(), digits.substr(1), exponent, exponent_digits + 1);
  }
};

std::string WithoutTrailingZeros(const std::string& text) { return text.substr(0, text.find_last_not_of('0') + 1); }

double RoundTo(DType dtype, double number) {
  if (dtype == DType::kFloat16) return Float16(number);
  if (dtype == DType::kBFloat16) return BFloat16(number);
  return dtype == DType::kFloat32 ? static_cast<float>(number) : number;
}

template <class T>
Decimal ShortestBuiltIn(T magnitude) {
  std::string text(32, '\0');
  const char* end = std::to_chars(text.data(), &text.back(), magnitude, std::chars_format::scientific).ptr;
  return Decimal::Parse(text.substr(0, end - text.data()));
}

// The fewest digits that read back as `magnitude`.
Decimal Shortest(double magnitude, DType dtype) {
  if (dtype == DType::kFloat64) return ShortestBuiltIn(magnitude);
  if (dtype == DType::kFloat32) return ShortestBuiltIn(static_cast<float>(magnitude));
  for (int decimals = 0;; ++decimals) {
    Decimal nearest = Decimal::Rounded(magnitude, decimals);
    if (RoundTo(dtype, nearest.value()) == magnitude) return nearest;
    // More numbers round down to a power of two than up to it, so the decimal above may do where the nearest does not.
    Decimal above = Decimal::Rounded(nearest.value() + std::pow(10, nearest.exponent - decimals), decimals);
    if (RoundTo(dtype, above.value()) == magnitude) return above;
  }
}

// Where positional notation would start to show more digits than the dtype has.
double PositionalLimit(DType dtype) {
  if (dtype == DType::kFloat64) return 1e16;
  return dtype == DType::kFloat32 ? 1e6 : 1e3;
}

bool NeedScientific(std::span<const double> magnitudes, DType dtype) {
  double smallest = std::numeric_limits<double>::infinity();
  double largest = 0;
  for (const double magnitude : magnitudes) {
    if (magnitude != 0) smallest = std::min(smallest, magnitude);
    largest = std::max(largest, magnitude);
  }
  return largest >= std::min(PositionalLimit(dtype), 1e8) || smallest < RoundTo(dtype, kSmallestPositional) ||
         RoundTo(dtype, largest / smallest) > kWidestPositionalRatio;
}

std::vector<std::string> AllPositional(std::span<const double> magnitudes, DType dtype) {
  const auto decimals = [](const std::string& word) { return static_cast<int>(word.size() - word.find('.')) - 1; };
  std::vector<std::string> words;
  int most_decimals = 0;
  for (const double magnitude : magnitudes) {
    std::string& word = words.emplace_back(Shortest(magnitude, dtype).Positional());
    if (decimals(word) > kMostDecimals) word = WithoutTrailingZeros(fmt::format("{:.{}f}", magnitude, kMostDecimals));
    most_decimals = std::max(most_decimals, decimals(word));
  }
  for (std::string& word : words) word.append(most_decimals - decimals(word), ' ');
  return words;
}

std::vector<std::string> AllScientific(std::span<const double> magnitudes, DType dtype) {
  std::vector<Decimal> shortest;
  int decimals = 0;
  int exponent_digits = 2;
  for (const double magnitude : magnitudes) {
    Decimal& decimal = shortest.emplace_back(Shortest(magnitude, dtype));
    if (decimal.decimals() > kMostDecimals) {
      decimal = Decimal::Rounded(magnitude, kMostDecimals);
      decimal.digits = WithoutTrailingZeros(decimal.digits);
    }
    decimals = std::max(decimals, decimal.decimals());
    if (std::abs(decimal.exponent) >= 100) exponent_digits = 3;
  }
  std::vector<std::string> words;
  for (std::size_t i = 0; i < magnitudes.size(); ++i) {
    const bool too_short = shortest[i].decimals() < decimals;
    words.push_back((too_short ? Decimal::Rounded(magnitudes[i], decimals) : shortest[i]).Scientific(exponent_digits));
  }
  return words;
}

std::string Sign(double number) { return std::signbit(number) ? "-" : ""; }

std::string NotFinite(double number) { return std::isnan(number) ? "nan" : Sign(number) + "inf"; }

}  // namespace

std::string FormatFloat(double number, DType dtype) {
  if (!std::isfinite(number)) return NotFinite(number);
  const double magnitude = std::abs(number);
  const Decimal decimal = Shortest(magnitude, dtype);
  if (magnitude == 0 || (magnitude >= kSmallestPositional && magnitude < PositionalLimit(dtype))) {
    const std::string word = decimal.Positional();
    return Sign(number) + word + (word.ends_with('.') ? "0" : "");
  }
  std::string word = decimal.Scientific(2);
  if (decimal.decimals() == 0) std::erase(word, '.');
  return Sign(number) + word;
}

std::vector<std::string> FormatFloats(std::span<const double> numbers, DType dtype) {
  std::vector<double> magnitudes;
  for (const double number : numbers) {
    if (std::isfinite(number)) magnitudes.push_back(std::abs(number));
  }
  const auto finite = (NeedScientific(magnitudes, dtype) ? AllScientific : AllPositional)(magnitudes, dtype);
  auto next = finite.begin();
  std::vector<std::string> words;
  for (const double number : numbers) {
    words.push_back(std::isfinite(number) ? Sign(number) + *next++ : NotFinite(number));
  }
  return words;
}

}  // namespace tensord::internal
