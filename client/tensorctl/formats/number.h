#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tensord/array.h"

// Numbers as files spell them.
namespace tensord::ctl {

struct Number {
  enum class Kind : std::uint8_t { kBool, kWhole, kReal };

  Kind kind;
  long double value;  // Holds every double and every 64-bit integer exactly.
};

// Such as `-1.5e3`, `1,234.5`, `1 234`, `nan`, `Infinity` or `TRUE`. Whichever of the point and the comma is not the
// `decimal_mark` may group thousands.
std::optional<Number> NumberSpelled(std::string_view text, char decimal_mark = '.');

// With either decimal mark.
bool IsNumber(std::string_view text);

// Empty, or such as `NA` and `null`.
bool MeansMissing(std::string_view text);

// The stored element at `position`, in the fewest digits that read back as the same value. A float has a point or an
// exponent, or is `nan`, `inf` or `-inf`.
std::string SpellElement(const Array& array, std::int64_t position);

}  // namespace tensord::ctl
