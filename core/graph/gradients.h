#pragma once

#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"

namespace tensord::core {

// The gradient of the sum of `ys` for each of `xs`, by reverse mode, and zeros for one that they do not depend on. It
// adds ordinary nodes to the graph, so it can be applied to its own results. Gradients flow through floats alone.
// Throws Error(kInvalidArgument), naming the op, if the way leads through a primitive that has no gradient.
std::vector<Value> Gradients(std::span<const Value> ys, std::span<const Value> xs);

// Whether it has a result that is a float.
bool CarriesGradients(const Node& node);

// A value, and the gradient that arrives at it.
struct Seed {
  Value y;
  Value dy;
};

// The same from any gradients for the ys. An empty Value stands for zeros in the result.
std::vector<Value> Backpropagate(std::span<const Seed> seeds, std::span<const Value> xs);
// The same for just those of `xs` whose positions are `wanted`. The others get an empty Value.
std::vector<Value> BackpropagateTo(std::span<const Seed> seeds, std::span<const Value> xs,
                                   FunctionRef<bool(size_t position)> wanted);

// Pairs each of `ys` with the gradient at its position, unless that is empty.
std::vector<Seed> SeedsOf(std::span<const Value> ys, std::span<const Value> dys);
// The gradients for `xs`, with zeros written out.
std::vector<Value> ZerosIfEmpty(std::span<const Value> gradients, std::span<const Value> xs);

}  // namespace tensord::core
