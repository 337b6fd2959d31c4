#include "core/models/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "core/base/text.h"
#include "core/models/problems.h"
#include "core/models/python_values.h"

namespace tensord::core {
namespace {

using Option = Options::Option;

std::vector<std::string> Split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

Option ParseOption(const std::string& text) {
  const std::vector<std::string> sides = Split(text, '=');
  const std::vector<std::string> head = Split(sides.front(), ':');
  Option option{.name = head.front(), .kind = head.size() > 1 ? head.back() : ""};
  if (sides.size() == 1) return option;

  option.is_fixed = text.find("==") != std::string::npos;
  const std::vector<std::string> values = Split(sides.back(), '|');
  if (values.size() > 1) option.choices = values;
  const Json value = Json::accept(values.front()) ? Json::parse(values.front()) : Json(values.front());
  if (option.kind.empty() && value.is_boolean()) option.kind = "flag";
  if (option.kind.empty() && value.is_number()) option.kind = value.is_number_float() ? "number" : "integer";
  option.default_value = std::make_shared<const Json>(value);
  return option;
}

bool IsIntegers(const Json& value, int64_t least) {
  if (value.is_array()) return std::ranges::all_of(value, [&](const Json& item) { return IsIntegers(item, least); });
  return value.is_number_integer() && value.get<int64_t>() >= least;
}

bool IsFiniteFloat32(const Json& value) {
  return value.is_number() && std::abs(value.get<double>()) <= std::numeric_limits<float>::max();
}

// Keras saves what it was given, and Python is not particular about types.
void NormalizeType(const Option& option, Json& value) {
  const std::string& kind = option.kind;
  const bool is_whole = kind == "count" || kind == "integer";
  if (!is_whole && kind != "flag" && kind != "number" && kind != "float32" && kind != "fraction") return;
  if (IsArray(value)) value = Json(MemberOf(MemberOf(value, "config"), "value"));
  if (kind == "flag") {
    if (value.is_number() || value.is_null()) value = value.is_number() && value != 0;
  } else if (value.is_boolean()) {
    value = value == true ? 1 : 0;
  } else if (is_whole && value.is_array()) {
    for (Json& item : value) NormalizeType(option, item);
  } else if (is_whole && value.is_number_float()) {
    const double number = value.get<double>();
    if (std::abs(number) <= INT32_MAX && number == std::trunc(number)) value = static_cast<int64_t>(number);
  }
}

// What the value should have been, unless it is.
std::optional<std::string> Expectation(const Option& option, const Json& value) {
  if (option.default_value && (value == *option.default_value)) return std::nullopt;
  if (option.is_fixed) return ToText(*option.default_value) + ", since nothing else is supported";
  if (!option.choices.empty() &&
      std::ranges::count(option.choices, value.is_string() ? value.get<std::string>() : ToText(value)) == 0) {
    return fmt::format("one of {}", fmt::join(option.choices, ", "));
  }
  const std::string& kind = option.kind;
  if (kind == "flag" && !value.is_boolean()) return "true or false";
  if (kind == "count" && !IsIntegers(value, 1)) return "a positive integer";
  if (kind == "integer" && !IsIntegers(value, INT64_MIN)) return "an integer";
  if (kind == "number" && !value.is_number()) return "a number";
  if (kind == "float32" && !IsFiniteFloat32(value)) return "a finite number that float32 can hold";
  if (kind == "fraction" && !(value.is_number() && value >= 0 && value <= 1)) return "a number from 0 to 1";
  if (kind == "text" && !value.is_string()) return "a string";
  if (kind == "layer" && !value.is_object()) return "a layer, as an object with its class_name and config";
  if (kind == "layers" && !value.is_array()) return "a list of layers";
  return std::nullopt;
}

}  // namespace

Options::Options(const std::string& list) {
  for (const std::string& text : Split(list, ' ')) {
    if (text == "...") {
      keeps_others_ = true;
      continue;
    }
    if (!text.starts_with('*')) {
      options_.push_back(ParseOption(text));
      continue;
    }
    const std::vector<std::string> sides = Split(text.substr(1), '=');
    options_.push_back(ParseOption(fmt::format("{}_initializer:initializer={}", sides.front(), sides.back())));
    options_.push_back(ParseOption(fmt::format("{}_regularizer:regularizer=null", sides.front())));
    options_.push_back(ParseOption(fmt::format("{}_constraint:constraint=null", sides.front())));
  }
}

const Option* Options::Find(std::string_view name) const {
  const auto option = std::ranges::find(options_, name, &Option::name);
  return option != options_.end() ? &*option : nullptr;
}

void Options::Check(std::string_view class_name, Json& config, Problems& problems) const {
  if (config.is_null()) config = Json::object();
  if (!config.is_object()) {
    problems.Add(fmt::format("the config of {} must be a JSON object, but is {}", class_name, Excerpt(config)));
    config = Json::object();
  }
  for (const Option& option : options_) {
    if (option.default_value || config.contains(option.name)) continue;
    problems.Add(fmt::format("{} needs the option '{}'", class_name, option.name));
  }
  for (auto item = config.begin(); item != config.end();) {
    const Option* option = Find(item.key());
    if (option == nullptr && keeps_others_) {
      ++item;
      continue;
    }
    if (option != nullptr && problems.origin() == Problems::Origin::kFile) NormalizeType(*option, *item);
    const bool is_off = item->is_null() || *item == false;
    if (option == nullptr && (!is_off || problems.origin() == Problems::Origin::kCaller)) {
      NearestName nearest(item.key());
      for (const Option& known : options_) nearest.Consider(known.name);
      problems.Add(fmt::format("{} has no option {}{}", class_name, Quoted(item.key()), nearest.Suggestion()));
    } else if (option != nullptr && !(option->is_fixed && is_off && *option->default_value != true)) {
      if (const std::optional<std::string> expected = Expectation(*option, *item)) {
        problems.Add(
            fmt::format("'{}' of {} is {}, but must be {}", option->name, class_name, Excerpt(*item), *expected));
      }
    }
    item = option == nullptr || option->is_fixed ? config.erase(item) : std::next(item);
  }
}

}  // namespace tensord::core
