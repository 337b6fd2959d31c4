#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "core/kernels/kernel_set.h"

namespace tensord::core::cpu {

// What follows most products and convolutions is some of: a scale, a bias, a shortcut, relu and a cap, in that order.
// This runs such a chain as one straight loop, to the same bits. For any other it does nothing, and returns false.
bool TryAffine(const RowOperand& first, std::span<const Link> links, float* out, int64_t rows, int64_t width);

// Whether it is one number that is neither zero nor NaN. Eigen's minimum and maximum, which give their first operand on
// a tie or a NaN, then agree with ours.
template <class T>
bool IsPlainBound(const RowOperand& operand) {
  return operand.repeats && operand.row_stride == 0 && std::abs(*reinterpret_cast<const T*>(operand.data)) > 0;
}

}  // namespace tensord::core::cpu
