#pragma once

#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/kernels/convolution/shape.h"
#include "core/tensor/tensor.h"

// Winograd's F(2x2, 3x3): each tile of 2x2 outputs takes 16 multiplications for a channel and a filter, instead of 36.
// Its factors are 1 and 1/2, and an output reads only its own window, so it rounds about as little as the plain sum.
// But it multiplies each pixel by all nine taps and lets the surplus cancel. That fails for what is infinite, and
// leaves a trace of a large pixel under a small tap, so such tiles take the plain sum.
namespace tensord::core {

// The number of images has no say, so an image's result does not depend on its batch.
bool SuitsWinograd(const ConvolutionShape& shape, DType dtype);

// Does nothing, and gives false, for a kernel that is masked or has a weight that is huge or not finite.
bool TryWinograd(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                 Tensor& result, const Epilogue& epilogue);

}  // namespace tensord::core
