#include "core/models/identifier.h"

#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

namespace tensord::core {
namespace {

bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
char ToLower(char c) { return IsUpper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

bool IsKerasModule(std::string_view module) {
  constexpr std::array<std::string_view, 5> kPackages{"keras", "keras_core", "tf_keras", "tensorflow", "tensord"};
  return std::ranges::count(kPackages, module.substr(0, module.find('.'))) > 0;
}

std::string_view NameIn(const Json& value) {
  if (const auto* text = value.get_ptr<const std::string*>()) return *text;
  const std::string_view class_name = TextOf(value, "class_name");
  if (class_name != "function") return class_name;
  // Of all that keras.ops and keras.activations both have, only this differs in its defaults.
  const std::string_view module = TextOf(value, "module");
  const bool is_op = module.starts_with("keras.ops") || module.starts_with("keras.src.ops");
  return is_op && TextOf(value, "config") == "gelu" ? kApproximateGelu : TextOf(value, "config");
}

}  // namespace

Identifier::Identifier(const Json& value)
    : name(NameIn(value)),
      module(TextOf(value, "module")),
      config(MemberOf(value, TextOf(value, "class_name") == "function" ? "" : "config")),
      is_function(TextOf(value, "class_name") == "function"),
      is_foreign(value.contains("module") && !IsKerasModule(module)) {}

bool IsSameName(std::string_view a, std::string_view b) {
  const auto letters = std::views::filter([](char c) { return c != '_'; }) | std::views::transform(ToLower);
  return std::ranges::equal(a | letters, b | letters);
}

std::string ToSnakeCase(std::string_view class_name) {
  std::string snake;
  for (size_t i = 0; i < class_name.size(); ++i) {
    const bool starts_word = i > 0 && IsUpper(class_name[i]) &&
                             (IsLower(class_name[i - 1]) || (i + 1 < class_name.size() && IsLower(class_name[i + 1])));
    if (starts_word) snake += '_';
    snake += ToLower(class_name[i]);
  }
  return snake;
}

}  // namespace tensord::core
