#include "core/ops/op_table.h"

#include <charconv>
#include <string>

namespace tensord::core {
namespace {

template <class Number>
Scalar ParseNumber(std::string_view text) {
  Number number = 0;
  [[maybe_unused]] const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
  assert(end == text.end());
  return number;
}

Argument ParseDefault(std::string_view text) {
  if (text == "None") return {};
  if (text == "True" || text == "False") return Scalar(text == "True");
  if (text.starts_with('\'')) return std::string(text.substr(1, text.size() - 2));
  return text.find_first_of(".e") == std::string_view::npos ? ParseNumber<int64_t>(text) : ParseNumber<double>(text);
}

Parameter ParseParameter(std::string_view text) {
  if (text.starts_with('*')) return {.name = text.substr(1), .variadic = true};
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) return {.name = text};
  return {.name = text.substr(0, equals), .default_value = ParseDefault(text.substr(equals + 1))};
}

}  // namespace

OpDef& OpTable::Add(std::string_view signature, std::string_view summary) {
  const std::string_view name = signature.substr(0, signature.find('('));
  assert(!ops_.contains(name));
  OpDef& op = ops_[name] = {.name = name, .signature = signature, .summary = std::string(summary), .family = family_};
  for (size_t begin = name.size() + 1; begin + 1 < signature.size();) {
    const size_t end = signature.find_first_of(",)", begin);
    op.parameters.push_back(ParseParameter(signature.substr(begin, end - begin)));
    begin = end + std::string_view(", ").size();
  }
  return op;
}

void OpTable::Alias(std::string_view signature, std::string_view original) {
  const OpDef& first = ops_.at(original);
  OpDef& alias = Add(signature, fmt::format("The same as `{}`.", original));
  assert(alias.parameters.size() == first.parameters.size());
  alias.canonical_name = first.name;
  alias.returns = first.returns;
  alias.expand = first.expand;
  alias.pin = first.pin;
  alias.trace = first.trace;
  alias.random = first.random;
  alias.meaning = first.meaning;
}

}  // namespace tensord::core
