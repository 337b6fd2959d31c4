#pragma once

#include <vector>

#include "core/models/tracing.h"

namespace tensord::core {

// Calls a model's layers as an expression would, so that a network can be captured from the outputs that this gives. In
// that network each layer is given its masks as arguments, and a `copy` takes them off every tensor. So it does not
// matter how a release of Keras passes them on. With `plain_outputs`, an output that has no mask here has none there.
std::vector<Symbol> CallWithExplicitMasks(Tracing& tracing, ObjectId model, const std::vector<Expr>& inputs,
                                          bool plain_outputs);

}  // namespace tensord::core
