#pragma once

#include <cstdint>

#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Output number `index` of the SplitMix64 generator that starts at `state`.
constexpr uint64_t SplitMix(uint64_t state, uint64_t index) {
  uint64_t bits = state + (index + 1) * 0x9e37'79b9'7f4a'7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58'476d'1ce4'e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d0'49bb'1331'11ebU;
  return bits ^ (bits >> 31U);
}

// Distributions whose draws take any number of tries. Each element has a uint64 seed of its own and float64 parameters.
void DrawLogGammas(const Context& context, const Tensor& seeds, const Tensor& alphas, Tensor& result);
void DrawBinomials(const Context& context, const Tensor& seeds, const Tensor& counts, const Tensor& probabilities,
                   Tensor& result);

}  // namespace tensord::core
