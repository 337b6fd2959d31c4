#pragma once

#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/runtime/engine.h"
#include "core/runtime/trace.h"

namespace tensord::core {

using Evaluator = FunctionRef<std::vector<AnyTensor>(std::span<const Symbol> outputs, const Bindings& bindings)>;

// Gives what `evaluate` does. Where that would take much memory or more than there is, and no sample's results depend
// on another sample, it evaluates a batch at a time. The caller must not have a turn at the cores.
std::vector<AnyTensor> EvaluateInBatches(std::span<const Symbol> outputs, const Bindings& bindings, Engine& engine,
                                         const Resources& resources, Evaluator evaluate);

}  // namespace tensord::core
