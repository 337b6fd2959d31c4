#pragma once

#include "core/graph/graph.h"

namespace tensord::core {

// NumPy's matmul, with Keras's promotion: a vector counts as a row on the left and as a column on the right, and the
// axes before the last two broadcast.
Value MatMul(Value a, Value b);

}  // namespace tensord::core
