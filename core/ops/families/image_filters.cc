#include <array>
#include <span>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/ops/families/common.h"
#include "core/ops/families/image_batch.h"
#include "core/ops/families/reductions.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

Value GaussianBlur(Value images, const Arg& kernel_size, const Arg& sigma, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  const Value pixels = ToBlendable(batch.pixels());
  const Ints sizes = ReadPerAxis(kernel_size, pixels);
  const Value sigmas = BroadcastTo(sigma.AsTensorOf(pixels.dtype()), {2});
  const auto taps = [&](int64_t axis) {
    return GaussianTaps(sizes[axis], Reshape(SliceAxis(sigmas, 0, {axis, 1}), {}));
  };
  return batch.Restore(FromBlended(FilterSeparably(pixels, taps(0), taps(1), Padding::kSame), images.dtype()));
}

// Keras takes only pairs, and a model may be saved for it.
void PinBlurToPairs(std::vector<Argument>& arguments) {
  for (Argument& given : std::span(arguments).subspan(1, 2)) {
    if (given.is<Scalar>()) given = Argument::List{{given, given}, /*is_tuple=*/true};
  }
}

Value SobelEdges(Value images, const Arg& data_format) {
  const ImageBatch batch(images, data_format);
  const Value smooth = images.graph().Constant(Ints{1, 2, 1});
  const Value slope = images.graph().Constant(Ints{-1, 0, 1});
  const auto filtered = [&](Value vertical, Value horizontal) {
    return batch.Restore(FilterSeparably(Widen(batch.pixels()), vertical, horizontal, Padding::kSame));
  };
  return Cast(Stack(std::array{filtered(slope, smooth), filtered(smooth, slope)}, images.rank()), images.dtype());
}

Value StructuralSimilarity(Value image1, Value image2, const Arg& max_val, int64_t filter_size, double filter_sigma,
                           double k1, double k2, const Arg& data_format) {
  if (!MayEqual(image1.shape(), image2.shape())) {
    throw InvalidArgument("the images have shapes {} and {}, which must be equal", image1.shape(), image2.shape());
  }
  if (filter_size < 1) throw InvalidArgument("filter_size must be positive, but is {}", filter_size);
  const ImageBatch batch(image1, data_format);
  const Value x = ToBlendable(batch.pixels());
  const Value y = Cast(ImageBatch(image2, data_format).pixels(), x.dtype());
  const Value taps = GaussianTaps(filter_size, x.graph().Constant(filter_sigma, x.dtype()));
  const auto local_mean = [&](Value z) { return FilterSeparably(z, taps, taps, Padding::kValid); };

  const Value range = BroadcastTo(max_val.AsTensorOf(x.dtype()), {});
  const Value c1 = k1 * k1 * range * range;
  const Value c2 = k2 * k2 * range * range;
  const Value mean_x = local_mean(x);
  const Value mean_y = local_mean(y);
  const Value cross = 2 * mean_x * mean_y;
  const Value squares = mean_x * mean_x + mean_y * mean_y;
  const Value luminance = (cross + c1) / (squares + c1);
  const Value structure = (2 * local_mean(x * y) - cross + c2) / (local_mean(x * x + y * y) - squares + c2);
  return Cast(Mean(luminance * structure, AxisRange(batch.is_batch() ? 1 : 0, 4), false), image1.dtype());
}

}  // namespace

void DefineImageFilterOps(OpTable& table) {
  table.Family("Images");
  table
      .Define("image.gaussian_blur(images, kernel_size=3, sigma=1.0, data_format=None)",
              "Blurs with zeros around the edges. kernel_size and sigma may each be (vertical, horizontal).",
              GaussianBlur)
      .pin = PinBlurToPairs;
  table.Define("image.sobel_edges(images, data_format=None)",
               "The vertical and the horizontal slope on a new last axis, with zeros around the edges.", SobelEdges);
  table.Define(
      "image.ssim(image1, image2, max_val=1.0, filter_size=11, filter_sigma=1.5, k1=0.01, k2=0.03, data_format=None)",
      "The structural similarity of each pair of images, which is 1 for equal ones.", StructuralSimilarity);
}

}  // namespace tensord::core
