#pragma once

#include "core/kernels/context.h"
#include "core/kernels/convolution/shape.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// The gradient of a convolution of floats for its kernel, given `dy` for its result. No tap may fall on padding.
void RunKernelGradient(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& dy,
                       Tensor& result);

}  // namespace tensord::core
