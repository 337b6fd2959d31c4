#pragma once

#include <vector>

#include "core/ops/computation.h"
#include "core/session/editor.h"
#include "core/session/scope.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Evaluates everything under the scope's feeds, makes the updates, and gives the outputs. `editor` may be null if there
// are no updates.
std::vector<AnyTensor> RunComputation(const Computation& computation, const Scope& scope, Editor* editor);

}  // namespace tensord::core
