#pragma once

#include "core/models/layer.h"
#include "core/models/layers/projection.h"
#include "core/models/quantization.h"

// The layers whose weights are integer codes. They declare their weights in the order of a .keras file, and make the op
// calls that Keras makes, so that one set of the engine's rules serves them and traced models.
namespace tensord::core {

// Gradients reach `x` as if it were not rounded.
Expr QuantizedProjection(Layer& layer, const Quantization& quantization, const Projection& projection, const Expr& x);

// The rows of an Embedding whose table would have that shape in floats.
Expr QuantizedRows(Layer& layer, const Quantization& quantization, const Shape& table, const Expr& tokens);

}  // namespace tensord::core
