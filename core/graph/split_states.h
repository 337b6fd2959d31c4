#pragma once

#include <span>
#include <vector>

#include "core/graph/scan.h"

namespace tensord::core {

// A language model takes its cache apart at each step, updates a row of each part, and stacks the parts again. Such a
// state becomes one state for each part, which the loop can then update in place.
class SplitStates {
 public:
  // Changes the loop's states. The first keep their places unless they are split.
  explicit SplitStates(Loop& loop);

  // The final values of the states as they were, given those of the loop's new ones.
  std::vector<Value> Rejoin(std::span<const Value> finals) const;

 private:
  std::vector<Value> joined_;  // The next value of each state that was split, and an empty one for the others.
};

}  // namespace tensord::core
