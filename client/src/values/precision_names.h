#pragma once

#include <array>
#include <string_view>

namespace tensord::internal {

// In the order of Precision.
inline constexpr std::array<std::string_view, 3> kPrecisionNames{"float32", "bfloat16", "int8"};

}  // namespace tensord::internal
