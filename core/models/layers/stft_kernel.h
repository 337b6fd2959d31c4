#pragma once

#include <cstdint>

#include "core/models/layer.h"

// The kernels with which an STFTSpectrogram starts. Options that do not fit throw Error(kInvalidArgument).
namespace tensord::core {

enum class StftPart : uint8_t { kReal, kImaginary };

int64_t StftBins(const Config& config);

// Windowed waves, as (frame_length, 1, bins). A layer from a file gets zeros, since the file has its kernels, and its
// window may be any of SciPy's.
Initializer StftKernel(const Layer& layer, StftPart part);

}  // namespace tensord::core
