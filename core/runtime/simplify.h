#pragma once

#include <span>
#include <vector>

#include "core/graph/graph.h"

namespace tensord::core {

// The part of a graph that some outputs need, with each distinct computation once. Operations refer to earlier ones by
// position. One whose node has a value is a constant, and has no inputs.
struct Dag {
  struct Operation {
    const Node* node;
    std::vector<int> inputs;
  };

  std::vector<Operation> operations;
  std::vector<int> outputs;
};

// Drops what is unused, and views that change nothing; merges nodes that compute the same.
Dag Simplify(std::span<const Value> outputs, const Cancellation& cancellation);

}  // namespace tensord::core
