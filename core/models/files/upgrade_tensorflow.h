#pragma once

#include "core/models/json.h"

namespace tensord::core {

// Keras 2 has two kinds of layer for TensorFlow's ops: one names a Python function, and the older one holds a raw op.
bool IsTensorFlowFunction(const Json& entry);

// Makes either, once its calls are upgraded, a node of the class `tf.NAME` with all the op's arguments in its call.
// Leaves any other entry alone.
void UpgradeTensorFlowOp(Json& entry);

}  // namespace tensord::core
