#pragma once

#include "core/graph/graph.h"

namespace tensord::core {

// The bytes of `x`, read as `dtype`. If that has another size, the last axis grows or shrinks to fit. Gradients stop.
Value Bitcast(Value x, DType dtype);

}  // namespace tensord::core
