#include "core/ops/families/image_batch.h"

#include "core/base/error.h"
#include "core/graph/convolution.h"
#include "core/graph/indexing.h"
#include "core/graph/reduce.h"
#include "core/ops/families/common.h"

namespace tensord::core {

ImageBatch::ImageBatch(Value images, const Arg& data_format, int64_t spatial_axes)
    : order_(data_format), is_batch_(images.rank() == spatial_axes + 2) {
  if (!is_batch_ && images.rank() != spatial_axes + 1) {
    throw InvalidArgument("images has shape {}, but must be one image of rank {} or a batch of rank {}", images.shape(),
                          spatial_axes + 1, spatial_axes + 2);
  }
  pixels_ = order_.ToChannelsLast(is_batch_ ? images : InsertAxis(images, 0));
}

Value ImageBatch::Restore(Value result) const {
  const Value ordered = order_.Restore(result);
  return is_batch_ ? ordered : RemoveAxes(ordered, {0});
}

Value ToBlendable(Value x) {
  return Cast(x, SizeOf(x.dtype()) > SizeOf(DType::kFloat32) ? DType::kFloat64 : DType::kFloat32);
}

Value RoundOutwards(Value x) {
  const Value whole = Apply(ScalarOp::kTrunc, {x});
  return whole + Apply(ScalarOp::kTrunc, {2 * (x - whole)});
}

Value FromBlended(Value x, DType dtype) { return Cast(IsInteger(dtype) ? RoundOutwards(x) : x, dtype); }

Value GaussianTaps(int64_t count, Value sigma) {
  const Value deviations = (Iota(sigma.graph(), count, sigma.dtype()) - static_cast<double>(count - 1) / 2) / sigma;
  return Softmax(-0.5 * deviations * deviations, {0});
}

Value FilterSeparably(Value pixels, Value vertical, Value horizontal, Padding padding) {
  const Dim channels = pixels.size(-1);
  for (const int64_t axis : {0, 1}) {
    const Value taps = Cast(axis == 0 ? vertical : horizontal, pixels.dtype());
    Shape window{1, 1};
    window[axis] = taps.size(0);
    const Slides slides = SlideOver(pixels, window, {1, 1}, {1, 1}, padding);
    const Value kernel = BroadcastTo(Reshape(taps, {window[0], window[1], 1, 1}), {window[0], window[1], 1, channels});
    pixels =
        channels == 0 ? Reshape(pixels, ShapeOverWindows(pixels.size(0), slides, 0)) : Convolve(pixels, kernel, slides);
  }
  return pixels;
}

}  // namespace tensord::core
