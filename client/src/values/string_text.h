#pragma once

#include <string>
#include <string_view>

// Strings as text that is safe to print: it has nothing that a terminal would act on, and is all UTF-8.
namespace tensord::internal {

// With Python's escapes, in which `\xff` is a byte and `\u0085` a character.
std::string Escaped(std::string_view bytes);

// The same in the quotes that Python's `repr` picks.
std::string EscapedInQuotes(std::string_view bytes);

}  // namespace tensord::internal
