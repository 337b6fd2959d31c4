#pragma once

#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/kernels/convolution/shape.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Picks the method that suits the shape, for any compute type. Beyond a rearranged kernel, the memory that it takes
// does not grow with the sizes.
void RunConvolution(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                    Tensor& result, const Epilogue& epilogue = {});

}  // namespace tensord::core
