#pragma once

#include <limits>

namespace tensord {

inline constexpr int kMebibyte = 1 << 20;
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace tensord
