#pragma once

#include <cstdint>
#include <string_view>

#include "core/models/layer.h"

namespace tensord::core {

inline constexpr std::string_view kFeatureSpaceModule = "keras.src.layers.preprocessing.feature_space";

// Keras's encode_categorical_inputs, by the layer's options `output_mode` and `sparse`; tf_idf gives the counts. An id
// outside 0 to `depth` - 1 counts nowhere. `weights`, which may be None, are for counting.
Expr EncodeCategories(const Layer& layer, const Expr& ids, int64_t depth, DType dtype, const Expr& weights = {});

}  // namespace tensord::core
