#include <algorithm>
#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/models/layer.h"

namespace tensord::core {
namespace {

// Sorted as they are written, which is the order of a weight's axes in Keras.
Ints AxesOf(const Layer& layer, const Expr& x) {
  Ints axes = layer.config().List("axis");
  std::ranges::sort(axes);
  return NormalizeAxes(axes, x.rank());
}

Shape SizesAlong(const Expr& x, const Ints& axes) {
  Shape sizes;
  for (const int64_t axis : axes) sizes.push_back(x.dim(axis));
  return sizes;
}

std::vector<Expr> BatchMoments(const Expr& x, int64_t axis, const Expr& mask) {
  const Ints others = OtherAxes({axis}, x.rank());
  if (!mask) return Op("moments", {x, others}).Items();
  const Expr kept = Op("broadcast_to", {ExpandDims(Cast(mask, DType::kBool), -1), x.Sizes()});
  const Expr count = Sum(Cast(kept, x.dtype()), others, true) + Epsilon(x);
  const Expr mean = Sum(Where(kept, x, 0), others, true) / count;
  const Expr variance = Sum(Square(Where(kept, x - mean, 0)), others, true) / count;
  return {Op("ravel", {mean}), Op("ravel", {variance})};
}

Expr BatchNormalization(Layer& layer, const Expr& inputs) {
  const Config& config = layer.config();
  const Expr x = AtLeastFloat32(inputs);
  const int64_t axis = NormalizeAxis(config.Int("axis"), x.rank());
  const Shape channels{x.dim(axis)};
  const Expr gamma = layer.WeightIf("scale", "gamma", channels, /*cast=*/false);
  const Expr beta = layer.WeightIf("center", "beta", channels, /*cast=*/false);
  std::vector moments{layer.Weight("moving_mean", channels, {.trainable = false, .cast = false}),
                      layer.Weight("moving_variance", channels, {.trainable = false, .cast = false})};
  if (layer.training() && !layer.frozen()) {
    const std::vector<Expr> moving = std::exchange(moments, BatchMoments(x, axis, layer["mask"]));
    for (const size_t i : {0, 1}) layer.UpdateAverage(moving[i], moments[i], config.Number("momentum"));
  }
  return Cast(Op("batch_normalization", {x, moments[0], moments[1], axis, beta, gamma, config.Number("epsilon")}),
              layer.dtype());
}

Expr LayerNormalization(Layer& layer, const Expr& inputs) {
  const Expr x = IsFloat(inputs.dtype()) ? inputs : Cast(inputs, layer.dtype());
  const Ints axes = AxesOf(layer, x);
  const Expr gamma = layer.WeightIf("scale", "gamma", SizesAlong(x, axes), /*cast=*/false);
  const Expr beta = layer.WeightIf("center", "beta", SizesAlong(x, axes), /*cast=*/false);
  return Cast(Op("layer_normalization", {x, gamma, beta, axes, layer.config().Number("epsilon")}), layer.dtype());
}

Expr RmsNormalization(Layer& layer, const Expr& x) {
  const Ints axes = AxesOf(layer, x);
  const Expr scale = layer.Weight("scale", SizesAlong(x, axes), {.initializer = Ones});
  return Op("rms_normalization", {x, scale, axes, layer.config().Number("epsilon")});
}

Expr GroupNormalization(Layer& layer, const Expr& x) {
  const Config& config = layer.config();
  const int64_t axis = NormalizeAxis(config.Int("axis"), x.rank());
  const Dim channels = x.dim(axis);
  const Dim groups = config.Int("groups") == -1 ? channels : config.Int("groups");
  if (!channels.known() || axis == 0 || groups < 1 || Differ(channels % groups, 0)) {
    throw InvalidArgument("groups is {}, but must divide the known size of axis {} of {}", groups, axis, x.shape());
  }
  std::vector<Expr> sizes = x.Sizes();
  const std::vector<Expr> split = Expr(ToInts({groups, channels / groups})).Items();
  sizes.insert(sizes.erase(sizes.begin() + axis), split.begin(), split.end());
  const Expr grouped = Reshape(AtLeastFloat32(x), sizes);
  const Expr standard = Op("layer_normalization", {grouped},
                           {{"axis", OtherAxes({0, axis}, grouped.rank())}, {"epsilon", config.Number("epsilon")}});

  Expr y = Reshape(standard, x.Sizes());
  const Ints later = AxisRange(1, x.rank() - axis);
  if (const Expr gamma = layer.WeightIf("scale", "gamma", {channels}, false)) y = y * ExpandDims(gamma, later);
  if (const Expr beta = layer.WeightIf("center", "beta", {channels}, false)) y = y + ExpandDims(beta, later);
  return Cast(y, layer.dtype());
}

Expr UnitNormalization(Layer& layer, const Expr& x) {
  return Op("normalize", {x, layer.config().Value("axis")}, {{"epsilon", 1e-12}});
}

}  // namespace

void DefineNormalizationLayers(LayerTable& table) {
  const std::string affine = "axis=-1 epsilon=0.001 center=true scale=true *gamma=ones *beta=zeros ";
  // With one device there is nothing to synchronise, and the options of renorm do nothing without it.
  table
      .Define("BatchNormalization",
              affine +
                  "momentum:fraction=0.99 moving_mean_initializer:initializer=zeros "
                  "moving_variance_initializer:initializer=ones synchronized=false renorm==false renorm_clipping=null "
                  "renorm_momentum=0.99",
              BatchNormalization)
      .CalledWith({"inputs", "training", "mask"})
      .PassesMask();
  table.Define("LayerNormalization", affine + "rms_scaling==false", LayerNormalization).PassesMask().KeepsInputDType();
  table.Define("GroupNormalization", affine + "groups=32", GroupNormalization).PassesMask().KeepsInputDType();
  table.Define("RMSNormalization", "axis=-1 epsilon=1e-6", RmsNormalization).CalledWith({"x"});
  table.Define("UnitNormalization", "axis:any=-1", UnitNormalization).PassesMask();
}

}  // namespace tensord::core
