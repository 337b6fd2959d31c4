#pragma once

#include <optional>
#include <vector>

#include "core/graph/graph.h"
#include "core/kernels/layout.h"

namespace tensord::core {

// The views that lead to a value from the nearest node behind it that is something else. Sizes must be known.
class ViewChain {
 public:
  explicit ViewChain(Value x);
  // Only reshapes and transpositions, which keep each element once and let its gradient through.
  static ViewChain OfRearrangements(Value x);

  Value base() const { return base_; }
  const std::vector<const Node*>& views() const { return views_; }

  // These views and then the `later` ones, whose base has the shape that these end in.
  ViewChain Then(const ViewChain& later) const;

  // The same views of another tensor of the base's shape, but for those that only give it another gradient.
  Value Apply(Value x) const;
  // The reverse, for rearrangements.
  Value Undo(Value x) const;

  // Where the elements lie in the base, if strides can say that.
  std::optional<Layout> layout() const;
  // Whether they are all of the base's elements, in the same order.
  bool IsPlain() const;
  // Whether a gradient may be stopped or changed on the way. The base may also be a view, if there were very many.
  bool MaySteerGradients() const;

 private:
  ViewChain(Value x, bool (*belongs)(const Node&));

  Value base_;
  std::vector<const Node*> views_;  // From the last to the first.
};

// For views of a cast: the same views of what was cast. Otherwise an empty Value.
Value BeforeCast(Value x);

}  // namespace tensord::core
