#pragma once

#include <cstdint>

#include "core/ops/argument.h"
#include "core/tensor/shape.h"

namespace tensord::core {

// What types alone tell of the elements of an integer tensor that has `count`: those of `shape(x)`, and of arithmetic
// on them such as `shape(x)[1] // 2` or `prod(shape(x)[1:])`. Any other element is unknown.
Shape InferredSizes(const Symbol& symbol, int64_t count);

}  // namespace tensord::core
