#include "core/kernels/failures.h"

#include "core/base/error.h"
#include "core/kernels/index_error.h"

namespace tensord::core {

void FailDivisionByZero() {
  throw InvalidArgument("floor_divide or mod: integer division by zero; remove the zeros, or cast to a float dtype");
}

void FailNegativePower(int64_t exponent) {
  throw InvalidArgument("power: an integer cannot be raised to the negative power {}; cast it to a float dtype",
                        exponent);
}

void FailIndex(int64_t index, int64_t size) {
  if (size == 0) throw IndexError("index {} is out of range, since the axis is empty", index);
  throw IndexError("index {} is out of range for an axis of size {}; use {} to {}", index, size, -size, size - 1);
}

}  // namespace tensord::core
