#pragma once

#include <cstdint>
#include <vector>

#include "core/graph/graph.h"

namespace tensord::core {

// Which keys each query sees: those that pass all of these tests. Each tensor has the shape of the logits.
struct KeyVisibility {
  // rank <= limit, in float64, where the one varies only by key and group and the other not by key.
  struct Bound {
    Value ranks;
    Value limits;
  };

  bool empty() const { return masks.empty() && bounds.empty(); }

  std::vector<Value> masks;
  std::vector<Bound> bounds;
};

// softmax(logits) @ values, for logits of (groups..., queries..., keys) that follow from queries . keys as LogitRule
// says. It computes in float32, in memory that is linear in the queries and the keys. Sizes are known, and none is
// zero.
struct Attention {
  Value queries;  // (groups..., queries..., depth)
  Value keys;     // (groups..., keys, depth). These and the values may have 16 bits.
  Value values;
  Value scale;  // This and the next two are scalars.
  Value cap;    // Or empty.
  Value hidden;
  Value bias;  // Or empty.
  KeyVisibility visibility;
  bool zeroes_hidden = false;
};

// (groups..., queries..., the values' depth). Only the queries, keys and values get gradients.
Value Attend(const Attention& attention);

}  // namespace tensord::core
