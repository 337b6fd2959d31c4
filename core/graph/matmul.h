#pragma once

#include "core/graph/graph.h"
#include "core/kernels/layout.h"

namespace tensord::core {

// NumPy's matmul, with Keras's promotion: a vector counts as a row on the left and as a column on the right, and the
// axes before the last two broadcast.
Value MatMul(Value a, Value b);

// As Primitive::reads_in_place, for a product.
bool FactorReadsInPlace(size_t input, const Layout& layout);

}  // namespace tensord::core
