#pragma once

#include <vector>

#include "core/models/network/tensorflow_ops.h"

namespace tensord::core {

const std::vector<TensorFlowOp>& AllTensorFlowOps();

}  // namespace tensord::core
