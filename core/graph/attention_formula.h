#pragma once

#include <optional>
#include <vector>

#include "core/graph/graph.h"
#include "core/graph/view_chain.h"

namespace tensord::core {

// Attention as code spells it out: a product, perhaps scaled, capped, biased and masked, then a softmax and another
// product, with any reshapes, transpositions and changes of precision between them.
struct AttentionFormula {
  // If `product` is the end of one. Sizes must be known.
  static std::optional<AttentionFormula> EndingIn(Value product);

  // Of the shape of the softmax, as are the bias and the masks.
  Value shares;
  Value first_product;
  ViewChain from_first_product;
  Value second_product;
  size_t shares_factor;  // Which factor of the second product the shares become, and by what views.
  ViewChain to_second_product;

  Value scale;
  Value cap;
  Value hidden;
  Value bias;
  std::vector<Value> masks;
  bool zeroes_hidden = false;

  std::vector<const Node*> interior;  // From the first product to just before the second.
  std::vector<Value> parameters;      // The other floats that those read, but for the factors.
};

}  // namespace tensord::core
