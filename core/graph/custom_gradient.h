#pragma once

#include <cstdint>
#include <vector>

#include "core/graph/body.h"
#include "core/graph/graph.h"

namespace tensord::core {

// A function, and a formula for its gradient. The nodes from `first_id` on belong to them.
struct CustomGradient {
  int64_t first_id;
  std::vector<Body::Binding> arguments;
  std::vector<Value> outputs;    // At least one.
  std::vector<Value> upstreams;  // Stand for the gradients that arrive at the outputs.
  std::vector<Value> gradients;  // For each argument, of its type. An empty Value stands for zeros.
};

// The outputs, differentiated by the formula for the arguments, and in the usual way for whatever else they read.
std::vector<Value> WithCustomGradient(const CustomGradient& custom);

// Whether the node is that of a custom gradient, or has a body in which there may be one.
bool MayHaveCustomGradient(const Node& node);

}  // namespace tensord::core
