#include <algorithm>
#include <array>
#include <string>

#include "core/base/error.h"
#include "core/models/corner_resize.h"
#include "core/models/layer.h"
#include "core/models/layers/images.h"
#include "core/ops/families/shapes.h"

namespace tensord::core {
namespace {

int64_t FirstSpatialAxis(const Layer& layer, const Expr& x) {
  layer.CheckRank(x, layer.kind().spatial_rank + 2);
  return layer.channels_first() ? 2 : 1;
}

// How much to add or remove before and after each axis of `x`. The option is one number, one for each spatial axis, or
// a pair for each; or with one such axis, just its pair.
std::vector<Ints> Margins(const Layer& layer, std::string_view option, const Expr& x) {
  const int64_t rank = layer.kind().spatial_rank;
  const Expr given = layer.config().Value(option);
  std::vector<Expr> by_axis = given.Items();
  if (!given.is_list() || (rank == 1 && by_axis.size() == 2)) by_axis.assign(rank, given);

  std::vector<Ints> margins(FirstSpatialAxis(layer, x), Ints{0, 0});
  for (const Expr& pair : by_axis) {
    Ints& margin = margins.emplace_back();
    for (const Expr& size : pair.Leaves()) margin.push_back(size.value().get<Scalar>()->ToInt64());
    if (margin.size() == 1) margin.push_back(margin.front());
    if (std::ssize(by_axis) != rank || margin.size() != 2 || std::ranges::min(margin) < 0) {
      throw InvalidArgument("'{}' must be a size, or for each of {} axes a size or a pair", option, rank);
    }
  }
  margins.resize(x.rank(), {0, 0});
  return margins;
}

Expr ZeroPadding(Layer& layer, const Expr& x) {
  const std::vector<Ints> margins = Margins(layer, "padding", x);
  return Op("pad", {x, std::vector<Expr>(margins.begin(), margins.end())});
}

Expr Cropping(Layer& layer, const Expr& x) {
  Argument::List key{.is_tuple = true};
  for (const Ints& margin : Margins(layer, "cropping", x)) {
    const Dim cut = Dim(margin[0]) + margin[1];
    if (cut > 0 && cut >= x.dim(std::ssize(key.items))) {
      throw InvalidArgument("cropping {} from axis {} of {} leaves nothing", cut, key.items.size(), x.shape());
    }
    key.items.emplace_back(Argument::Slice{{Scalar(margin[0]), margin[1] > 0 ? Scalar(-margin[1]) : Argument(), {}}});
  }
  return Op("get_item", {x, Argument(key)});
}

Expr UpSampling(Layer& layer, const Expr& x) {
  const Config& config = layer.config();
  const int64_t first = FirstSpatialAxis(layer, x);
  const Ints factors = config.List("size", layer.kind().spatial_rank);
  if (const std::string_view method = config.Text("interpolation"); !method.empty() && method != "nearest") {
    const std::vector size{Product({x.Size(first), factors[0]}), Product({x.Size(first + 1), factors[1]})};
    layer.tracing().differs_from_keras_3 |=
        method != "bilinear" && method != "bicubic" && !method.starts_with("lanczos");
    if (method == "legacy_bilinear") {
      return ResizeFromCorners(ResizeFromCorners(x, first, size[0], {}), first + 1, size[1], {});
    }
    return Op("image.resize", {x, size, InterpolationOf(layer)}, {{"data_format", config.Text("data_format")}});
  }
  Expr y = x;
  for (int64_t axis = first; const int64_t factor : factors) y = Op("repeat", {y, factor, axis++});
  return y;
}

Expr ReshapeSamples(const Expr& x, Shape sample) {
  const Shape before = SubShape(x.shape(), 1, x.rank());
  std::vector<Expr> sizes{x.Size(0)};
  if (IsKnown(before)) {
    sample = ResolveNewShape(before, std::move(sample));
    CheckShape(sample);
    if (Differ(ElementCount(before), ElementCount(sample))) {
      throw InvalidArgument("samples of shape {} cannot take the shape {}", before, sample);
    }
  }
  for (const Dim size : sample) sizes.emplace_back(size.value());
  return IsKnown(before) ? Reshape(x, sizes) : Op("reshape", {x, sizes});
}

Expr Flatten(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 1, kMaxRank);
  return ReshapeSamples(layer.channels_first() && x.rank() > 2 ? Op("moveaxis", {x, 1, -1}) : x, {-1});
}

Expr Permute(Layer& layer, const Expr& x) {
  Ints order = layer.config().List("dims");
  order.insert(order.begin(), 0);
  return Op("transpose", {x, order});
}

Expr RepeatVector(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 2);
  return Op("repeat", {ExpandDims(x, 1), layer.config().Int("n"), 1});
}

}  // namespace

void DefineReshapingLayers(LayerTable& table) {
  const std::string format = kDataFormatOption;
  table.Define("Flatten", format, Flatten);
  table.Define("Reshape", "target_shape:integer", [](Layer& layer, const Expr& x) {
    layer.CheckRank(x, 1, kMaxRank);
    return ReshapeSamples(x, ToShape(layer.config().List("target_shape")));
  });
  table.Define("Permute", "dims:count", Permute);
  table.Define("RepeatVector", "n:count", RepeatVector);
  table.Define("ZeroPadding1D", "padding=1" + format, ZeroPadding);
  table.Define("ZeroPadding2D", "padding=1" + format, ZeroPadding);
  table.Define("ZeroPadding3D", "padding=1" + format, ZeroPadding);
  table.Define("Cropping1D", "cropping=1", Cropping);
  table.Define("Cropping2D", "cropping=0" + format, Cropping);
  table.Define("Cropping3D", "cropping=1" + format, Cropping);
  table.Define("UpSampling1D", "size:count=2", UpSampling);
  table.Define("UpSampling2D",
               "size:count=2 "
               "interpolation=nearest|bilinear|bicubic|lanczos3|lanczos5|area|gaussian|mitchellcubic|legacy_bilinear" +
                   format,
               UpSampling);
  table.Define("UpSampling3D", "size:count=2" + format, UpSampling);
}

}  // namespace tensord::core
