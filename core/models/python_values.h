#pragma once

#include "core/base/function_ref.h"
#include "core/models/json.h"
#include "core/ops/argument.h"
#include "core/tensor/tensor.h"

// Python values as Keras writes them in a config.
namespace tensord::core {

bool IsKerasTensor(const Json& value);  // A reference to a node of a model.
bool IsArray(const Json& value);        // A constant with a dtype.
bool HasTensor(const Json& value);      // It is of either kind, or holds one.

// A dict gives its values in the order of its keys, and `tensor` reads the two kinds above. Throws
// Error(kInvalidArgument) for any other class.
Argument FromJson(const Json& value, FunctionRef<Argument(const Json&)> tensor);
// The same where there are no nodes, and a constant is just its numbers.
Argument FromJson(const Json& value);

Json ToJson(const Argument& value, FunctionRef<Json(const Symbol&)> tensor);
Json ToJson(const Tensor& constant);
// With null for an unknown size.
Json ToJson(const Shape& shape);
Shape ShapeFromJson(const Json& sizes);

}  // namespace tensord::core
