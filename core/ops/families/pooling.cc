#include <limits>

#include "core/graph/convolution.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/graph/surrogate.h"
#include "core/ops/families/spatial.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

Value Largest(Value images, const Slides& slides) {
  const Value wide = Widen(images);
  const Value windows = Windows(wide, slides, -std::numeric_limits<double>::infinity());
  const Ints axes = TapAxes(slides);
  const Value largest = FoldWindows(kMaximum, wide, slides);

  // As in Keras, the first of tied elements takes all of the gradient, where those of `max` would share it.
  Shape taps = SubShape(windows.shape(), axes.front(), axes.back() + 1);
  taps.emplace_back(1);
  const Value tap = Reshape(Iota(images.graph(), ElementCount(taps), DType::kInt32), taps);
  const Shape one_tap = Splice(windows.shape(), axes.front(), axes.back() + 1, Shape(axes.size(), 1));
  const Value wins = Equal(windows, Reshape(largest, one_tap)) | IsNan(windows);
  const Value first = Reduce(kMinimum, Where(wins, tap, std::numeric_limits<int32_t>::max()), axes);
  const Value picked = RemoveAxes(Reduce(kAdd, Where(Equal(tap, first), windows, 0), axes), axes);
  return Cast(WithGradientOf(picked, largest), images.dtype());
}

Value Average(Value images, const Slides& slides) {
  images = ToFloat(images);
  const Value wide = Widen(images);
  Shape one_plane = images.shape();
  one_plane.front() = one_plane.back() = 1;
  const Value counts = FoldWindows(kAdd, Full(images.graph(), one_plane, 1, wide.dtype()), slides);
  return Cast(FoldWindows(kAdd, wide, slides) / counts, images.dtype());
}

template <auto kSummarize>
Value Pool(Value inputs, const Arg& pool_size, const Arg& strides, const Arg& padding, const Arg& data_format) {
  const ChannelOrder order(data_format);
  const Value images = order.ToChannelsLast(inputs);
  const Ints taps = ReadPerAxis(pool_size, images);
  const Ints steps = strides.is_none() ? taps : ReadPerAxis(strides, images);
  return order.Restore(
      kSummarize(images, SlideOver(images, ToShape(taps), steps, Ints(taps.size(), 1), ReadPadding(padding))));
}

}  // namespace

void DefinePoolingOps(OpTable& table) {
  table.Family("Pooling");
  table.Define("max_pool(inputs, pool_size, strides=None, padding='valid', data_format=None)",
               "The largest element of each window, over 1 to 3 axes. Strides default to the window.", Pool<Largest>);
  table.Define("average_pool(inputs, pool_size, strides=None, padding='valid', data_format=None)",
               "The average of each window, not counting padding. Strides default to the window.", Pool<Average>);
}

}  // namespace tensord::core
