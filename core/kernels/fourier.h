#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// A row is transformed in one piece, in a time that grows with the factors of its length. So that length must be from
// 2 to kLongestFourierRow, and a product of these primes.
inline constexpr int64_t kLongestFourierRow = 1 << 14;
inline constexpr std::array<int64_t, 6> kFourierRadices{2, 3, 5, 7, 11, 13};

// The discrete Fourier transform of each row of floats. `parts` are the real ones and, unless they are zero, the
// imaginary ones.
void TransformRows(const Context& context, std::span<const Tensor> parts, Tensor& real, Tensor& imaginary);

}  // namespace tensord::core
