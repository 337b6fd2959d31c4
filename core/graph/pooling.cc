#include "core/graph/pooling.h"

#include <limits>

#include "core/graph/arithmetic.h"
#include "core/graph/convolution.h"
#include "core/graph/indexing.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/surrogate.h"
#include "core/kernels/convolution/channel_windows.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

constexpr double kLowest = -std::numeric_limits<double>::infinity();

ConvolutionShape ShapeOfPooling(const KernelCall& call) {
  const Ints& images = call.inputs[0].sizes();
  return {images.front(), AxesOfSlides(call.attributes, images), images.back(), 1, 1};
}

template <ScalarOp kOp>
void RunPooling(const KernelCall& call) {
  RunChannelWindows(call.context, ShapeOfPooling(call), kOp, call.inputs[0], nullptr, call.result(), call.epilogue);
}

Value FoldTaps(ScalarOp op, Value windows, const Slides& slides) {
  return RemoveAxes(Reduce(op, windows, TapAxes(slides)), TapAxes(slides));
}

// For each window, the element of `values` at the first tap at which `images` has its `largest`.
Value AtLargest(Value values, Value images, Value largest, const Slides& slides) {
  const Value windows = Windows(images, slides, kLowest);
  const Ints axes = TapAxes(slides);
  const Shape taps = Splice(Shape{1}, 0, 0, TapSizes(slides));
  const Value tap = Reshape(Iota(images.graph(), ElementCount(taps), DType::kInt32), taps);
  const Shape one_tap = Splice(windows.shape(), axes.front(), axes.back() + 1, Shape(axes.size(), 1));
  const Value wins = Equal(windows, Reshape(largest, one_tap)) | IsNan(windows);
  const Value first = Reduce(kMinimum, Where(wins, tap, std::numeric_limits<int32_t>::max()), axes);
  return FoldTaps(kAdd, Where(Equal(tap, first), Windows(values, slides), 0), slides);
}

constexpr Primitive kSumPool{
    .name = "pool",
    .gradient =
        [](Value y, Value dy, size_t) {
          const Slides slides = DecodeSlides(y.attributes());
          const Value ones = Full(y.graph(), Splice({1, y.size(-1)}, 0, 0, TapSizes(slides)), 1, y.dtype());
          return ConvolveBackwards(dy, ones, slides, y.input(0).shape());
        },
    .kernel = RunPooling<kAdd>,
    .takes_epilogue = true,
};

// Its inputs are the images, their largest elements, and the gradient for those.
constexpr Primitive kUnpool{
    .name = "unpool",
    .gradient =
        [](Value y, Value dy, size_t input) {
          return input == 2 ? AtLargest(dy, y.input(0), y.input(1), DecodeSlides(y.attributes())) : Value();
        },
    .kernel =
        [](const KernelCall& call) {
          UnpoolChannelWindows(call.context, ShapeOfPooling(call), call.inputs[0], call.inputs[1], call.inputs[2],
                               call.result());
        },
};

constexpr Primitive kMaxPool{
    .name = "pool",
    .gradient =
        [](Value y, Value dy, size_t) {
          return y.graph().Add(kUnpool, {y.input(0), y, dy}, y.dtype(), y.input(0).shape(), y.attributes());
        },
    .kernel = RunPooling<kMaximum>,
    .takes_epilogue = true,
};

Value AddPooling(const Primitive& pooling, Value images, const Slides& slides) {
  return images.graph().Add(pooling, {images}, images.dtype(),
                            ShapeOverWindows(images.size(0), slides, images.size(-1)), EncodeSlides(slides));
}

}  // namespace

Value SumOfWindows(Value images, const Slides& slides) {
  return SuitsChannelKernels(images, slides) ? AddPooling(kSumPool, images, slides)
                                             : FoldTaps(kAdd, Windows(images, slides), slides);
}

Value LargestOfWindows(Value images, const Slides& slides) {
  if (SuitsChannelKernels(images, slides)) return AddPooling(kMaxPool, images, slides);
  const Value largest = FoldTaps(kMaximum, Windows(images, slides, kLowest), slides);
  return WithGradientOf(AtLargest(images, images, largest, slides), largest);
}

}  // namespace tensord::core
