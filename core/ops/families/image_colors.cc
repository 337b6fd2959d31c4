#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/ops/families/common.h"
#include "core/ops/families/image_batch.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using ColorPlanes = std::array<Value, 3>;

ColorPlanes PlanesOf(Value pixels) {
  if (Differ(pixels.size(-1), 3)) {
    throw InvalidArgument("the images have {} channels, but need 3; check data_format", pixels.size(-1));
  }
  return {SliceAxis(pixels, 3, {0, 1}), SliceAxis(pixels, 3, {1, 1}), SliceAxis(pixels, 3, {2, 1})};
}

// As in Keras, integers are truncated.
Value RgbToGrayscale(Value images, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  if (batch.pixels().size(-1) == 1) return images;
  const auto [red, green, blue] = PlanesOf(ToBlendable(batch.pixels()));
  return batch.Restore(Cast(0.2989 * red + 0.587 * green + 0.114 * blue, images.dtype()));
}

// Keras takes what is below the dtype's epsilon for zero.
ColorPlanes RgbToHsv(ColorPlanes rgb, DType dtype) {
  for (Value& plane : rgb) plane = Where(Abs(plane) < std::ldexp(1.0, 1 - TraitsOf(dtype).significant_bits), 0, plane);
  const auto [red, green, blue] = rgb;
  const Value value = Maximum(Maximum(red, green), blue);
  const Value chroma = value - Minimum(Minimum(red, green), blue);
  const Value divisor = Where(chroma > 0, chroma, 1);
  const Value sixths = Where(Equal(value, red), (green - blue) / divisor,
                             Where(Equal(value, green), (blue - red) / divisor + 2, (red - green) / divisor + 4));
  const Value hue = Where(chroma > 0, Where(sixths < 0, sixths + 6, sixths) / 6, 0);
  return {hue, Where(value > 0, chroma / Where(value > 0, value, 1), 0), value};
}

ColorPlanes HsvToRgb(ColorPlanes hsv, DType /*dtype*/) {
  const Value sixths = hsv[0] % 1 * 6;
  const auto plane = [&](Value share) { return hsv[2] * (1 - hsv[1] + hsv[1] * Minimum(Maximum(share, 0), 1)); };
  return {plane(Abs(sixths - 3) - 1), plane(2 - Abs(sixths - 2)), plane(2 - Abs(sixths - 4))};
}

template <auto kConvert>
Value ConvertColors(Value images, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  if (!IsFloat(images.dtype())) throw InvalidArgument("images is {}, but must be a float; cast it", images.dtype());
  const ColorPlanes planes = kConvert(PlanesOf(Widen(batch.pixels())), images.dtype());
  return batch.Restore(Cast(Concatenate(planes, 3), images.dtype()));
}

}  // namespace

void DefineImageColorOps(OpTable& table) {
  table.Family("Images");
  table.Define("image.rgb_to_grayscale(images, data_format=None)", "The luminance, as one channel.", RgbToGrayscale);
  table.Define("image.rgb_to_hsv(images, data_format=None)", "Hue, saturation and value, each from 0 to 1.",
               ConvertColors<RgbToHsv>);
  table.Define("image.hsv_to_rgb(images, data_format=None)", "The inverse of rgb_to_hsv.", ConvertColors<HsvToRgb>);
}

}  // namespace tensord::core
