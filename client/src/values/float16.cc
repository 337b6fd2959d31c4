#include "tensord/float16.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tensord {

template <int kExponentBits>
NarrowFloat<kExponentBits>::NarrowFloat(double value) {
  int magnitude = kInfinity;
  if (std::isnan(value)) {
    magnitude |= 1 << (kFractionBits - 1);
  } else if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), kMinExponent);
    const auto significand = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), kFractionBits - exponent)));
    // The significand's leading 1 and any carry from rounding land in the exponent field, where they belong.
    magnitude = std::min(((exponent - kMinExponent) << kFractionBits) + significand, kInfinity);
  }
  bits_ = static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? kSignBit : 0));
}

template <int kExponentBits>
NarrowFloat<kExponentBits>::operator float() const {
  const int magnitude = bits_ & ~kSignBit;
  if (magnitude > kInfinity) return std::numeric_limits<float>::quiet_NaN();
  const int doublings = std::max((magnitude >> kFractionBits) - 1, 0);
  const auto significand = static_cast<float>(magnitude - (doublings << kFractionBits));
  const float value = magnitude == kInfinity ? std::numeric_limits<float>::infinity()
                                             : std::ldexp(significand, kMinExponent + doublings - kFractionBits);
  return (bits_ & kSignBit) != 0 ? -value : value;
}

template class NarrowFloat<5>;
template class NarrowFloat<8>;

}  // namespace tensord
