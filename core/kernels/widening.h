#pragma once

#include <cstddef>
#include <cstdint>

#include "core/kernels/kernel_set.h"

namespace tensord::core {

struct FloatMatrix {
  FloatMatrix Transposed() const { return {data, {strides.column, strides.row}}; }

  const float* data;
  MatrixStrides strides;
};

// A matrix of any dtype as float32: where it lies if it is that already, and otherwise in `scratch`.
FloatMatrix Widened(const KernelSet& kernels, DType dtype, const std::byte* data, MatrixStrides strides, int64_t rows,
                    int64_t columns, float* scratch);

}  // namespace tensord::core
