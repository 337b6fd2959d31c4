#pragma once

#include <cstdint>

#include "core/graph/graph.h"

namespace tensord::core {

// Draws independent tensors from one key. An element depends on the key, on which draw it is part of and on its index,
// and on nothing else, such as the number of threads. The generator is not cryptographic.
class RandomSource {
 public:
  // `key` is a uint64 scalar.
  explicit RandomSource(Value key) : key_(key) {}

  // Every uint64 is as likely.
  Value Bits(Shape shape);
  // Floats from [0, 1), evenly spaced at the precision of `dtype`, so that none rounds up to 1.
  Value Uniform(Shape shape, DType dtype);
  // Floats of mean 0 and deviation 1. `dtype` is float32 or float64.
  Value Normal(const Shape& shape, DType dtype);
  // These take float64 tensors of one shape and give another, which is NaN where a parameter is out of its range.
  // The logarithms of gamma draws of scale 1, which for a small `alpha` would themselves underflow.
  Value LogGamma(Value alpha);
  Value Binomial(Value counts, Value probabilities);

 private:
  Value key_;
  int64_t draws_ = 0;
};

}  // namespace tensord::core
