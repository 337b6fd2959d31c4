#include <cmath>
#include <string>

#include "core/models/layer.h"

namespace tensord::core {
namespace {

Expr Dropout(Layer& layer, const Expr& x) {
  return layer.Dropout(x, layer.config().Number("rate"), layer.config().Value("noise_shape"));
}

// Drops whole channels.
Expr SpatialDropout(Layer& layer, const Expr& x) {
  layer.CheckRank(x, layer.kind().spatial_rank + 2);
  std::vector<Expr> noise_shape(x.rank(), 1);
  noise_shape.front() = noise_shape[NormalizeAxis(layer.channel_axis(), x.rank())] = Expr();
  return layer.Dropout(x, layer.config().Number("rate"), noise_shape);
}

Expr Normal(const Layer& layer, const Expr& like, double mean, double stddev) {
  return Op(layer.tracing().context, "random.normal", {like.Sizes(), mean, stddev, layer.dtype(), layer.Seed()});
}

Expr GaussianNoise(Layer& layer, const Expr& x) {
  return layer.training() ? x + Normal(layer, x, 0, layer.config().Number("stddev")) : x;
}

Expr GaussianDropout(Layer& layer, const Expr& x) {
  const double rate = layer.config().Number("rate");
  return layer.training() && rate > 0 ? x * Normal(layer, x, 1, std::sqrt(rate / (1 - rate))) : x;
}

// Sets what it drops to the lower limit of selu, and then restores the mean and the variance.
Expr AlphaDropout(Layer& layer, const Expr& x) {
  const double rate = layer.config().Number("rate");
  if (!layer.training() || rate == 0) return x;
  constexpr double kLimit = -1.7580993408473766;
  const double scale = 1 / std::sqrt((1 - rate) * (1 + rate * kLimit * kLimit));
  const Expr kept = Op("not_equal", {Dropout(layer, Op("ones_like", {x})), 0});
  return scale * (Where(kept, x, kLimit) - kLimit * rate);
}

Expr ActivityRegularization(Layer& layer, const Expr& x) {
  if (!layer.tracing().wants_penalties) return x;
  const Expr wide = AtLeastFloat32(x);
  const Expr total = layer.config().Number("l1") * Sum(Abs(wide)) + layer.config().Number("l2") * Sum(Square(wide));
  layer.PenalizeActivity(x, total);
  return x;
}

}  // namespace

void DefineRegularizationLayers(LayerTable& table) {
  const auto define = [&](const char* name, const std::string& options, LayerClass::Function function) {
    table.Define(name, options + " seed:integer=null", function).CalledWith({"inputs", "training"}).PassesMask();
  };
  const std::string format = std::string("rate:fraction") + kDataFormatOption;
  define("Dropout", "rate:fraction noise_shape=null", Dropout);
  define("SpatialDropout1D", "rate:fraction", SpatialDropout);
  define("SpatialDropout2D", format, SpatialDropout);
  define("SpatialDropout3D", format, SpatialDropout);
  define("GaussianNoise", "stddev:number", GaussianNoise);
  define("GaussianDropout", "rate:fraction", GaussianDropout);
  define("AlphaDropout", "rate:fraction noise_shape=null", AlphaDropout);
  table.Define("ActivityRegularization", "l1=0.0 l2=0.0", ActivityRegularization).PassesMask();
}

}  // namespace tensord::core
