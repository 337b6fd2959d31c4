#pragma once

#include <vector>

#include "core/models/files/archive.h"

// Where in a file the state of an optimizer is.
namespace tensord::core {

// The optimizer's variables in Keras's order, or none.
std::vector<Tensor> StoredOptimizerState(const Archive& archive);

// Whether a .keras file has the state of a LossScaleOptimizer. Its config does not tell, if `compile` made that.
bool HasInnerOptimizer(const Archive& archive);

// `inner` is the state of the optimizer proper, and `outer` that of a LossScaleOptimizer around it, or empty.
void StoreOptimizerState(std::vector<Tensor> outer, const std::vector<Tensor>& inner, Archive& archive);

}  // namespace tensord::core
