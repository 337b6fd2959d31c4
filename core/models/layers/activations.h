#pragma once

#include <cstdint>

#include "core/models/layer.h"

namespace tensord::core {

// What becomes of a row that a mask hides altogether.
enum class HiddenRow : uint8_t {
  kZeros,
  kEqualShares,
  kRoundedAway,  // A huge number is taken off each element. That gives equal shares too, but has a gradient.
};
HiddenRow HiddenRowOf(const Layer& layer);

// What `mask`, which may be None, leaves out gets no share.
Expr MaskedSoftmax(const Expr& x, const Ints& axes, const Expr& mask, HiddenRow hidden);

}  // namespace tensord::core
