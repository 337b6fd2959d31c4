#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/graph/body.h"
#include "core/graph/graph.h"

namespace tensord::core {

// A recurrence, written once for all its steps. Its body is whatever leads from the bindings' inner values to
// `next_states` and `collected`. Any other value that the body reads is computed once, before the first step.
struct Loop {
  using Binding = Body::Binding;

  // Each binds a new inner value and returns it.
  Value AddState(Value initial);
  std::vector<Value> AddStates(std::span<const Value> initial);
  Value AddSequence(Value sequence);

  Dim steps;
  bool reversed = false;        // Goes through sequences, and fills what is collected, from the last index down.
  std::vector<Binding> states;  // The inner value is the outer one at first, and then the previous step's next state.
  std::vector<Binding> sequences;   // It is the step's slice along the first axis, whose size is `steps`.
  std::vector<Binding> invariants;  // It is the outer one at every step.
  std::vector<Value> next_states;   // One for each state, and of its type.
  std::vector<Value> collected;
  // Where the nodes that were written for the body begin, if that is known. Its broadcasts then stay inside it.
  int64_t first_id = INT64_MAX;
  // It ends as soon as its first state, a bool scalar, is false. So it may take no step, and all that was written for
  // the body stays inside it. It has no sequences and collects nothing.
  bool is_conditional = false;
};

struct LoopResults {
  std::vector<Value> final_states;
  std::vector<Value> collected;  // The values at each step, stacked along a new first axis.
};

// Adds the loop to the graph as one primitive, whatever the number of steps.
LoopResults Scan(const Loop& loop);
// The same for a loop that takes steps, as a primitive of the kind kLoop that has a gradient of its own.
const Node& AddLoop(const Primitive& primitive, const Loop& loop);

// The loop that a node of the kind kLoop runs. Its inputs are the outer values of the states, sequences and invariants,
// in that order, and the body's only leaves are their inner values: inputs at the same positions.
//
// Its results are the final states, and then the histories of `collected`. Besides what was asked for, that has what
// the gradient recalls: the states and the matrix products. A plan computes just the results that it reads.
Loop LoopOf(const Node& scan);

// What one of the values that it collects is at each step, stacked.
Value History(const Node& scan, Value inner);

}  // namespace tensord::core
