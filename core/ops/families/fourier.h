#pragma once

#include <cstdint>
#include <vector>

#include "core/graph/fourier.h"
#include "core/ops/arg.h"

// Keras has no complex dtype, and passes the two parts as a pair.
namespace tensord::core {

struct PairArgument {
  // Throws Error(kInvalidArgument) unless it is two float tensors of one shape, with at least `axes` axes.
  PairArgument(const Arg& pair, int64_t axes);

  ComplexPair parts;  // In the compute type of `dtype`.
  DType dtype;
};

std::vector<Value> PairResult(const ComplexPair& parts, DType dtype);

// Throws Error(kInvalidArgument) for a scalar.
void CheckIsSignal(Value x);

}  // namespace tensord::core
