#pragma once

#include <cstddef>
#include <cstdint>

#include "core/kernels/block_runner.h"
#include "core/kernels/context.h"
#include "core/kernels/convolution/shape.h"
#include "core/tensor/tensor.h"

// Windows in which each channel keeps to itself: depthwise convolution and pooling.
namespace tensord::core {

bool SuitsChannelWindows(DType dtype, int64_t taps);

// `shape` has a group for each channel, and `op` is as for KernelSet::taps. Taps that fall on padding are left out.
void RunChannelWindows(const Context& context, const ConvolutionShape& shape, ScalarOp op, const Tensor& x,
                       const std::byte* weights, Tensor& result, const Epilogue& epilogue);

}  // namespace tensord::core
