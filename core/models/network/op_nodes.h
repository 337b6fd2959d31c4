#pragma once

#include <string_view>
#include <vector>

#include "core/models/json.h"
#include "core/ops/call.h"
#include "core/ops/expr.h"

// Ops among the layers of a model. Keras makes each an object, with its options in the config and its operands in the
// call.
namespace tensord::core {

// That of a node which Keras 3 cannot express.
inline constexpr std::string_view kOwnOpsModule = "tensord.ops";

// Whether the class is that of Keras 2's add_loss or add_metric. Such a node is never called.
bool IsAddedLossOrMetric(std::string_view class_name);

// Throws Error(kInvalidArgument) unless the op and its options are supported. Makes one of TensorFlow's a node of Keras
// 3's if it can.
void CheckOpNode(Json& entry);
Expr CallOpNode(const OpContext& context, const Json& entry, CallArguments operands);

// The entry for a call, without a name but with the call as its one inbound node. One that Keras cannot express gets
// our module.
Json DescribeOpNode(const Source& call, FunctionRef<Json(const Symbol&)> tensor);

// Such as "keras.src.ops.numpy", or empty.
std::string ModuleOfOpClass(std::string_view class_name);

}  // namespace tensord::core
