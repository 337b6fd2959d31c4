#include "core/graph/convolution.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "core/graph/arithmetic.h"
#include "core/graph/matmul.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/surrogate.h"
#include "core/kernels/convolution/channel_windows.h"
#include "core/kernels/convolution/convolution.h"
#include "core/kernels/convolution/kernel_gradient.h"

namespace tensord::core {
namespace {

// Exchanges `axis` with the inner part of the last axis: (a, ..., groups * b) becomes (b, ..., groups * a).
Value SwapWithinGroups(Value x, int64_t axis, Dim groups) {
  const int64_t last = x.rank() - 1;
  const Dim per_group = x.size(last) / groups;
  Ints order = AxisRange(0, x.rank() + 1);
  std::swap(order[axis], order.back());
  Shape shape = x.shape();
  shape[last] = groups * std::exchange(shape[axis], per_group);
  return Reshape(Transpose(Reshape(x, Splice(x.shape(), last, last + 1, {groups, per_group})), order),
                 std::move(shape));
}

bool IsDepthwise(const Shape& images, Value kernel) {
  return kernel.size(-2) == 1 && images.back() > 1 && kernel.size(-1) == images.back();
}

// Its inputs are the padded images and the gradient for the convolution's result.
constexpr Primitive kKernelGradient{
    .name = "kernel_gradient",
    .gradient =
        [](Value y, Value dy, size_t input) {
          const Slides slides = DecodeSlides(y.attributes());
          return input == 0 ? ConvolveBackwards(y.input(1), dy, slides, y.input(0).shape())
                            : Convolve(y.input(0), dy, slides);
        },
    .kernel =
        [](const KernelCall& call) {
          RunKernelGradient(call.context,
                            ShapeOfConvolution(call.attributes, call.inputs[0].sizes(), call.result().sizes()),
                            call.inputs[0], call.inputs[1], call.result());
        },
};

Value KernelGradient(Value images, Value kernel, Value dy, Slides slides) {
  if (dy.count() == 0) return {};
  // Taps that never leave the padding have no gradient, and with a large dilation that padding would dwarf the images.
  Region useful = WholeRegion(kernel.shape());
  for (int64_t axis = 1; Slide & slide : slides) {
    const Dim size = images.size(axis);
    const Dim first = CeilDivide(Max(slide.before - (slide.windows - 1) * slide.stride, 0), slide.dilation);
    slide.taps = Min(slide.taps, CeilDivide(slide.before + size, slide.dilation)) - first;
    if (slide.taps <= 0) return {};
    const Dim unread = Max(first * slide.dilation - slide.before, 0);
    slide.before = slide.before + unread - first * slide.dilation;
    if (unread > 0) images = SliceAxis(images, axis, {unread, size - unread});
    useful[axis++ - 1] = {first, slide.taps};
  }
  const Value padded = PadForWindows(images, slides);
  for (Slide& slide : slides) slide.before = 0;
  const Shape shape = Splice(kernel.shape(), 0, std::ssize(slides), TapSizes(slides));
  return Surround(dy.graph().Add(kKernelGradient, {padded, dy}, dy.dtype(), shape, EncodeSlides(slides)),
                  kernel.shape(), useful, 0);
}

// The transpose of a depthwise convolution.
constexpr Primitive kSpread{
    .name = "spread",
    .gradient =
        [](Value y, Value dy, size_t input) {
          const Slides slides = DecodeSlides(y.attributes());
          return input == 0 ? Convolve(dy, y.input(1), slides) : KernelGradient(dy, y.input(1), y.input(0), slides);
        },
    .kernel =
        [](const KernelCall& call) {
          SpreadChannelWindows(call.context,
                               ShapeOfConvolution(call.attributes, call.result().sizes(), call.inputs[1].sizes()),
                               call.inputs[0], call.inputs[1], call.result(), call.epilogue);
        },
    .takes_epilogue = true,
};

constexpr Primitive kConvolution{
    .name = "convolution",
    .gradient =
        [](Value y, Value dy, size_t input) {
          const Slides slides = DecodeSlides(y.attributes());
          return input == 0 ? ConvolveBackwards(dy, y.input(1), slides, y.input(0).shape())
                            : KernelGradient(y.input(0), y.input(1), dy, slides);
        },
    .kernel =
        [](const KernelCall& call) {
          RunConvolution(call.context,
                         ShapeOfConvolution(call.attributes, call.inputs[0].sizes(), call.inputs[1].sizes()),
                         call.inputs[0], call.inputs[1], call.result(), call.epilogue);
        },
    .takes_epilogue = true,
};

// A convolution that reads round the zeros that were put about its images, so that the padded copy is not made.
Value ConvolveDirectly(Value images, Value kernel, const Slides& slides, const Shape& shape) {
  Graph& graph = images.graph();
  const Value padded = graph.Add(kConvolution, {images, kernel}, images.dtype(), shape, EncodeSlides(slides));
  const std::optional<Ints> margins = LeadingMargins(images);
  if (!margins || !(images.input(0).count() > 0)) return padded;
  const Value inner = images.input(0);
  if (!(inner.size(0) == images.size(0)) || !(inner.size(-1) == images.size(-1))) return padded;
  Slides wider = slides;
  for (size_t axis = 1; Slide & slide : wider) slide.before = slide.before + (*margins)[axis++];
  return WithGradientOf(padded, graph.Add(kConvolution, {inner, kernel}, images.dtype(), shape, EncodeSlides(wider)));
}

// With one channel to a group there is no matrix to multiply, only a sum over taps.
Value ConvolveEachChannel(Value images, Value kernel, const Slides& slides, const Shape& shape) {
  const Value windows = Windows(images, slides);
  const Dim groups = images.size(-1);
  const Value weights =
      Reshape(kernel, Splice(kernel.shape(), kernel.rank() - 2, kernel.rank(), {groups, kernel.size(-1) / groups}));
  return Reshape(Reduce(ScalarOp::kAdd, InsertAxis(windows, windows.rank()) * weights, TapAxes(slides)), shape);
}

Value ReverseTaps(Value kernel) {
  Region region = WholeRegion(kernel.shape());
  for (Range& taps : std::span(region).first(region.size() - 2)) taps = {taps.length - 1, taps.length, -1};
  return Slice(kernel, region);
}

}  // namespace

std::vector<ConvolutionAxis> AxesOfSlides(const Ints& encoded_slides, const Ints& images) {
  std::vector<ConvolutionAxis> axes;
  for (const auto& [taps, stride, dilation, before, windows] : DecodeSlides(encoded_slides)) {
    axes.push_back({images[axes.size() + 1], windows.value(), taps.value(), stride, dilation, before.value()});
  }
  return axes;
}

ConvolutionShape ShapeOfConvolution(const Ints& encoded_slides, const Ints& images, const Ints& kernel) {
  const int64_t channels = kernel.end()[-2];
  const int64_t groups = images.back() / channels;
  return {images.front(), AxesOfSlides(encoded_slides, images), groups, channels, kernel.back() / groups};
}

bool IsConvolution(Value x) { return &x.node().primitive == &kConvolution && !x.node().value; }

bool SuitsChannelKernels(Value images, const Slides& slides) {
  const Dim taps = ElementCount(TapSizes(slides));
  return images.count() > 0 && taps > 0 && SuitsChannelWindows(images.dtype(), taps.value());
}

Value Convolve(Value images, Value kernel, const Slides& slides) {
  Graph& graph = images.graph();
  Shape shape = ShapeOverWindows(images.size(0), slides, kernel.size(-1));
  if (images.count() == 0 || kernel.count() == 0) return Full(graph, std::move(shape), 0, images.dtype());

  const bool grouped = Differ(images.size(-1), kernel.size(-2));
  if (!grouped && std::ranges::all_of(slides, [](const Slide& slide) { return slide.taps == 1; })) {
    const Value pixels = RemoveAxes(Windows(images, slides), TapAxes(slides));
    return MatMul(pixels, Reshape(kernel, {kernel.size(-2), kernel.size(-1)}));
  }

  // For groups of one channel a fused sum is faster, except where each has one filter, for which there is a kernel.
  const bool is_direct =
      !grouped || kernel.size(-2) > 1 || (IsDepthwise(images.shape(), kernel) && SuitsChannelKernels(images, slides));
  return (is_direct ? ConvolveDirectly : ConvolveEachChannel)(images, kernel, slides, shape);
}

Value ConvolveBackwards(Value y, Value kernel, const Slides& slides, const Shape& shape) {
  if (y.count() == 0 || ElementCount(shape) == 0) return Full(y.graph(), shape, 0, y.dtype());
  if (IsDepthwise(shape, kernel) && SuitsChannelKernels(y, slides)) {
    return y.graph().Add(kSpread, {y, kernel}, y.dtype(), shape, EncodeSlides(slides));
  }
  const int64_t channels = kernel.rank() - 2;
  const Dim groups = shape.back() / kernel.size(channels);

  if (std::ranges::all_of(slides,
                          [](const Slide& slide) { return slide.stride == 1 && slide.before < slide.Span(); })) {
    Slides mirrored = slides;
    for (size_t axis = 1; Slide & slide : mirrored) {
      slide.before = slide.Span() - 1 - slide.before;
      slide.windows = shape[axis++];
    }
    return Convolve(y, SwapWithinGroups(ReverseTaps(kernel), channels, groups), mirrored);
  }

  // With strides that would mostly multiply zeros. Instead each pixel makes its patch, and the patches are added up.
  const Dim filters = y.size(-1) / groups;
  const Dim taps = ElementCount(SubShape(kernel.shape(), 0, channels));
  const Dim pixels = ElementCount(SubShape(y.shape(), 0, y.rank() - 1));
  const Value patches = MatMul(MoveAxis(Reshape(y, {pixels, groups, filters}), 1, 0),
                               MoveAxis(Reshape(kernel, {taps * kernel.size(channels), groups, filters}), 0, 2));
  const Value by_tap = MoveAxis(Reshape(patches, {groups, pixels, taps, kernel.size(channels)}), 0, 2);
  Shape windows = Splice(y.shape(), y.rank() - 1, y.rank(), SubShape(kernel.shape(), 0, channels));
  windows.push_back(shape.back());
  return OverlapAdd(Reshape(by_tap, std::move(windows)), slides, shape);
}

}  // namespace tensord::core
