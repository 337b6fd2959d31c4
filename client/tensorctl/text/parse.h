#pragma once

#include <charconv>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tensord/keras_config.h"
#include "tensord/shape.h"

// The small notations of the command line. Each Parse function throws InvalidArgumentError that shows a good example.
namespace tensord::ctl {

inline bool IsBlank(char c) { return c == ' ' || c == '\t'; }
inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsAsciiLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool IsNameCharacter(char c) { return IsAsciiLetter(c) || IsDigit(c) || c == '_'; }

// In small letters or capitals.
bool IsWord(std::string_view text, std::string_view word);

std::string_view Trimmed(std::string_view text);

// Nothing unless all of `text` is one.
template <class T>
std::optional<T> NumberIn(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

double ParseNumber(std::string_view text);
std::int64_t ParseInteger(std::string_view text);

// "500ms", "1.5s", "10m", "2h", or a plain number of seconds.
std::chrono::milliseconds ParseDuration(std::string_view text);

// "None,3", "(None, 3)", "-1,3" or "()".
Shape ParseShape(std::string_view text);

// A class and perhaps its config: `adam`, `SGD{"momentum": 0.9}`.
KerasObject ParseKerasObject(std::string_view text);

// Splits "x=images.npy" at the first `=`. `form` is how the flag is written, such as "--feed NAME=FILE".
std::pair<std::string, std::string> ParseBinding(std::string_view text, std::string_view form);

}  // namespace tensord::ctl
