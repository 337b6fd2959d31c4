#include "core/models/layers/activations.h"

namespace tensord::core {
namespace {

Expr Relu(Layer& layer, const Expr& x) {
  const Config& config = layer.config();
  const double slope = config.Number("negative_slope");
  const double threshold = config.Number("threshold");
  const bool capped = config.Has("max_value");

  Expr y;
  if (threshold == 0 && capped && config.Number("max_value") == 6) {
    y = Op("relu6", {x});
  } else {
    y = threshold == 0 ? Op("relu", {x}) : Where(Op("greater", {x, threshold}), x, 0);
    if (capped) y = Clip(y, 0, config.Number("max_value"));
  }
  return slope == 0 ? y : y - slope * Op("relu", {threshold - x});
}

Expr ParametricRelu(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 1, kMaxRank);
  Shape shape = x.shape();
  for (const int64_t axis : NormalizeAxes(layer.config().List("shared_axes"), x.rank())) shape[axis] = 1;
  return Op("relu", {x}) - layer.Weight("alpha", SubShape(shape, 1, x.rank())) * Op("relu", {-x});
}

Expr Softmax(Layer& layer, const Expr& x) {
  Expr mask = layer["mask"];
  if (mask && mask.dtype() != DType::kBool) mask = Op("greater", {mask, 0.5});
  return MaskedSoftmax(x, layer.config().List("axis"), mask, HiddenRowOf(layer));
}

}  // namespace

HiddenRow HiddenRowOf(const Layer& layer) {
  if (layer.dialect().softmax_zeroes) return HiddenRow::kZeros;
  const bool is_robust = layer.config().Flag("robust_masking") || layer.config().Flag("softmax_robust_masking");
  return is_robust ? HiddenRow::kEqualShares : HiddenRow::kRoundedAway;
}

Expr MaskedSoftmax(const Expr& x, const Ints& axes, const Expr& mask, HiddenRow hidden) {
  if (!mask) return Op("softmax", {x, axes});
  const double lowest = x.dtype() == DType::kFloat16 ? -3e4 : -1e9;
  const Expr y = Op("softmax", {Where(mask, x, hidden == HiddenRow::kRoundedAway ? x + lowest : lowest), axes});
  return hidden == HiddenRow::kZeros ? Where(mask, y, 0) : y;
}

void DefineActivationLayers(LayerTable& table) {
  table.Define("Activation", "activation:activation", [](Layer& layer, const Expr& x) { return layer.Activate(x); })
      .PassesMask();
  table.Define("ReLU", "max_value:number=null negative_slope=0.0 threshold=0.0", Relu).PassesMask();
  table
      .Define(
          "LeakyReLU", "negative_slope=0.3",
          [](Layer& layer, const Expr& x) { return Op("leaky_relu", {x, layer.config().Number("negative_slope")}); })
      .PassesMask();
  table
      .Define("ELU", "alpha=1.0",
              [](Layer& layer, const Expr& x) { return Op("elu", {x, layer.config().Number("alpha")}); })
      .PassesMask();
  table.Define("PReLU", "*alpha=zeros shared_axes:integer=null", ParametricRelu).PassesMask();
  table.Define("Softmax", "axis=-1 robust_masking=false", Softmax).CalledWith({"inputs", "mask"}).PassesMask();
}

}  // namespace tensord::core
