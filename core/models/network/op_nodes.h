#pragma once

#include <string_view>
#include <vector>

#include "core/models/json.h"
#include "core/ops/call.h"
#include "core/ops/expr.h"

// Ops among the layers of a model. Keras makes each an object, with its options in the config and its operands in the
// call.
namespace tensord::core {

// Throws Error(kInvalidArgument) unless the op and its options are supported.
void CheckOpNode(Json& entry);
Expr CallOpNode(const OpContext& context, const Json& entry, CallArguments operands);

// The entry for a call, without a name but with the call as its one inbound node. One that Keras cannot express gets
// the module `tensord.ops`.
Json DescribeOpNode(const Source& call, FunctionRef<Json(const Symbol&)> tensor);

// Such as "keras.src.ops.numpy", or empty.
std::string ModuleOfOpClass(std::string_view class_name);

}  // namespace tensord::core
