#pragma once

#include <optional>
#include <vector>

#include "core/graph/attention_formula.h"
#include "core/graph/graph.h"

namespace tensord::core {

// The same value as a formula's second product, by the primitive of attention.h.
struct FusedAttention {
  // Nothing if the formula's axes do not line up as queries and keys, or the kernel does not suit.
  static std::optional<FusedAttention> Of(const AttentionFormula& formula);

  Value result;
  // What it takes the queries, keys and values from. It reads each through a node of its own, which can be asked for
  // a gradient.
  std::vector<Value> operands;
  std::vector<Value> stand_ins;
  std::vector<const Node*> bypassed;   // Besides the formula's interior. Their gradients are left out.
  bool merges_steered_copies = false;  // It takes for one some keys or values that have gradients of their own.
};

}  // namespace tensord::core
