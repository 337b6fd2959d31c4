#pragma once

#include <optional>

#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/kernels/convolution/shape.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// The method for any shape: a matrix product whose left factor, the patches, is read where it lies.
// Narrowing is for one group of float32.
void RunOnPatches(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                  Tensor& result, const Epilogue& epilogue, std::optional<Narrowing> narrowing = std::nullopt);

}  // namespace tensord::core
