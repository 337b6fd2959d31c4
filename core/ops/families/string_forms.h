#pragma once

#include <string_view>

#include "core/ops/registry.h"

namespace tensord::core {

// The ops of this family read strings themselves.
inline constexpr std::string_view kTextFamily = "Strings and categories";

// As Arg::As<Value>, but a string is a tensor too, and so is a nested list of them.
Value ReadWithStrings(const Arg& arg);

// Comes between every op and its callers. It gives a few ops their meaning for strings, and makes all others refuse
// them, so that no op's code has to think of any.
OpMap WithStringForms(OpMap ops);

}  // namespace tensord::core
