#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/graph/graph.h"

namespace tensord::core {

// The results of the alternative that `index`, an int64 scalar in range, picks. The nodes from `first_id` on belong to
// the alternatives, and run only if that one needs them. All have as many results, at least one, of the same dtypes.
// Throws Error(kInvalidArgument) if their shapes differ.
std::vector<Value> Branch(Value index, std::span<const std::vector<Value>> alternatives, int64_t first_id);

// The results of each alternative of a node of the kind kBranch. They are a body, whose operands are the node's inputs.
// The last of those is the index.
std::vector<std::vector<Value>> AlternativesOf(const Node& branch);

}  // namespace tensord::core
