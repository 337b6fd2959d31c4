#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/base/text.h"
#include "core/models/json.h"

namespace tensord::core {

// The name of `keras.ops.gelu` as an activation.
inline constexpr std::string_view kApproximateGelu = "approximate_gelu";

// How Keras names a class or a function in a config: by a string, or by an object with a `class_name`. Borrows it.
struct Identifier {
  explicit Identifier(const Json& value);

  std::string_view name;  // Empty if the value names nothing.
  std::string_view module;
  const Json& config;  // May be null.
  bool is_function;    // An object that stands for a Python function.
  bool is_foreign;     // It says that it is from outside Keras.
};

// Whether they differ at most in case and underscores, as `MeanSquaredError` and `mean_squared_error` do.
bool IsSameName(std::string_view a, std::string_view b);

// As Keras does it: `conv2d_transpose`, `simple_rnn`, `p_re_lu`.
std::string ToSnakeCase(std::string_view class_name);

// The entry of a table that has that `name` or `alias`, or null.
template <class Table>
const typename Table::value_type* FindNamed(const Table& table, std::string_view name) {
  const auto found = std::ranges::find_if(table, [&](const auto& entry) {
    return IsSameName(entry.name, name) || (!name.empty() && IsSameName(entry.alias, name));
  });
  return found != table.end() ? &*found : nullptr;
}

// "; did you mean 'Dense'?", or nothing.
std::string SuggestNamed(const auto& table, std::string_view name) {
  NearestName nearest(name);
  for (const auto& entry : table) nearest.Consider(entry.name);
  return nearest.Suggestion();
}

}  // namespace tensord::core
