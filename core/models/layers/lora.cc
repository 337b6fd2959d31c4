#include "core/models/layers/lora.h"

#include <fmt/format.h>

namespace tensord::core {

Expr AdaptableWeight(Layer& layer, std::string_view name, const Shape& shape, Layer::WeightOptions options) {
  options.trainable = !layer.config().Has("lora_rank");
  return layer.Weight(name, shape, options);
}

Expr Adapted(Layer& layer, std::string_view name, const Expr& weight) {
  const Config& config = layer.config();
  if (!config.Has("lora_rank")) return weight;
  layer.tracing().differs_from_keras_3 = true;  // Its .keras files have no place for them.
  const int64_t rank = config.Int("lora_rank");
  const Layer::WeightOptions options{.cast = false, .initializer = Zeros, .options_of = name};
  const Expr a = layer.Weight(fmt::format("lora_{}_a", name),
                              Splice(weight.shape(), weight.rank() - 1, weight.rank(), {rank}), options);
  const Expr b = layer.Weight(fmt::format("lora_{}_b", name), {rank, weight.dim(-1)}, options);
  const double scale = config.Has("lora_alpha") ? config.Number("lora_alpha") / static_cast<double>(rank) : 1;
  return Cast(weight + scale * Op("matmul", {a, b}), weight.dtype());
}

}  // namespace tensord::core
