#pragma once

#include "core/kernels/context.h"
#include "core/kernels/layout.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Whether its elements lie in a row along another axis than the last, so that reading them in order would use a
// cache line for each.
bool IsLargeTransposition(const Layout& layout, DType dtype);

// Fills `result` from the places in `x` that such a layout picks, a square at a time.
void ReadTransposed(const Context& context, const Tensor& x, const Layout& layout, Tensor& result);

}  // namespace tensord::core
