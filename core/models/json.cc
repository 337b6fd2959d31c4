#include "core/models/json.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace tensord::core {
namespace {

constexpr int kDeepestNesting = 160;
constexpr int64_t kBytesPerValue = 128;

struct SpecialNumber {
  std::string_view spelling;
  double value;
};

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::array kSpecialNumbers{SpecialNumber{"NaN", std::numeric_limits<double>::quiet_NaN()},
                                     SpecialNumber{"Infinity", kInfinity}, SpecialNumber{"-Infinity", -kInfinity}};

// The length of the string literal that `text` starts with.
size_t LiteralLength(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

// The parser knows only standard JSON, so special numbers go through it as strings that start with a NUL. The depth and
// the size are checked on the way, before anything is built.
std::string Standardize(std::string_view text, Charge& charge) {
  std::string standard;
  int64_t values = 1;
  for (int depth = 0; !text.empty();) {
    const char next = text.front();
    const auto* special = std::ranges::find_if(
        kSpecialNumbers, [&](const SpecialNumber& number) { return text.starts_with(number.spelling); });
    size_t length = next == '"' ? LiteralLength(text) : 1;
    if (special != kSpecialNumbers.end()) {
      length = special->spelling.size();
      standard.append("\"\\u0000").append(special->spelling).push_back('"');
    } else {
      standard.append(text.substr(0, length));
    }
    text.remove_prefix(length);

    if (next == ']' || next == '}') --depth;
    if (next == '[' || next == '{') ++depth;
    if (next == '[' || next == '{' || next == ',') ++values;
    if (depth > kDeepestNesting) throw InvalidArgument("the JSON nests more than {} deep", kDeepestNesting);
  }
  charge.Grow(values * kBytesPerValue);
  return standard;
}

void RestoreSpecialNumbers(Json& value) {
  if (value.is_structured()) {
    for (Json& item : value) RestoreSpecialNumbers(item);
  } else if (const auto* text = value.get_ptr<const std::string*>(); text != nullptr && text->starts_with('\0')) {
    const auto* special =
        std::ranges::find(kSpecialNumbers, std::string_view(*text).substr(1), &SpecialNumber::spelling);
    if (special != kSpecialNumbers.end()) value = special->value;
  }
}

void Write(const Json& value, std::string& text) {
  if (value.is_structured()) {
    text += value.is_object() ? '{' : '[';
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) text += ", ";
      if (value.is_object()) text.append(ToText(item.key())).append(": ");
      Write(*item, text);
    }
    text += value.is_object() ? '}' : ']';
  } else if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    const auto* special = std::ranges::find(kSpecialNumbers, value.get<double>(), &SpecialNumber::value);
    text += special != kSpecialNumbers.end() ? special->spelling : "NaN";
  } else {
    text += value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  }
}

}  // namespace

Json ParseJson(std::string_view text, Charge& charge) {
  charge.Grow(2 * std::ssize(text));
  try {
    Json value = Json::parse(Standardize(text, charge));
    RestoreSpecialNumbers(value);
    return value;
  } catch (const Json::exception& error) {
    constexpr size_t kLongestReason = 200;
    const std::string_view reason = error.what();  // It starts with an id in brackets.
    throw InvalidArgument("it is not valid JSON: {}", reason.substr(reason.find(' ') + 1, kLongestReason));
  }
}

std::string ToText(const Json& value) {
  std::string text;
  Write(value, text);
  return text;
}

int64_t Footprint(const Json& value) {
  int64_t bytes = kBytesPerValue;
  if (const auto* text = value.get_ptr<const std::string*>()) bytes += std::ssize(*text);
  if (!value.is_structured()) return bytes;
  for (auto item = value.begin(); item != value.end(); ++item) {
    bytes += Footprint(*item) + (value.is_object() ? std::ssize(item.key()) : 0);
  }
  return bytes;
}

const Json& MemberOf(const Json& object, std::string_view key) {
  static const Json none;
  const auto member = object.find(key);
  return member != object.end() ? *member : none;
}

std::string_view TextOf(const Json& object, std::string_view key) {
  const auto* text = MemberOf(object, key).get_ptr<const std::string*>();
  return text != nullptr ? std::string_view(*text) : std::string_view();
}

std::vector<std::string> KeysInOrder(std::string_view text, int depth) {
  std::vector<std::string> keys;
  std::string_view literal;
  for (int level = 0; !text.empty();) {
    const char next = text.front();
    if (next == '"') literal = text.substr(0, LiteralLength(text));
    if (next == ':' && level == depth) {
      keys.push_back(Json::accept(literal) ? Json::parse(literal).get<std::string>() : "");
    }
    if (next == '[' || next == '{') ++level;
    if (next == ']' || next == '}') --level;
    text.remove_prefix(next == '"' ? literal.size() : 1);
  }
  return keys;
}

std::string Excerpt(const Json& value) {
  constexpr size_t kLongest = 80;
  const std::string text = ToText(value);
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

}  // namespace tensord::core
