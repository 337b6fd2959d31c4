#pragma once

#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/kernels/convolution/shape.h"
#include "core/tensor/tensor.h"

// Winograd's F(2x2, 3x3): each tile of 2x2 outputs takes 16 multiplications for a channel and a filter, instead of 36.
// Its factors are 1 and 1/2, so it rounds about as little as the plain sum. But an infinite input gives NaN in the
// windows that hold it, where that sum might be infinite.
namespace tensord::core {

// The number of images has no say, so an image's result does not depend on its batch.
bool SuitsWinograd(const ConvolutionShape& shape, DType dtype);

void RunWinograd(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                 Tensor& result, const Epilogue& epilogue);

}  // namespace tensord::core
