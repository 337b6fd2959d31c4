#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/models/identifier.h"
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

std::vector<Expr> BatchMoments(const Expr& x, const Ints& axes, const Expr& mask) {
  const Ints others = OtherAxes(axes, x.rank());
  if (!mask) return Op("moments", {x, others, axes.size() > 1}).Items();
  const Expr kept = Op("broadcast_to", {ExpandDims(Cast(mask, DType::kBool), -1), x.Sizes()});
  const Expr count = Sum(Cast(kept, x.dtype()), others, true) + Epsilon(x);
  const Expr mean = Sum(Where(kept, x, 0), others, true) / count;
  const Expr variance = Sum(Square(Where(kept, x - mean, 0)), others, true) / count;
  if (axes.size() > 1) return {mean, variance};
  return {Op("ravel", {mean}), Op("ravel", {variance})};
}

// What turns x into (x - mean) / sqrt(variance + epsilon) * gamma + beta. The last two may be None.
struct BatchTransform {
  Expr gamma;
  Expr beta;
  Expr mean;
  Expr variance;
};

// The further averages of batch renormalisation.
struct RenormAverages {
  Expr moving_deviation;
  Expr mean;
  Expr deviation;
};

RenormAverages RenormWeights(Layer& layer, const Shape& shape) {
  const auto unit_deviation = [&] {
    if (IsSameName(Identifier(layer.config()["moving_variance_initializer"]).name, "ones")) return Ones();
    throw InvalidArgument("with renorm, 'moving_variance_initializer' must be ones");
  };
  const Layer::WeightOptions deviation{.trainable = false, .cast = false, .initializer = unit_deviation};
  return {layer.Weight("moving_stddev", shape, deviation),
          layer.Weight("renorm_mean", shape, {.trainable = false, .cast = false, .options_of = "moving_mean"}),
          layer.Weight("renorm_stddev", shape, deviation)};
}

Expr LatestValue(const Layer& layer, const Expr& variable) { return AtLeastFloat32(layer.tracing().Latest(variable)); }

// Corrects the batch's transform towards that of the averages, and moves those. The moving variance is left to follow.
void Renormalize(Layer& layer, const RenormAverages& averages, BatchTransform& batch) {
  const Config& config = layer.config();
  const Expr deviation = Sqrt(batch.variance + config.Number("epsilon"));
  const Expr usual = Maximum(LatestValue(layer, averages.deviation), std::sqrt(config.Number("epsilon")));
  const auto limit = [&](std::string_view name, double otherwise) {
    const Json& given = MemberOf(config["renorm_clipping"], name);
    if (given.is_null()) return otherwise;
    if (!given.is_number()) throw InvalidArgument("{} in 'renorm_clipping' must be a number", name);
    return given.get<double>();
  };
  constexpr double kNoLimit = std::numeric_limits<float>::max();
  const Expr ratio = Op("stop_gradient", {Clip(deviation / usual, limit("rmin", 0), limit("rmax", kNoLimit))});
  const double reach = limit("dmax", kNoLimit);
  Expr shift = Op("stop_gradient", {Clip((batch.mean - LatestValue(layer, averages.mean)) / usual, -reach, reach)});
  if (batch.gamma) shift = shift * batch.gamma;
  batch.beta = batch.beta ? shift + batch.beta : shift;
  batch.gamma = batch.gamma ? ratio * batch.gamma : ratio;

  layer.UpdateAverage(averages.mean, batch.mean, config.Number("renorm_momentum"));
  layer.UpdateAverage(averages.deviation, deviation, config.Number("renorm_momentum"));
  layer.UpdateAverage(averages.moving_deviation, deviation, config.Number("momentum"));
}

// On images, Keras 2 uses a kernel of TensorFlow's that gives the moving average the unbiased variance.
Expr VarianceToAverage(const Layer& layer, const Expr& x, const Ints& axes, const Expr& variance) {
  const bool is_fused = layer.version().is_keras_2() && (x.rank() == 4 || x.rank() == 5) &&
                        (axes == Ints{1} || axes == Ints{x.rank() - 1}) && x.dtype() != DType::kFloat64 &&
                        !layer.config().Flag("synchronized");
  if (!is_fused) return variance;
  const Expr count = Cast(Op("size", {x}), x.dtype()) / x.Size(axes.front());
  return variance * (count / Maximum(count - 1, 1));
}

Expr BatchNormalization(Layer& layer, const Expr& inputs) {
  const Config& config = layer.config();
  const double epsilon = config.Number("epsilon");
  const Expr x = AtLeastFloat32(inputs);
  const Ints axes = AxesOf(layer, x);
  if (axes.empty()) throw InvalidArgument("'axis' is empty; give that of the channels");
  Shape shape = SizesAlong(x, axes);
  if (axes.size() > 1) {  // Only Keras 2 takes several, and its weights then have all the input's axes.
    layer.tracing().differs_from_keras_3 = true;
    shape = x.shape();
    for (const int64_t other : OtherAxes(axes, x.rank())) shape[other] = 1;
  }
  BatchTransform used{layer.WeightIf("scale", "gamma", shape, /*cast=*/false),
                      layer.WeightIf("center", "beta", shape, /*cast=*/false),
                      layer.Weight("moving_mean", shape, {.trainable = false, .cast = false}),
                      layer.Weight("moving_variance", shape, {.trainable = false, .cast = false})};
  const RenormAverages renorm = config.Flag("renorm") ? RenormWeights(layer, shape) : RenormAverages();

  if (layer.training() && !layer.frozen()) {
    const std::vector<Expr> moments = BatchMoments(x, axes, layer["mask"]);
    const Expr moving_variance = std::exchange(used.variance, moments[1]);
    layer.UpdateAverage(std::exchange(used.mean, moments[0]), moments[0], config.Number("momentum"));
    if (renorm.mean) {
      Renormalize(layer, renorm, used);
      layer.UpdateAverage(moving_variance, Maximum(Square(LatestValue(layer, renorm.moving_deviation)) - epsilon, 0),
                          0);
    } else {
      layer.UpdateAverage(moving_variance, VarianceToAverage(layer, x, axes, moments[1]), config.Number("momentum"));
    }
  } else {  // An earlier call of a shared layer may have moved them.
    used.mean = LatestValue(layer, used.mean);
    used.variance = LatestValue(layer, used.variance);
  }
  if (axes.size() == 1) {
    return Cast(Op("batch_normalization", {x, used.mean, used.variance, axes.front(), used.beta, used.gamma, epsilon}),
                layer.dtype());
  }
  Expr y = (x - used.mean) * Op("rsqrt", {used.variance + epsilon});
  if (used.gamma) y = y * used.gamma;
  return Cast(used.beta ? y + used.beta : y, layer.dtype());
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
  // Keras 2 puts its floor under the square of the norm. That shows only in vectors that are all but zero, and is no
  // reason to refuse saving, so the dialect is not asked.
  const bool is_keras_2 = KerasVersion::Parse(layer.config().Text("keras_version")).is_keras_2();
  return Op("normalize", {x, layer.config().Value("axis")}, {{"epsilon", is_keras_2 ? 1e-6 : 1e-12}});
}

}  // namespace

void DefineNormalizationLayers(LayerTable& table) {
  const std::string affine = "axis=-1 epsilon=0.001 center=true scale=true *gamma=ones *beta=zeros ";
  // With one device there is nothing to synchronise.
  table
      .Define("BatchNormalization",
              affine +
                  "momentum:fraction=0.99 moving_mean_initializer:initializer=zeros "
                  "moving_variance_initializer:initializer=ones synchronized=false renorm=false renorm_clipping=null "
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
