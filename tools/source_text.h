#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/ops/registry.h"

// What the generated files have in common, whatever their language.
namespace tensord::tools {

inline constexpr std::string_view kNotice = "Generated from the op registry by `./dev build update_ops`. Do not edit.";

// "random" for `random.normal`, and empty for most ops.
std::string_view Namespace(const core::OpDef& op);
// "normal" for `random.normal`.
std::string_view LocalName(const core::OpDef& op);

std::vector<std::string> Words(const std::string& text);
// `start`, then `items` with a space between them, going on after `indent` where a line would be too long.
std::string Wrapped(std::string start, const std::vector<std::string>& items, std::string_view indent);
// The same with commas, and further lines aligned with the first item.
std::string WrappedList(const std::string& start, std::vector<std::string> items, std::string_view end);

}  // namespace tensord::tools
