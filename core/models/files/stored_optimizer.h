#pragma once

#include <string>
#include <vector>

#include "core/models/files/archive.h"

// Where in a file the state of an optimizer is.
namespace tensord::core {

// The optimizer's variables in Keras's order, or none.
std::vector<Tensor> StoredOptimizerState(const Archive& archive);

std::string OptimizerVariablePath(size_t place);

}  // namespace tensord::core
