#pragma once

#include <vector>

#include "tensord/v1/tensor_service.pb.h"
#include "tests/fuzz/target.h"

// The conformance cases, as material for the targets that take requests.
namespace tensord::fuzz {

// One for each case: its inputs as feeds, and its expression as the output. A negative size in a feed stands for an
// unknown one.
std::vector<v1::EvalRequest> ConformanceRequests();

// The same request, with its output in nodes.
v1::EvalRequest WithNodes(v1::EvalRequest request);

Strings DTypeNames();

// An expression for a tensor of that type.
std::string Ones(const v1::TensorInfo& info);

}  // namespace tensord::fuzz
