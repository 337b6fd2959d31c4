#include "core/graph/windows.h"

#include <utility>

#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/kernels/indexing.h"
#include "core/kernels/overlap_add.h"

namespace tensord::core {
namespace {

constexpr size_t kAttributesPerSlide = 5;

// Where the windows lie in images that hold their padding.
Layout WindowLayout(const Ints& attributes, Ints sizes, const Layout& padded) {
  const Slides slides = DecodeSlides(attributes);
  Ints strides(sizes.size());
  strides.front() = padded.strides.front();
  strides.back() = padded.strides.back();
  for (size_t axis = 1; const Slide& slide : slides) {
    strides[axis] = padded.strides[axis] * slide.stride;
    strides[axis + slides.size()] = padded.strides[axis] * slide.dilation;
    ++axis;
  }
  return {padded.offset, std::move(sizes), std::move(strides)};
}

Value ReverseGradient(Value y, Value dy, size_t input);

constexpr Primitive kWindows{
    .name = "windows",
    .kind = Primitive::Kind::kView,
    .gradient = ReverseGradient,
    .view = [](const Node& node, const Layout& input) -> std::optional<Layout> {
      return WindowLayout(node.attributes, ToInts(node.shape), input);
    },
};

constexpr Primitive kOverlapAdd{
    .name = "overlap_add",
    .gradient = ReverseGradient,
    .kernel =
        [](const KernelCall& call) {
          const Tensor& windows = call.inputs[0];
          FillWithZeros(call.context, call.result());
          AddThrough(call.context, windows,
                     WindowLayout(call.attributes, windows.sizes(), Layout::RowMajor(call.result().sizes())),
                     call.result());
        },
};

// Each of the two primitives is the other's gradient.
Value ReverseGradient(Value y, Value dy, size_t /*input*/) {
  const Primitive& reverse = &y.node().primitive == &kWindows ? kOverlapAdd : kWindows;
  const Value wide = Widen(dy);
  return Cast(y.graph().Add(reverse, {wide}, wide.dtype(), y.input(0).shape(), y.attributes()), dy.dtype());
}

// The shape of images with room for every tap, and where in it the originals are.
std::pair<Shape, Region> PaddingFor(const Shape& images, const Slides& slides) {
  Shape padded = images;
  Region inside = WholeRegion(images);
  for (size_t axis = 1; const Slide& slide : slides) {
    padded[axis] = Max(slide.before + images[axis], slide.Reach());
    inside[axis++].start = slide.before;
  }
  return {std::move(padded), std::move(inside)};
}

}  // namespace

Ints EncodeSlides(const Slides& slides) {
  Ints attributes;
  for (const Slide& slide : slides) {
    slide.Reach();  // Throws if a tap's index would overflow. Steps that are never taken are left out, lest they do.
    attributes.insert(attributes.end(),
                      {slide.taps.value_or(1), slide.windows > 1 ? slide.stride : 1,
                       slide.taps > 1 ? slide.dilation : 1, slide.before.value_or(0), slide.windows.value_or(1)});
  }
  return attributes;
}

Slides DecodeSlides(const Ints& attributes) {
  Slides slides;
  for (auto next = attributes.begin(); next != attributes.end(); next += kAttributesPerSlide) {
    slides.push_back({next[0], next[1], next[2], next[3], next[4]});
  }
  return slides;
}

Shape ShapeOverWindows(Dim batch, const Slides& slides, Dim channels) {
  Shape shape{batch};
  for (const Slide& slide : slides) shape.push_back(slide.windows);
  shape.push_back(channels);
  return shape;
}

Value Surround(Value x, Shape shape, const Region& region, Scalar fill) {
  if (shape == x.shape()) return x;
  const Value embedded = Embed(x, shape, region);
  if (fill.ToDouble() == 0) return embedded;

  // The mask needs only the axes that grow.
  Shape lengths = x.shape();
  Region inside = region;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!(shape[axis] == lengths[axis])) continue;
    shape[axis] = lengths[axis] = 1;
    inside[axis] = {0, 1};
  }
  const Value mask = Embed(Full(x.graph(), std::move(lengths), true, DType::kBool), std::move(shape), inside);
  return Where(mask, embedded, x.graph().Constant(fill, x.dtype()));
}

Value PadForWindows(Value images, const Slides& slides, Scalar fill) {
  auto [padded, inside] = PaddingFor(images.shape(), slides);
  return Surround(images, std::move(padded), inside, fill);
}

Value Windows(Value images, const Slides& slides, Scalar fill) {
  Shape shape = ShapeOverWindows(images.size(0), slides, images.size(-1));
  for (const Slide& slide : slides) shape.insert(shape.end() - 1, slide.taps);
  return images.graph().Add(kWindows, {PadForWindows(images, slides, fill)}, images.dtype(), std::move(shape),
                            EncodeSlides(slides));
}

Ints TapAxes(const Slides& slides) { return AxisRange(1 + std::ssize(slides), 1 + 2 * std::ssize(slides)); }

Shape TapSizes(const Slides& slides) {
  Shape taps;
  for (const Slide& slide : slides) taps.push_back(slide.taps);
  return taps;
}

Value OverlapAdd(Value windows, const Slides& slides, const Shape& shape) {
  auto [padded, inside] = PaddingFor(shape, slides);
  const int64_t axes = std::ssize(slides);
  bool is_tiling = true;
  Ints order{0};
  for (int64_t axis = 1; const Slide& slide : slides) {
    is_tiling = is_tiling && slide.dilation == 1 && slide.taps == slide.stride && slide.Reach() == padded[axis];
    order.insert(order.end(), {axis, axis + axes});
    ++axis;
  }
  order.push_back(windows.rank() - 1);
  if (is_tiling) return Slice(Reshape(Transpose(windows, order), std::move(padded)), inside);
  return Slice(windows.graph().Add(kOverlapAdd, {windows}, windows.dtype(), std::move(padded), EncodeSlides(slides)),
               inside);
}

}  // namespace tensord::core
