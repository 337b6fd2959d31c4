#pragma once

#include <optional>

#include "core/graph/graph.h"
#include "core/kernels/narrow/coding.h"

namespace tensord::core {

// A float32 matrix as Keras makes it from quantized weights: codes / divisors, or (codes - zeros) * scales with a row
// of each for a group of rows, or just the codes.
struct IntegerCodes {
  static std::optional<IntegerCodes> Of(Value matrix);

  Value bytes;  // A matrix of int8.
  CodePacking packing = CodePacking::kBytes;
  Value divisors;  // One row, or empty.
  Value groups;    // The int64 group of each row. It and the next two may all be empty.
  Value scales;
  Value zeros;
};

}  // namespace tensord::core
