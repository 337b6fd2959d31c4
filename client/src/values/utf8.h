#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tensord::internal {

// Takes the first character off `text`, which is not empty. If it does not start with one, only a byte is taken.
std::optional<char32_t> TakeCharacter(std::string_view& text);

// Nothing unless all of `text` is UTF-8.
std::optional<std::u32string> DecodeUtf8(std::string_view text);
bool IsUtf8(std::string_view text);

// Returns false for a surrogate, and for what is beyond Unicode.
bool AppendUtf8(char32_t character, std::string& text);

}  // namespace tensord::internal
