#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "core/base/cancellation.h"
#include "core/kernels/layout.h"
#include "core/runtime/simplify.h"

namespace tensord::core {

// Decides which operations of a Dag get a buffer, and which are computed on the way to another's.
//
// A view is never computed unless something needs its elements in a row: readers go through its layout to its base.
// An element-wise operation joins the group of its readers if they are all in one. A group is one step of the plan; it
// ends in a stored operation, which may be a reduction, or may begin with a matrix product or another kernel that takes
// an epilogue. One that must be stored can still join the first group to read it, as a *side result* of that step.
// Borrows the Dag.
class Fusion {
 public:
  // The operation whose buffer holds another's elements, and where in it they are.
  struct Placement {
    int base;
    Layout layout;
    bool whole;  // They are all of the base's elements, in the same order.
  };

  Fusion(const Dag& dag, const Cancellation& cancellation);

  const Placement& placement(int operation) const { return operations_[operation].placement; }
  // Where a kernel reads that input: at its placement if it can, and otherwise in its own buffer.
  Placement InputPlacement(int reader, size_t input) const;
  // Where a group reads this operand. A large transposition has its own buffer, since it is fast only in squares.
  Placement OperandPlacement(int operation) const;

  // The operation whose buffer holds just this one's elements, for a reader that needs them in a row.
  int Holder(int operation) const { return placement(operation).whole ? placement(operation).base : operation; }

  bool stored(int operation) const { return operations_[operation].stored; }
  bool ends_group(int operation) const { return !operations_[operation].members.empty(); }
  // The member of a group that the others are the epilogue of, or else its root.
  int Head(int root) const { return operations_[root].head.value_or(root); }
  // For the root of a group: those that are computed with it, in order, ending with itself.
  std::vector<int> Members(int root) const {
    return {operations_[root].members.rbegin(), operations_[root].members.rend()};
  }

 private:
  // A group has the number of its root, and so of its turn.
  static constexpr int kNoGroup = std::numeric_limits<int>::max();

  struct State {
    Placement placement;
    bool stored = false;
    int wanted_by = kNoGroup;  // The first group that reads all its elements, in order.
    int needed_by = kNoGroup;  // The first of all others that read it.
    std::vector<int> members;
    std::optional<int> head;
  };

  const Node& node(int operation) const { return *dag_.operations[operation].node; }
  Placement Place(int operation) const;
  bool CanJoin(int operation, int group) const;
  void DemandInputs(int operation, int group);
  void ReadInGroup(int operation, int group);
  void StoreFor(int operation, int group);
  Placement OwnBuffer(int operation) const;

  const Dag& dag_;
  std::vector<State> operations_;
};

}  // namespace tensord::core
