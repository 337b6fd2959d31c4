
#include "core/graph/pooling.h"
#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/ops/families/common.h"
#include "core/ops/families/spatial.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value Largest(Value images, const Slides& slides) {
  return Cast(LargestOfWindows(Widen(images), slides), images.dtype());
}

Value Average(Value images, const Slides& slides) {
  images = ToFloat(images);
  const Value wide = Widen(images);
  Shape one_plane = images.shape();
  one_plane.front() = one_plane.back() = 1;
  const Value counts = SumOfWindows(Full(images.graph(), one_plane, 1, wide.dtype()), slides);
  return Cast(SumOfWindows(wide, slides) / counts, images.dtype());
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

// Window i of m spans from floor(i * n / m) to ceil((i + 1) * n / m). Where these overlap or differ in length, they are
// copied side by side into cells of one length, which a short window fills with what leaves its summary unchanged.
template <bool kAverage>
Value AdaptivePool(Value inputs, const Arg& output_size, const Arg& data_format) {
  Graph& graph = inputs.graph();
  const ChannelOrder order(data_format);
  const Value given = order.ToChannelsLast(kAverage ? ToFloat(inputs) : inputs);
  Value images = Widen(given);
  Slides slides;
  for (int64_t axis = 1; const int64_t windows : ReadPerAxis(output_size, given)) {
    const int64_t size = images.size(axis).value_or(windows);
    if (size == 0) throw InvalidArgument("inputs has shape {}, but no spatial axis may be empty", inputs.shape());
    const bool is_even = size % windows == 0;
    const int64_t cell = (CeilDivide(size, windows) + (is_even ? 0 : 1)).value();
    slides.push_back({.taps = cell, .stride = cell, .windows = windows});
    if (!is_even) {
      const Value window = IotaAlong(graph, {windows, cell}, 0);
      const Value start = FloorDivide(window * size, windows);
      const Value length = FloorDivide((window + 1) * size - 1, windows) + 1 - start;
      const Value tap = IotaAlong(graph, {windows, cell}, 1);
      const auto along_axis = [&](Value x) {
        const Value line = Flatten(BroadcastTo(x, {windows, cell}));
        return Reshape(line, Splice(Shape(images.rank() - axis, 1), 0, 1, line.shape()));
      };
      images = Gather(images, Flatten(start + Minimum(tap, length - 1)), axis);
      if (kAverage) {
        images = Where(along_axis(tap < length), images * along_axis(cell / Cast(length, images.dtype())), 0);
      }
    }
    ++axis;
  }
  return order.Restore(Cast(kAverage ? Average(images, slides) : Largest(images, slides), given.dtype()));
}

}  // namespace

void DefinePoolingOps(OpTable& table) {
  table.Family("Pooling");
  table.Define("max_pool(inputs, pool_size, strides=None, padding='valid', data_format=None)",
               "The largest element of each window, over 1 to 3 axes. Strides default to the window.", Pool<Largest>);
  table.Define("average_pool(inputs, pool_size, strides=None, padding='valid', data_format=None)",
               "The average of each window, not counting padding. Strides default to the window.", Pool<Average>);
  table.Define("adaptive_max_pool(inputs, output_size, data_format=None)",
               "The largest element of each of output_size windows that cover 1 to 3 axes.", AdaptivePool<false>);
  table.Define("adaptive_average_pool(inputs, output_size, data_format=None)",
               "The average of each of output_size windows that cover 1 to 3 axes.", AdaptivePool<true>);
}

}  // namespace tensord::core
