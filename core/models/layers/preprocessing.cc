#include <algorithm>
#include <string>

#include "core/base/error.h"
#include "core/models/layer.h"

namespace tensord::core {
namespace {

Expr Constant(const Layer& layer, std::string_view option) {
  return Op(layer.tracing().context, "array", {layer.config().Value(option), layer.dtype()});
}

Expr Rescaling(Layer& layer, const Expr& x) {
  return Cast(x, layer.dtype()) * Constant(layer, "scale") + Constant(layer, "offset");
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

Expr Resizing(Layer& layer, const Expr& x) {
  const Config& config = layer.config();
  return Op("image.resize",
            {Cast(x, layer.dtype()), List({config.Int("height"), config.Int("width")}), config.Text("interpolation"),
             config.Flag("antialias"), config.Flag("crop_to_aspect_ratio"), config.Flag("pad_to_aspect_ratio"),
             "constant", config.Number("fill_value"), config.Text("data_format")});
}

// An image that is too small is cropped to the aspect ratio and enlarged.
Expr CenterCrop(Layer& layer, const Expr& inputs) {
  layer.CheckRank(inputs, 3, 4);
  const Expr x = Cast(inputs, layer.dtype());
  const Ints size{layer.config().Int("height"), layer.config().Int("width")};
  const int64_t first = x.rank() - (layer.channels_first() ? 2 : 3);
  if (x.dim(first) < size[0] || x.dim(first + 1) < size[1]) {
    return Op("image.resize", {x, size},
              {{"crop_to_aspect_ratio", true}, {"data_format", layer.config().Text("data_format")}});
  }
  std::vector<Expr> starts(x.rank(), 0);
  std::vector<Expr> sizes = x.Sizes();
  for (int64_t axis = first; const int64_t wanted : size) {
    const Dim spare = x.dim(axis) - wanted;
    starts[axis] = spare.known() ? Expr(spare.value() / 2) : Op("floor_divide", {x.Size(axis) - wanted, 2});
    sizes[axis++] = wanted;
  }
  return Op("slice", {x, starts, sizes});
}

// These do nothing in inference, so a model with them can be served, and trained once they are frozen.
Expr Augmentation(Layer& layer, const Expr& x) {
  if (!layer.training() || layer.frozen()) return Cast(x, layer.dtype());
  throw InvalidArgument("random augmentation is not supported in training; freeze this layer to train without it");
}

}  // namespace

void DefinePreprocessingLayers(LayerTable& table) {
  const std::string format = kDataFormatOption;
  table.Define("Rescaling", "scale offset:any=0", Rescaling).PassesMask();
  table.Define("Normalization", "axis:any=-1 mean=null variance=null invert=false", Normalization).PassesMask();
  table.Define("Resizing",
               "height:count width:count interpolation=bilinear|nearest|bicubic|lanczos3|lanczos5 antialias=false "
               "crop_to_aspect_ratio=false pad_to_aspect_ratio=false fill_mode==constant fill_value=0.0" +
                   format,
               Resizing);
  table.Define("CenterCrop", "height:count width:count" + format, CenterCrop);

  const std::string random =
      "mode=null factor=null height_factor=null width_factor=null value_range=null fill_mode=null fill_value=null "
      "interpolation=null seed=null data_format:text=null";
  for (const char* name :
       {"RandomBrightness", "RandomContrast", "RandomFlip", "RandomRotation", "RandomTranslation", "RandomZoom"}) {
    table.Define(name, random, Augmentation);
  }
}

}  // namespace tensord::core
