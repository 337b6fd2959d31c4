#pragma once

#include <optional>
#include <string_view>

#include "core/models/layer.h"

// Keras's low-rank adaptation, which fixes a kernel and trains two thin factors whose product is added to it.
namespace tensord::core {

// With a space on either side.
inline constexpr const char* kLoraOptions = " lora_rank:count=null lora_alpha:number=null ";

// A weight that LoRA may adapt, without the factors.
Expr AdaptableWeight(Layer& layer, std::string_view name, const Shape& shape, Layer::WeightOptions options = {});

// The weight gains `scale * matmul(a, b)`.
struct LoraFactors {
  Expr a;
  Expr b;
  double scale;
};
// Those of a weight of that shape, if the layer has any. Keras makes them after the bias.
std::optional<LoraFactors> LoraFactorsOf(Layer& layer, std::string_view name, const Shape& shape);
// The weight with their product added.
Expr Adapted(Layer& layer, std::string_view name, const Expr& weight);

}  // namespace tensord::core
