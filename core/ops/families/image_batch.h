#pragma once

#include <cstdint>

#include "core/graph/graph.h"
#include "core/ops/arg.h"
#include "core/ops/families/spatial.h"

// What the image ops share.
namespace tensord::core {

// One image or a batch of them, in either order of channels, seen as (batch, spatial..., channels).
class ImageBatch {
 public:
  // Throws Error(kInvalidArgument) if the rank does not fit.
  ImageBatch(Value images, const Arg& data_format, int64_t spatial_axes = 2);

  Value pixels() const { return pixels_; }
  bool is_batch() const { return is_batch_; }
  // Gives a result the order and the rank that the images came in.
  Value Restore(Value result) const;

 private:
  ChannelOrder order_;
  bool is_batch_;
  Value pixels_;
};

// In float32, or in float64 if `x` has wider elements.
Value ToBlendable(Value x);
// Halves go away from zero.
Value RoundOutwards(Value x);
// Back from ToBlendable, rounding to the nearest integer if `dtype` is one.
Value FromBlended(Value x, DType dtype);

// Samples of a bell curve around their middle, which add up to 1. `sigma` is a scalar, and gives them its dtype.
Value GaussianTaps(int64_t count, Value sigma);
// Filters each channel of a batch with one vector down its columns, and then with another along its rows.
Value FilterSeparably(Value pixels, Value vertical, Value horizontal, Padding padding);

}  // namespace tensord::core
