#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace tensord {

// What a loaded model infers with. The narrow ones apply only where they are faster and safe.
enum class Precision : std::uint8_t { kFloat32, kBFloat16, kInt8 };

// Such as "int8".
std::string_view ToString(Precision precision);
std::ostream& operator<<(std::ostream& out, Precision precision);

// The inverse of ToString. Throws InvalidArgumentError for any other text.
Precision ParsePrecision(std::string_view name);

}  // namespace tensord
