#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/models/json.h"
#include "core/objects/object_graph.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

using NamedInput = std::pair<std::string, Symbol>;

// The config of a Functional model of the layer calls and ops between those tensors, in the form of a Definition. Its
// layers are appended to `layers`, in the order that Keras would give them, on which the paths in a .keras file depend.
// What does not depend on an input becomes a constant, through `evaluate`. Throws Error(kInvalidArgument).
Json CaptureNetwork(const ObjectGraph& objects, std::span<const NamedInput> inputs, std::span<const Symbol> outputs,
                    FunctionRef<AnyTensor(const Symbol&)> evaluate, const Resources& resources,
                    std::vector<ObjectId>& layers);

}  // namespace tensord::core
