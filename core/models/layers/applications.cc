// The classes that keras.applications defines for itself.

#include "core/base/error.h"
#include "core/models/layer.h"

namespace tensord::core {
namespace {

Expr LayerScale(Layer& layer, const Expr& x) {
  const auto start = [&] { return Initializer::FromConfig("Constant", {{layer.config().Value("init_values")}}); };
  return x * layer.Weight("gamma", {layer.config().Int("projection_dim")}, {.initializer = start});
}

// Drops whole samples.
Expr StochasticDepth(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 1, kMaxRank);
  std::vector<Expr> noise_shape(x.rank(), 1);
  noise_shape.front() = Expr();
  return layer.Dropout(x, layer.config().Number("drop_path_rate"), noise_shape);
}

Expr ScaledResidual(Layer& layer, const Expr& inputs) {
  const std::vector<Expr> terms = inputs.Items();
  if (terms.size() != 2) throw InvalidArgument("it takes a list of two tensors, but got {}", terms.size());
  return terms[0] + terms[1] * layer.config().Number("scale");
}

}  // namespace

void DefineApplicationLayers(LayerTable& table) {
  constexpr std::string_view kConvNext = "keras.src.applications.convnext";
  table.Define("LayerScale", "init_values:number projection_dim:count", LayerScale).In(kConvNext);
  table.Define("StochasticDepth", "drop_path_rate:fraction", StochasticDepth).In(kConvNext);
  table.Define("CustomScaleLayer", "scale:number", ScaledResidual)
      .TakesList()
      .In("keras.src.applications.inception_resnet_v2");
}

}  // namespace tensord::core
