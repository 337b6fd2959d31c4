#pragma once

#include <vector>

#include "core/graph/graph.h"
#include "core/graph/views.h"

// Windows that slide over the middle axes of images, which are (batch, spatial..., channels).
namespace tensord::core {

// How windows slide along one axis: tap t of window w is at w * stride + t * dilation - before, which may be padding.
struct Slide {
  Dim taps;
  int64_t stride = 1;
  int64_t dilation = 1;
  Dim before = 0;
  Dim windows = 0;

  Dim Span() const { return (taps - 1) * dilation + 1; }
  // From the first tap of the first window to the last of the last.
  Dim Reach() const { return Max(windows - 1, 0) * stride + Span(); }
};
// One for each spatial axis.
using Slides = std::vector<Slide>;

// As a primitive's attributes, and back.
Ints EncodeSlides(const Slides& slides);
Slides DecodeSlides(const Ints& attributes);

// (batch, windows..., channels).
Shape ShapeOverWindows(Dim batch, const Slides& slides, Dim channels);

// As Embed, but with `fill` all around.
Value Surround(Value x, Shape shape, const Region& region, Scalar fill);

// The images with as much padding as the taps reach.
Value PadForWindows(Value images, const Slides& slides, Scalar fill = 0);

// The contents of the windows, as (batch, windows..., taps..., channels), with `fill` for padding. It is a view of the
// padded images, so what fuses with it never stores the overlaps.
Value Windows(Value images, const Slides& slides, Scalar fill = 0);
// The axes of its taps, and their sizes.
Ints TapAxes(const Slides& slides);
Shape TapSizes(const Slides& slides);

// The reverse: images of `shape`, in which each element is the sum of the taps that fall on it. For compute types.
Value OverlapAdd(Value windows, const Slides& slides, const Shape& shape);

}  // namespace tensord::core
