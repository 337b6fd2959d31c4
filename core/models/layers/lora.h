#pragma once

#include <string_view>

#include "core/models/layer.h"

// Keras's low-rank adaptation, which fixes a kernel and trains two thin factors whose product is added to it.
//
// A .keras file holds only the sum. Keras loads that as the kernel, with zeros for both factors, which therefore have
// no gradients and stay zero. So the factors are left out here, unless an .h5 file has them.
namespace tensord::core {

// With a space on either side. `lora_factors` is ours, and says that the file has them.
inline constexpr const char* kLoraOptions = " lora_rank:count=null lora_alpha:number=null lora_factors=false ";

// A weight that LoRA may adapt, without the factors.
Expr AdaptableWeight(Layer& layer, std::string_view name, const Shape& shape, Layer::WeightOptions options = {});
// Adds their product. Keras makes them after the bias.
Expr Adapted(Layer& layer, std::string_view name, const Expr& weight);

}  // namespace tensord::core
