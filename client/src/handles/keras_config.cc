#include "tensord/keras_config.h"

#include <cmath>
#include <set>

#include "client/src/base/refuse.h"

namespace tensord {

ConfigValue::ConfigValue(std::string_view text) : json_("\"") {
  for (const char c : text) {
    if (c == '"' || c == '\\') json_ += '\\';
    const auto code = static_cast<unsigned char>(c);
    json_ += code < ' ' ? fmt::format("\\u{:04x}", code) : std::string(1, c);
  }
  json_ += '"';
}

ConfigValue::ConfigValue(const KerasConfig& config) : json_(config.json()) {}

ConfigValue::ConfigValue(const KerasObject& object)
    : ConfigValue(KerasConfig{{"class_name", object.class_name}, {"config", object.config}}) {}

// As Python writes it, which goes beyond JSON.
std::string ConfigValue::Real(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  const std::string digits = fmt::format("{}", number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string ConfigValue::List(const std::vector<ConfigValue>& items) {
  std::string text;
  for (const ConfigValue& item : items) text.append(text.empty() ? "" : ", ").append(item.json());
  return fmt::format("[{}]", text);
}

KerasConfig::KerasConfig(const std::vector<Entry>& entries) {
  std::set<std::string_view> names;
  std::string members;
  for (const auto& [name, value] : entries) {
    if (!names.insert(name).second) internal::Refuse("'{}' is in the config twice; give it one value", name);
    members += fmt::format("{}{}: {}", members.empty() ? "" : ", ", ConfigValue(name).json(), value.json());
  }
  json_ = fmt::format("{{{}}}", members);
}

}  // namespace tensord
