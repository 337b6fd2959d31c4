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

// The transpose of that with kMultiply: each pixel of `result`, which is shaped like the images, is the weighted sum of
// those of `y` whose windows have a tap on it.
void SpreadChannelWindows(const Context& context, const ConvolutionShape& shape, const Tensor& y, const Tensor& weights,
                          Tensor& result, const Epilogue& epilogue);

// The gradient for kMaximum, given its result `y`. The first tap that holds the largest element gets all of `dy`.
void UnpoolChannelWindows(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& y,
                          const Tensor& dy, Tensor& result);

}  // namespace tensord::core
