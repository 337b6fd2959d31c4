#pragma once

#include "core/kernels/matmul.h"
#include "core/kernels/narrow/kernels.h"

namespace tensord::core {

// As MultiplyMatrices, for one pair of matrices. `a` is float32, and `b` of any dtype that float32 holds.
void MultiplyNarrow(const Context& context, Narrowing narrowing, const Factor& a, const Factor& b, Tensor& result,
                    const Epilogue& epilogue);
// The elements of each of its runs are adjacent.
void MultiplyNarrow(const Context& context, Narrowing narrowing, const LocatedFactor& a, const Factor& b,
                    Tensor& result, const Epilogue& epilogue);

}  // namespace tensord::core
