#include "core/ops/families/spatial.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "core/base/error.h"
#include "core/kernels/convolution/shape.h"

namespace tensord::core {

ChannelOrder::ChannelOrder(const Arg& data_format)
    : channels_first_(DataFormat::kChannelsFirst == (data_format.is_none()
                                                         ? data_format.graph().settings().image_data_format
                                                         : ParseDataFormat(data_format.As<std::string_view>()))) {}

Value ChannelOrder::ToChannelsLast(Value inputs) const {
  if (inputs.rank() < 3 || inputs.rank() > 2 + kMostSpatialAxes) {
    throw InvalidArgument("inputs has shape {}, but needs a batch axis, 1 to {} spatial axes and a channel axis",
                          inputs.shape(), kMostSpatialAxes);
  }
  return channels_first_ ? MoveAxis(inputs, 1, inputs.rank() - 1) : inputs;
}

Value ChannelOrder::Restore(Value outputs) const {
  return channels_first_ ? MoveAxis(outputs, outputs.rank() - 1, 1) : outputs;
}

Padding ReadPadding(const Arg& padding) {
  const auto name = padding.As<std::string_view>();
  const auto is = [&](std::string_view choice) {
    return std::ranges::equal(name, choice, {}, [](unsigned char letter) { return std::tolower(letter); });
  };
  if (!is("valid") && !is("same")) padding.Refuse("'valid' or 'same'");
  return is("same") ? Padding::kSame : Padding::kValid;
}

Ints ReadPerAxis(const Arg& arg, Value images, int64_t lowest) {
  const int64_t axes = images.rank() - 2;
  Ints values = arg.is_list() ? arg.As<Ints>() : Ints(axes, arg.As<int64_t>());
  if (std::ssize(values) != axes) arg.Refuse(fmt::format("one integer, or {}: one for each spatial axis", axes));
  if (std::ranges::min(values) < lowest) arg.Refuse(fmt::format("at least {} on every axis", lowest));
  return values;
}

Slides SlideOver(Value images, const Shape& taps, const Ints& strides, const Ints& dilations, Padding padding) {
  Slides slides;
  for (size_t axis = 0; axis < taps.size(); ++axis) {
    const Dim size = images.shape()[axis + 1];
    Slide slide{taps[axis], strides[axis], dilations[axis]};
    if (padding == Padding::kSame) {
      slide.windows = CeilDivide(size, slide.stride);
      slide.before = Max(slide.Reach() - size, 0) / 2;
    } else if (slide.Span() > size) {
      throw InvalidArgument(
          "a window that spans {} does not fit a spatial axis of size {}; shrink it, or use "
          "padding='same'",
          slide.Span(), size);
    } else {
      slide.windows = (size - slide.Span()) / slide.stride + 1;
    }
    slides.push_back(slide);
  }
  return slides;
}

}  // namespace tensord::core
