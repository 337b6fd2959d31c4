// The layers that resize, crop and augment images.

#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/models/layer.h"
#include "core/models/layers/images.h"

namespace tensord::core {
namespace {

Ints WantedSize(const Layer& layer) { return {layer.config().Int("height"), layer.config().Int("width")}; }

int64_t HeightAxis(const Layer& layer, const Expr& x) {
  layer.CheckRank(x, 3, 4);
  return x.rank() - (layer.channels_first() ? 2 : 3);
}

Expr Resizing(Layer& layer, const Expr& x) {
  const Config& config = layer.config();
  const std::string_view method = InterpolationOf(layer);
  // Keras 3 has the first only on TensorFlow.
  layer.tracing().differs_from_keras_3 |= method == "area" || method == "gaussian" || method == "mitchellcubic";
  return Op("image.resize", {Cast(x, layer.dtype()), WantedSize(layer), method, config.Flag("antialias"),
                             config.Flag("crop_to_aspect_ratio"), config.Flag("pad_to_aspect_ratio"), "constant",
                             config.Number("fill_value"), config.Text("data_format")});
}

// Crops to the wanted aspect ratio, and resizes.
Expr FillFrame(const Layer& layer, const Expr& x) {
  return Op("image.resize", {x, WantedSize(layer)},
            {{"crop_to_aspect_ratio", true}, {"data_format", layer.config().Text("data_format")}});
}

// The height and the width are numbers or tensors.
Expr CutOutMiddle(const Expr& x, int64_t first, const std::vector<Expr>& size) {
  std::vector<Expr> starts(x.rank(), 0);
  std::vector<Expr> sizes = x.Sizes();
  for (int64_t axis = first; const Expr& wanted : size) {
    const auto* number = wanted.value().get<Scalar>();
    const Dim spare = number != nullptr ? x.dim(axis) - number->ToInt64() : Dim::Unknown();
    starts[axis] = spare.known() ? Expr(spare.value() / 2) : Op("floor_divide", {x.Size(axis) - wanted, 2});
    sizes[axis++] = wanted;
  }
  return Op("slice", {x, starts, sizes});
}

// An image that is too small is enlarged to fill the frame.
Expr CenterCrop(Layer& layer, const Expr& inputs) {
  const int64_t first = HeightAxis(layer, inputs);
  const Expr x = Cast(inputs, layer.dtype());
  const Ints size = WantedSize(layer);
  if (x.dim(first) < size[0] || x.dim(first + 1) < size[1]) return FillFrame(layer, x);
  if (x.dim(first).known() && x.dim(first + 1).known()) return CutOutMiddle(x, first, Expr(size).Items());

  // Which it is shows only later. But a part of just the wanted size fills the frame as it is.
  const Expr actual = Op("take", {Op("shape", {x}), Ints{first, first + 1}});
  const Expr part = Where(Op("all", {Op("greater_equal", {actual, size})}), size, actual);
  return FillFrame(layer, CutOutMiddle(x, first, Op("unstack", {part}).Items()));
}

// Stretches each channel over the whole range. One that is flat stays.
Expr AutoContrast(Layer& layer, const Expr& inputs) {
  const Expr x = Cast(inputs, layer.dtype());
  const std::vector<Expr> range = Expr(layer.config().Value("value_range")).Items();
  if (range.size() != 2) throw InvalidArgument("'value_range' must be a pair of numbers");
  layer.CheckRank(x, 3, 4);
  const Ints pixels{x.rank() - 3, x.rank() - 2};  // Keras takes no notice of the data format.
  const Expr low = Op("min", {x, pixels, true});
  const Expr spread = Op("max", {x, pixels, true}) - low;
  const Expr is_flat = Op("equal", {spread, 0});
  const Expr share = (x - low) / Where(is_flat, 1, spread);
  return Where(is_flat, x, share * range[1] + (1 - share) * range[0]);
}

// These do nothing in inference, so a model with them can be served, and trained once they are frozen.
Expr Augmentation(Layer& layer, const Expr& x) {
  if (!layer.training() || layer.frozen()) return Cast(x, layer.dtype());
  throw InvalidArgument("random augmentation is not supported in training; freeze this layer to train without it");
}

// For the classes that Keras 3.15 lacks.
Expr UnsavableAugmentation(Layer& layer, const Expr& x) {
  layer.tracing().differs_from_keras_3 = true;
  return Augmentation(layer, x);
}

// Keras 3.6 and 3.7 start where FillFrame does, but take only as much as the frame holds.
Expr FillFrameFromCorner(const Layer& layer, const Expr& x, int64_t first) {
  const Shape actual = SubShape(x.shape(), first, first + 2);
  if (!IsKnown(actual)) throw InvalidArgument("the images must have a known size, but have shape {}", x.shape());
  const Ints size = WantedSize(layer);
  std::vector<Expr> starts(x.rank(), 0);
  std::vector<Expr> sizes = x.Sizes();
  for (const int64_t i : {0, 1}) {
    const Dim start = (actual[i] - Max(Min(actual[i], actual[1 - i] * size[i] / size[1 - i]), 1)) / 2;
    starts[first + i] = start.value();
    sizes[first + i] = Min(actual[i] - start, size[i]).value();
  }
  return Op("image.resize", {Op("slice", {x, starts, sizes}), size},
            {{"data_format", layer.config().Text("data_format")}});
}

// What it does in inference has changed three times. Now it does nothing.
Expr RandomCrop(Layer& layer, const Expr& inputs) {
  Expr x = Augmentation(layer, inputs);
  const int64_t first = HeightAxis(layer, x);
  const KerasVersion version = layer.version();
  const bool fits = SubShape(x.shape(), first, first + 2) == ToShape(WantedSize(layer));
  if (fits || !version || version >= KerasVersion(3, 8)) return x;
  if (version < KerasVersion(2, 7)) {
    throw InvalidArgument(
        "before 2.7, Keras resized its input in a way that is not supported; save the model with a newer Keras");
  }
  layer.tracing().differs_from_keras_3 = true;
  return version < KerasVersion(3, 6) ? FillFrame(layer, x) : FillFrameFromCorner(layer, x, first);
}

}  // namespace

std::string_view InterpolationOf(const Layer& layer) {
  const Config& config = layer.config();
  const std::string_view method = config.Text("interpolation");
  return method == "bicubic" && config.Has("keras_version") && !config.Flag("antialias") ? "table_bicubic" : method;
}

void DefineImageLayers(LayerTable& table) {
  const std::string frame = std::string("height:count width:count") + kDataFormatOption;
  table.Define("Resizing",
               frame +
                   "interpolation=bilinear|nearest|bicubic|lanczos3|lanczos5|area|gaussian|mitchellcubic "
                   "antialias=false crop_to_aspect_ratio=false pad_to_aspect_ratio=false fill_mode==constant "
                   "fill_value=0.0",
               Resizing);
  table.Define("CenterCrop", frame, CenterCrop);
  table.Define("RandomCrop", frame + "seed=null", RandomCrop);
  table.Define("AutoContrast", std::string("value_range=[0,255]") + kDataFormatOption, AutoContrast);

  for (const char* name : {"AugMix",
                           "CutMix",
                           "Equalization",
                           "MixUp",
                           "RandAugment",
                           "RandomBrightness",
                           "RandomColorDegeneration",
                           "RandomColorJitter",
                           "RandomContrast",
                           "RandomElasticTransform",
                           "RandomErasing",
                           "RandomFlip",
                           "RandomGaussianBlur",
                           "RandomGrayscale",
                           "RandomHue",
                           "RandomInvert",
                           "RandomPerspective",
                           "RandomPosterization",
                           "RandomRotation",
                           "RandomSaturation",
                           "RandomSharpness",
                           "RandomShear",
                           "RandomTranslation",
                           "RandomZoom",
                           "Solarization"}) {
    table.Define(name, "...", Augmentation);
  }
  for (const char* name : {"Mosaic", "RandomHeight", "RandomWidth"}) table.Define(name, "...", UnsavableAugmentation);
}

}  // namespace tensord::core
