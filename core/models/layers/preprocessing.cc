#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/python_values.h"

namespace tensord::core {
namespace {

Expr Constant(const Layer& layer, std::string_view option) {
  return Op(layer.tracing().context, "array", {layer.config().Value(option), layer.dtype()});
}

// Set to channels_first, Keras gives the scale three axes by adding some at its end. No file records that setting, so
// where the input's shape does not tell, the other layers have to.
bool ScalesFromFirstAxis(const Layer& layer, const Shape& scale, const Expr& x) {
  const int64_t rank = std::ssize(scale);
  if (rank == 0 || rank > 2 || ElementCount(scale) == 1 || x.rank() < 3) return false;
  const auto fits_from = [&](int64_t axis) {
    return std::ranges::equal(scale, SubShape(x.shape(), axis, axis + rank),
                              [](Dim own, Dim theirs) { return own == 1 || own == theirs; });
  };
  const bool fits_first = fits_from(x.rank() - 3);
  if (fits_first != fits_from(x.rank() - rank)) return fits_first;
  const std::string_view likely = layer.config().Text("likely_format");
  if (likely != "unknown") return likely == "channels_first";
  if (Name(x.context()->settings.image_data_format) == "channels_first") return true;
  if (!fits_first || x.rank() == 3) return false;
  throw InvalidArgument(
      "its scale of shape {} fits both ends of images of shape {}, and the file does not say whether Keras was set to "
      "channels_first. If so, set the session's image_data_format to that; or else save it with a scale of three axes",
      scale, x.shape());
}

// Gives the scale, and leaves it in the config with a shape that needs no setting.
Expr SettleScale(const Layer& layer, const Expr& x) {
  Expr scale = Constant(layer, "scale");
  Json definition = layer.tracing().objects[layer.id()].definition->json();
  Json& config = definition["config"];
  config.erase("likely_format");
  if (ScalesFromFirstAxis(layer, scale.shape(), x)) {
    Json rows = IsArray(config["scale"]) ? config["scale"]["config"]["value"] : config["scale"];
    for (Json& row : rows) {
      if (!row.is_array()) row = Json::array({row});
      for (Json& number : row) number = Json::array({number});
    }
    config["scale"] = std::move(rows);
    scale = ExpandDims(scale, AxisRange(scale.rank(), 3));
  }
  layer.tracing().builder().Redefine(layer.id(), std::move(definition));
  return scale;
}

Expr Rescaling(Layer& layer, const Expr& x) {
  const Expr scale = layer.config().Has("likely_format") ? SettleScale(layer, x) : Constant(layer, "scale");
  return Cast(x, layer.dtype()) * scale + Constant(layer, "offset");
}

Expr Normalization(Layer& layer, const Expr& inputs) {
  const Config& config = layer.config();
  const Expr x = Cast(inputs, layer.dtype());
  Ints kept = NormalizeAxes(config.List("axis"), x.rank());
  std::ranges::sort(kept);

  std::vector<Expr> moments;
  if (config.Has("mean")) {
    moments = {Constant(layer, "mean"), Constant(layer, "variance")};
  } else {
    Shape shape;
    for (const int64_t axis : kept) shape.push_back(x.dim(axis));
    moments = {layer.Weight("mean", shape, {.trainable = false, .initializer = Zeros}),
               layer.Weight("variance", shape, {.trainable = false, .initializer = Ones})};
    layer.Weight("count", {}, {.trainable = false, .cast = false, .dtype = DType::kInt64, .initializer = Zeros});
  }
  // Their axes are the last of those that are kept.
  for (Expr& moment : moments) {
    if (moment.rank() > std::ssize(kept)) continue;
    moment = ExpandDims(moment, OtherAxes({kept.end() - moment.rank(), kept.end()}, x.rank()));
  }
  const Expr deviation = Maximum(Sqrt(moments[1]), Epsilon(x));
  return config.Flag("invert") ? moments[0] + x * deviation : (x - moments[0]) / deviation;
}

}  // namespace

void DefinePreprocessingLayers(LayerTable& table) {
  // `likely_format` is ours, and lasts until the first call. It says what Keras's image_data_format seems to have been.
  table.Define("Rescaling", "scale offset:any=0 likely_format=null|channels_last|channels_first|unknown", Rescaling)
      .PassesMask();
  table.Define("Normalization", "axis:any=-1 mean=null variance=null invert=false", Normalization).PassesMask();
}

}  // namespace tensord::core
