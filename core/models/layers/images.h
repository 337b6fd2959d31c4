#pragma once

#include <string_view>

#include "core/models/layer.h"

namespace tensord::core {

// The option `interpolation`, as `image.resize` calls what TensorFlow does for it.
std::string_view InterpolationOf(const Layer& layer);

}  // namespace tensord::core
