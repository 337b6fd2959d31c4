#pragma once

#include <cstddef>

#include "tensord/dtype.h"
#include "tensord/shape.h"

namespace tensord::internal {

// The bytes that a dense array of numbers takes. Throws InvalidArgumentError if no array can have `shape`.
std::size_t ByteSize(DType dtype, const Shape& shape);

}  // namespace tensord::internal
