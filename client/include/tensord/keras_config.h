#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensord/argument.h"
#include "tensord/dtype.h"

// The arguments of Keras's classes, as `get_config` gives them. The server checks them.
namespace tensord {

class KerasConfig;
struct KerasObject;

// NOLINTBEGIN(google-explicit-constructor): converting is the purpose of these types.

// One argument. Braces and vectors are lists, so a nested config or object is written with its type's name.
class ConfigValue {
 public:
  template <std::same_as<bool> T>
  ConfigValue(T flag) : json_(flag ? "true" : "false") {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  ConfigValue(T number) : json_(std::to_string(number)) {}
  template <std::floating_point T>
  ConfigValue(T number) : json_(Real(static_cast<double>(number))) {}

  ConfigValue(std::string_view text);
  ConfigValue(const std::string& text) : ConfigValue(std::string_view(text)) {}
  ConfigValue(const char* text) : ConfigValue(std::string_view(text)) {}
  ConfigValue(std::nullptr_t) = delete;  // Python's None is kNone.
  ConfigValue(DType dtype) : ConfigValue(ToString(dtype)) {}
  ConfigValue(NoneType /*none*/) : json_("null") {}

  ConfigValue(std::initializer_list<ConfigValue> items) : json_(List(items)) {}
  template <class T>
    requires std::convertible_to<T, ConfigValue>
  ConfigValue(const std::vector<T>& items) : json_(List(std::vector<ConfigValue>(items.begin(), items.end()))) {}

  ConfigValue(const KerasConfig& config);
  ConfigValue(const KerasObject& object);

  const std::string& json() const { return json_; }

 private:
  static std::string Real(double number);
  static std::string List(const std::vector<ConfigValue>& items);

  std::string json_;
};

// Arguments by name: `{{"units", 32}, {"activation", "relu"}}`, or the text of a JSON object.
class KerasConfig {
 public:
  struct Entry {
    std::string name;
    ConfigValue value;
  };

  KerasConfig() = default;
  // Throws InvalidArgumentError if a name comes twice.
  KerasConfig(const std::vector<Entry>& entries);
  KerasConfig(std::initializer_list<Entry> entries) : KerasConfig(std::vector<Entry>(entries)) {}
  KerasConfig(std::string json) : json_(json.empty() ? "{}" : std::move(json)) {}
  KerasConfig(const char* json) : KerasConfig(std::string(json)) {}

  const std::string& json() const { return json_; }

 private:
  std::string json_ = "{}";
};

// An optimizer, a loss, a metric, or a layer or initializer within a config: `"adam"`, `{"SGD", {{"momentum", 0.9}}}`.
struct KerasObject {
  KerasObject(std::string name, KerasConfig arguments = {})
      : class_name(std::move(name)), config(std::move(arguments)) {}
  KerasObject(const char* name) : class_name(name) {}

  std::string class_name;
  KerasConfig config;
};

// NOLINTEND(google-explicit-constructor)

}  // namespace tensord
