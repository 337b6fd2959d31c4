#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

// Eigen's special functions, kept from the arguments on which they are slow or wrong.
namespace tensord::core::cpu {

// Eigen would count up to 0 from a negative x.
inline double Polygamma(double n, double x) {
  return x >= 0 ? Eigen::numext::polygamma(n, x) : std::numeric_limits<double>::quiet_NaN();
}

// Eigen's series stops too soon for a large `a`. There Wilson and Hilferty's cube root is normal to within 1e-7.
inline double GammaInc(double a, double x) {
  constexpr double kLarge = 1e5;
  if (a == 0 && x > 0) return 1;
  const bool is_near_normal = a > kLarge && x >= 0;
  if (!is_near_normal) return Eigen::numext::igamma(a, x);
  const double deviations = (std::cbrt(x / a) - 1 + 1 / (9 * a)) * 3 * std::sqrt(a);
  return std::erfc(-deviations / std::numbers::sqrt2) / 2;
}

}  // namespace tensord::core::cpu
