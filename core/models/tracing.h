#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/models/json.h"
#include "core/objects/object_graph.h"
#include "core/ops/expr.h"

namespace tensord::core {

// Adds to a session what the first call of a layer makes.
class Builder {
 public:
  virtual ~Builder() = default;

  // `initializer` is only asked if the weight needs a first value.
  virtual Symbol AddWeight(ObjectId layer, std::string_view name, const TensorType& type, bool trainable,
                           FunctionRef<Initializer()> initializer) = 0;
  // From a checked description with `class_name` and `config`; or from null, a part that only groups weights.
  virtual ObjectId AddInnerLayer(ObjectId layer, std::string_view name, const Json& description) = 0;
  virtual void Redefine(ObjectId layer, Json definition) = 0;
};

// One run of layers over symbolic tensors: its mode, and what it gives besides the outputs. One thread uses it.
struct Tracing {
  // Keras's `_keras_mask`.
  struct Mask {
    Symbol of;  // Keeps the key alive.
    Expr value;
    // Attention takes the masks off its inputs. Keras has noted by then which layers get them as arguments, so only
    // those layers that look at the tensor miss them.
    bool detached = false;
  };
  struct Update {
    Expr variable;
    Expr value;
  };

  Expr Tensor(const Symbol& symbol) const { return {context, symbol}; }

  const ObjectGraph& objects;  // Shows what the builder adds.
  OpContext context;
  // Throws if the session is not to be changed.
  std::function<Builder&()> builder;
  bool training = false;
  bool wants_penalties = false;
  // The optimizer's step. Random layers derive their seeds from it, or else draw anew in each evaluation.
  Expr step;

  int64_t random_draws = 0;
  std::unordered_map<SymbolKey, Mask> masks;
  std::vector<Update> updates;
  std::vector<Expr> penalties;
  std::unordered_set<SymbolKey> penalized;
  std::unordered_map<SymbolKey, const Json*> constraints;
  bool differs_from_keras_3 = false;  // A layer from Keras 2 behaved as none does now.
};

}  // namespace tensord::core
