#pragma once

#include <cstdint>

#include "core/graph/graph.h"
#include "core/graph/windows.h"
#include "core/ops/arg.h"

// The parameters that convolution, pooling and image ops share. Whatever does not fit throws Error(kInvalidArgument).
namespace tensord::core {

// Ops compute with the channels last. This converts from and to the order that a `data_format` argument names.
class ChannelOrder {
 public:
  explicit ChannelOrder(const Arg& data_format);

  // Needs a batch axis, one to three spatial axes and a channel axis.
  Value ToChannelsLast(Value inputs) const;
  Value Restore(Value outputs) const;

  bool channels_first() const { return channels_first_; }

 private:
  bool channels_first_;
};

enum class Padding : uint8_t { kValid, kSame };
Padding ReadPadding(const Arg& padding);

// One integer for all the spatial axes of `images`, or one for each. None is below `lowest`.
Ints ReadPerAxis(const Arg& arg, Value images, int64_t lowest = 1);

// Windows of `taps` over the whole of `images`. kSame puts the odd element of padding at the end.
Slides SlideOver(Value images, const Shape& taps, const Ints& strides, const Ints& dilations, Padding padding);

}  // namespace tensord::core
