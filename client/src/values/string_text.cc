#include "client/src/values/string_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "client/src/values/utf8.h"

namespace tensord::internal {
namespace {

// Beyond ASCII, the ranges that control a terminal, break the line, turn the direction of writing or cannot be seen.
constexpr auto kUnprintable = std::to_array<std::pair<char32_t, char32_t>>(
    {{0x80, 0xA0}, {0x61C, 0x61C}, {0x200B, 0x200F}, {0x2028, 0x202F}, {0x2060, 0x206F}, {0xFEFF, 0xFEFF}});

bool IsUnprintable(char32_t character) {
  return std::ranges::any_of(kUnprintable,
                             [&](const auto& range) { return character >= range.first && character <= range.second; });
}

// `specials` get a backslash before them.
std::string WithEscapes(std::string_view bytes, std::string_view specials) {
  std::string text;
  while (!bytes.empty()) {
    const char first = bytes.front();
    const auto character = TakeCharacter(bytes);
    if (const std::size_t named = std::string_view("\t\n\r").find(first); named != std::string_view::npos) {
      text += {'\\', "tnr"[named]};
    } else if (!character || *character < ' ' || *character == 0x7F) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(first));
    } else if (IsUnprintable(*character)) {
      text += fmt::format("\\u{:04x}", std::uint32_t{*character});
    } else {
      if (specials.find(first) != std::string_view::npos) text += '\\';
      AppendUtf8(*character, text);
    }
  }
  return text;
}

}  // namespace

std::string Escaped(std::string_view bytes) { return WithEscapes(bytes, "\\"); }

std::string EscapedInQuotes(std::string_view bytes) {
  const auto has = [&](char c) { return bytes.find(c) != std::string_view::npos; };
  const char quote = has('\'') && !has('"') ? '"' : '\'';
  return quote + WithEscapes(bytes, std::string{'\\', quote}) + quote;
}

}  // namespace tensord::internal
