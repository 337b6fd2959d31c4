// Parts of images: patches, crops and margins.
#include <algorithm>
#include <optional>
#include <string_view>

#include "core/base/error.h"
#include "core/ops/families/common.h"
#include "core/ops/families/image_batch.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

// A size of three numbers asks for patches of volumes.
int64_t PatchAxes(const Arg& size) { return size.is_list() && size.children().size() == 3 ? 3 : 2; }

template <bool kVolumes>
Value ExtractPatches(Value images, const Arg& size, const Arg& strides, const Arg& dilation_rate, const Arg& padding,
                     const Arg& data_format) {
  const ImageBatch batch(images, data_format, kVolumes ? 3 : PatchAxes(size));
  const Value pixels = batch.pixels();
  const Shape taps = ToShape(ReadPerAxis(size, pixels));
  const Slides slides = SlideOver(pixels, taps, ReadPerAxis(strides.is_none() ? size : strides, pixels),
                                  ReadPerAxis(dilation_rate, pixels), ReadPadding(padding));
  CheckSizes(taps);
  return batch.Restore(
      Reshape(Windows(pixels, slides), ShapeOverWindows(pixels.size(0), slides, ElementCount(taps) * pixels.size(-1))));
}

// The size that extract_patches started from, if it gave these windows. Sets the padding that it added.
Dim SizeBeforePatches(Slide& slide, Padding padding, std::optional<Dim> given) {
  const Dim size = given.value_or(slide.Reach());
  if (padding == Padding::kValid ? Differ(size, slide.Reach())
                                 : Differ(CeilDivide(size, slide.stride), slide.windows)) {
    throw InvalidArgument(
        "{} patches of size {} and stride {} do not make an axis of {}; check output_size and padding", slide.windows,
        slide.taps, slide.stride, size);
  }
  if (padding == Padding::kSame) slide.before = Max(slide.Reach() - size, 0) / 2;
  return size;
}

Value ReconstructPatches(Value patches, const Arg& size, const Arg& output_size, const Arg& strides,
                         const Arg& padding_name, const Arg& data_format, const Arg& reduction) {
  const int64_t axes = PatchAxes(size);
  const ImageBatch batch(patches, data_format, axes);
  const Value grid = batch.pixels();
  const Shape taps = ToShape(ReadPerAxis(size, grid));
  const Ints steps = ReadPerAxis(strides.is_none() ? size : strides, grid);
  const Padding padding = ReadPadding(padding_name);
  const bool wants_mean = reduction.OneOf({"mean", "sum"}) == "mean";
  const auto given = output_size.As<std::optional<Shape>>();
  if (given ? std::ssize(*given) != axes : padding == Padding::kSame) {
    output_size.Refuse(fmt::format("{} sizes, or None with padding='valid'", axes));
  }
  CheckSizes(taps);
  if (Differ(grid.size(-1) % ElementCount(taps), 0)) {
    throw InvalidArgument("patches of {} elements are no whole number of channels of size {}", grid.size(-1), taps);
  }

  Slides slides;
  Shape shape{grid.size(0)};
  for (int64_t axis = 0; axis < axes; ++axis) {
    slides.push_back({.taps = taps[axis], .stride = steps[axis], .windows = grid.size(axis + 1)});
    shape.push_back(SizeBeforePatches(slides.back(), padding, given ? std::optional((*given)[axis]) : std::nullopt));
  }
  shape.push_back(grid.size(-1) / ElementCount(taps));
  CheckSizes(shape);
  Shape windows = Splice(grid.shape(), axes + 1, axes + 2, taps);
  windows.push_back(shape.back());
  const bool overlap = std::ranges::any_of(slides, [](const Slide& slide) { return slide.taps > slide.stride; });
  if (!wants_mean || !overlap) {
    return batch.Restore(Cast(OverlapAdd(Reshape(Widen(grid), windows), slides, shape), patches.dtype()));
  }

  const Value sums = OverlapAdd(Reshape(ToBlendable(grid), windows), slides, shape);
  windows.front() = windows.back() = shape.front() = shape.back() = 1;
  const Value means = sums / Maximum(OverlapAdd(Full(grid.graph(), windows, 1, sums.dtype()), slides, shape), 1);
  return batch.Restore(Cast(IsFloat(patches.dtype()) ? means : Apply(ScalarOp::kRound, {means}), patches.dtype()));
}

using OptionalDim = std::optional<Dim>;

// Two of these settle the third, along one axis.
struct Border {
  OptionalDim before;
  OptionalDim after;
  OptionalDim target;
};

// Where the smaller of the image and the result starts within the larger, and the size of the result. `growth` is 1 for
// padding and -1 for cropping.
Range PlaceBorder(const Border& border, Dim size, int64_t growth, std::string_view names) {
  const auto& [before, after, target] = border;
  if (int{before.has_value()} + int{after.has_value()} + int{target.has_value()} != 2) {
    throw InvalidArgument("give exactly two of {}", names);
  }
  const Dim length = target ? *target : size + growth * (*before + *after);
  const Dim total = growth * (length - size);
  const Dim start = before ? *before : total - *after;
  if (start < 0 || after.value_or(total - start) < 0 || length < 0) {
    throw InvalidArgument("{} come to {}, {} and {} for an axis of {}, but none may be negative", names, start,
                          total - start, length, size);
  }
  return {start, length};
}

Value PadImages(Value images, OptionalDim top, OptionalDim left, OptionalDim bottom, OptionalDim right,
                OptionalDim height, OptionalDim width, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  const Value x = batch.pixels();
  const Range rows = PlaceBorder({top, bottom, height}, x.size(1), 1, "top_padding, bottom_padding and target_height");
  const Range columns = PlaceBorder({left, right, width}, x.size(2), 1, "left_padding, right_padding and target_width");
  Region inside = WholeRegion(x.shape());
  inside[1].start = rows.start;
  inside[2].start = columns.start;
  return batch.Restore(Embed(x, {x.size(0), rows.length, columns.length, x.size(3)}, inside));
}

Value CropImages(Value images, OptionalDim top, OptionalDim left, OptionalDim bottom, OptionalDim right,
                 OptionalDim height, OptionalDim width, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  const Value x = batch.pixels();
  Region kept = WholeRegion(x.shape());
  kept[1] = PlaceBorder({top, bottom, height}, x.size(1), -1, "top_cropping, bottom_cropping and target_height");
  kept[2] = PlaceBorder({left, right, width}, x.size(2), -1, "left_cropping, right_cropping and target_width");
  return batch.Restore(Slice(x, kept));
}

}  // namespace

void DefineImagePatchOps(OpTable& table) {
  table.Family("Images");
  table.Define("image.extract_patches(images, size, strides=None, dilation_rate=1, padding='valid', data_format=None)",
               "A grid of patches, each flattened into the channels. A size of three numbers is for volumes.",
               ExtractPatches<false>);
  table.Define(
      "image.extract_patches_3d(volumes, size, strides=None, dilation_rate=1, padding='valid', data_format=None)",
      "extract_patches for volumes.", ExtractPatches<true>);
  table.Define(
      "image.reconstruct_patches(patches, size, output_size=None, strides=None, padding='valid', data_format=None, "
      "reduction='mean')",
      "The inverse of extract_patches, with the 'mean' or the 'sum' where patches overlap.", ReconstructPatches);
  table.Define(
      "image.pad_images(images, top_padding=None, left_padding=None, bottom_padding=None, right_padding=None, "
      "target_height=None, target_width=None, data_format=None)",
      "Adds margins of zeros. Each axis takes two of its margins and its target size.", PadImages);
  table.Define(
      "image.crop_images(images, top_cropping=None, left_cropping=None, bottom_cropping=None, right_cropping=None, "
      "target_height=None, target_width=None, data_format=None)",
      "Cuts margins off. Each axis takes two of its margins and its target size.", CropImages);
}

}  // namespace tensord::core
