#include "core/kernels/convolution/convolution.h"

#include "core/kernels/convolution/channel_windows.h"
#include "core/kernels/convolution/patches.h"
#include "core/kernels/convolution/winograd.h"

namespace tensord::core {

void RunConvolution(const Context& context, const ConvolutionShape& shape, const Tensor& x, const Tensor& kernel,
                    Tensor& result, const Epilogue& epilogue) {
  const int64_t taps = shape.ProductOf(&ConvolutionAxis::taps);
  if (shape.is_depthwise() && SuitsChannelWindows(x.dtype(), taps)) {
    RunChannelWindows(context, shape, ScalarOp::kMultiply, x, kernel.data(), result, epilogue);
  } else if (!SuitsWinograd(shape, x.dtype()) || !TryWinograd(context, shape, x, kernel, result, epilogue)) {
    RunOnPatches(context, shape, x, kernel, result, epilogue);
  }
}

}  // namespace tensord::core
