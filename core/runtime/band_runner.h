#pragma once

#include "core/kernels/block_runner.h"
#include "core/runtime/bands.h"

namespace tensord::core {

// `sources` are those of the step that holds the bands.
void RunBands(const Context& context, const Bands& bands, Sources sources, Tensor& result);

}  // namespace tensord::core
