#include "core/models/layers/lora.h"

#include <fmt/format.h>

#include "core/base/error.h"

namespace tensord::core {

Expr AdaptableWeight(Layer& layer, std::string_view name, const Shape& shape, Layer::WeightOptions options) {
  options.trainable = !layer.config().Has("lora_rank");
  return layer.Weight(name, shape, options);
}

std::optional<LoraFactors> LoraFactorsOf(Layer& layer, std::string_view name, const Shape& shape) {
  const Config& config = layer.config();
  if (!config.Has("lora_rank")) return std::nullopt;
  if (shape.empty()) throw InvalidArgument("LoRA needs its {} to have an axis", name);
  layer.tracing().differs_from_keras_3 = true;  // Its .keras files have no place for them.
  const int64_t rank = config.Int("lora_rank");
  const Layer::WeightOptions options{.cast = false, .initializer = Zeros, .options_of = name};
  const int64_t axes = std::ssize(shape);
  return LoraFactors{.a = layer.Weight(fmt::format("lora_{}_a", name), Splice(shape, axes - 1, axes, {rank}), options),
                     .b = layer.Weight(fmt::format("lora_{}_b", name), {rank, shape.back()}, options),
                     .scale = config.Has("lora_alpha") ? config.Number("lora_alpha") / static_cast<double>(rank) : 1};
}

Expr Adapted(Layer& layer, std::string_view name, const Expr& weight) {
  const std::optional<LoraFactors> lora = LoraFactorsOf(layer, name, weight.shape());
  return lora ? Cast(weight + lora->scale * Op("matmul", {lora->a, lora->b}), weight.dtype()) : weight;
}

}  // namespace tensord::core
