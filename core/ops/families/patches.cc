#include <string_view>

#include "core/base/error.h"
#include "core/ops/families/common.h"
#include "core/ops/families/spatial.h"
#include "core/ops/op_table.h"

// Ops that move the patches of images to and from the channels.
namespace tensord::core {
namespace {

void CheckHasAxes(Value x, int64_t rank, std::string_view axes) {
  if (x.rank() != rank) throw InvalidArgument("x must be {}, but has shape {}", axes, x.shape());
}

// Windows over `images` that have `padding` on both sides.
Slides SlideOverPadded(Value images, const Arg& kernel_size, const Arg& dilation, const Arg& padding,
                       const Arg& stride) {
  const Ints margins = ReadPerAxis(padding, images, 0);
  Shape padded = images.shape();
  for (size_t i = 0; i < margins.size(); ++i) padded[i + 1] = padded[i + 1] + Dim(margins[i]) * 2;
  Slides slides = SlideOver(Full(images.graph(), padded, 0, images.dtype()), ToShape(ReadPerAxis(kernel_size, images)),
                            ReadPerAxis(stride, images), ReadPerAxis(dilation, images), Padding::kValid);
  for (size_t i = 0; i < margins.size(); ++i) slides[i].before = margins[i];
  return slides;
}

Value UnfoldPatches(Value x, const Arg& kernel_size, const Arg& dilation, const Arg& padding, const Arg& stride) {
  CheckHasAxes(x, 4, "(batch, channels, height, width)");
  const Value images = MoveAxis(x, 1, 3);
  const Slides slides = SlideOverPadded(images, kernel_size, dilation, padding, stride);
  return Reshape(Transpose(Windows(images, slides), {0, 5, 3, 4, 1, 2}),
                 {x.size(0), x.size(1) * slides[0].taps * slides[1].taps, slides[0].windows * slides[1].windows});
}

Value FoldPatches(Value x, const Arg& output_size, const Arg& kernel_size, const Arg& dilation, const Arg& padding,
                  const Arg& stride) {
  CheckHasAxes(x, 3, "(batch, channels * taps, windows)");
  const Ints sizes = ReadPerAxis(output_size, InsertAxis(x, 0));
  const Value plane = Full(x.graph(), {1, sizes[0], sizes[1], 1}, 0, x.dtype());
  const Slides slides = SlideOverPadded(plane, kernel_size, dilation, padding, stride);
  const Dim taps = slides[0].taps * slides[1].taps;
  const Dim windows = slides[0].windows * slides[1].windows;
  if (Differ(x.size(1) % taps, 0) || Differ(x.size(2), windows)) {
    throw InvalidArgument("x has shape {}, but these windows need (batch, channels * {}, {})", x.shape(), taps,
                          windows);
  }
  const Dim channels = x.size(1) / taps;
  const Value patches =
      Reshape(Widen(x), {x.size(0), channels, slides[0].taps, slides[1].taps, slides[0].windows, slides[1].windows});
  const Value images =
      OverlapAdd(Transpose(patches, {0, 4, 5, 2, 3, 1}), slides, {x.size(0), sizes[0], sizes[1], channels});
  return Cast(MoveAxis(images, 3, 1), x.dtype());
}

// With the channels last, a channel's place in its block counts more slowly than the channel; with them first, faster.
struct PixelBlocks {
  PixelBlocks(Value x, int64_t block_size, const Arg& data_format)
      : order(data_format), images(order.ToChannelsLast(x)), side(block_size) {
    CheckHasAxes(x, 4, "a batch of images");
    if (side < 1) throw InvalidArgument("block_size must be at least 1, but is {}", side);
  }

  ChannelOrder order;
  Value images;
  Dim side;
};

Value DepthToSpace(Value x, int64_t block_size, const Arg& data_format) {
  const auto [order, images, side] = PixelBlocks(x, block_size, data_format);
  if (Differ(images.size(3) % (side * side), 0)) {
    throw InvalidArgument("the {} channels must be a multiple of block_size squared, {}", images.size(3), side * side);
  }
  const Dim channels = images.size(3) / (side * side);
  const auto split = [&](Value cells, const Shape& depth) {
    return Reshape(cells, Splice(cells.shape(), 3, 4, depth));
  };
  const Value blocks = order.channels_first() ? MoveAxis(split(images, {channels, side, side}), 3, 5)
                                              : split(images, {side, side, channels});
  return order.Restore(
      Reshape(MoveAxis(blocks, 3, 2), {images.size(0), images.size(1) * side, images.size(2) * side, channels}));
}

Value SpaceToDepth(Value x, int64_t block_size, const Arg& data_format) {
  const auto [order, images, side] = PixelBlocks(x, block_size, data_format);
  if (Differ(images.size(1) % side, 0) || Differ(images.size(2) % side, 0)) {
    throw InvalidArgument("the height and width of shape {} must be multiples of block_size, {}", x.shape(), side);
  }
  const Dim rows = images.size(1) / side;
  const Dim columns = images.size(2) / side;
  const Value blocks = MoveAxis(Reshape(images, {images.size(0), rows, side, columns, side, images.size(3)}), 2, 3);
  return order.Restore(Reshape(order.channels_first() ? MoveAxis(blocks, 5, 3) : blocks,
                               {images.size(0), rows, columns, images.size(3) * side * side}));
}

}  // namespace

void DefinePatchOps(OpTable& table) {
  table.Family("Patches");
  table.Define("unfold(x, kernel_size, dilation=1, padding=0, stride=1)",
               "The windows of (batch, channels, height, width), as (batch, channels * taps, windows).", UnfoldPatches);
  table.Define("fold(x, output_size, kernel_size, dilation=1, padding=0, stride=1)",
               "The reverse of `unfold`, which adds up windows where they overlap.", FoldPatches);
  table.Define("depth_to_space(x, block_size, data_format='channels_last')",
               "Spreads the channels of each pixel over a square of pixels.", DepthToSpace);
  table.Define("space_to_depth(x, block_size, data_format='channels_last')",
               "Gathers each square of pixels into the channels of one.", SpaceToDepth);
}

}  // namespace tensord::core
