#pragma once

#include <span>

#include "core/base/function_ref.h"
#include "core/kernels/index_error.h"
#include "core/objects/object_graph.h"
#include "core/runtime/trace.h"

namespace tensord::core {

// `failure`, which evaluating `outputs` gave, with the layer or the op at fault and the inputs that its indices come
// from. Plans know no names, so this finds the call by having `evaluate` run parts of the graph again.
Error BlameIndex(const IndexError& failure, std::span<const Symbol> outputs, const Bindings& bindings,
                 const ObjectGraph& objects, FunctionRef<void(std::span<const Symbol>)> evaluate);

}  // namespace tensord::core
