#pragma once

#include "core/ops/expr.h"

namespace tensord::core {

// Gives `sizes` with numbers in place of the tensors in it that follow from known shapes, and with lists in place of
// such vectors. TensorFlow does so too, and the layers after a reshape rely on it.
Expr WithKnownSizes(const OpContext& context, const Argument& sizes);

}  // namespace tensord::core
