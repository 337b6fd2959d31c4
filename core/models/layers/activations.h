#pragma once

#include "core/ops/expr.h"

namespace tensord::core {

// What `mask`, which may be None, leaves out gets no share, even if that is everything.
Expr MaskedSoftmax(const Expr& x, const Ints& axes, const Expr& mask);

}  // namespace tensord::core
