#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace tensord {

constexpr bool IsPrintable(char c) { return c >= ' ' && c <= '~'; }

// Whether `text` is 1 to `longest` printable characters, none of them a space.
constexpr bool IsPrintableWord(std::string_view text, std::size_t longest) {
  return !text.empty() && text.size() <= longest &&
         std::ranges::all_of(text, [](char c) { return IsPrintable(c) && c != ' '; });
}

}  // namespace tensord
