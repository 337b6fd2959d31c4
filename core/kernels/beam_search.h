#pragma once

#include <cstdint>

#include "core/kernels/context.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// See BeamSearch in graph/. Here the floats are float64, and `paths` is (batch, paths, frames).
void SearchBeams(const Context& context, const Tensor& frames, const Tensor& lengths, int64_t width, int64_t blank,
                 Tensor& paths, Tensor& scores);

}  // namespace tensord::core
