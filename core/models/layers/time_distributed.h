#pragma once

#include "core/models/layer_class.h"

namespace tensord::core {

// Among the recurrent layers.
void DefineTimeDistributed(LayerTable& table);

}  // namespace tensord::core
