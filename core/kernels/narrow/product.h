#pragma once

#include "core/kernels/matmul.h"
#include "core/kernels/narrow/coding.h"
#include "core/kernels/narrow/kernels.h"

namespace tensord::core {

// As MultiplyMatrices, for one pair of matrices. `a` is float32.
void MultiplyNarrow(const Context& context, Narrowing narrowing, const Factor& a, const NarrowFactor& b, Tensor& result,
                    const Epilogue& epilogue);
// The elements of each of its runs are adjacent.
void MultiplyNarrow(const Context& context, Narrowing narrowing, const LocatedFactor& a, const NarrowFactor& b,
                    Tensor& result, const Epilogue& epilogue);

}  // namespace tensord::core
