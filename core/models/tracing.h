#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/models/definition.h"
#include "core/models/dialect.h"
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
  // A variable that begins at zero and is no weight. Its name is that of StateName.
  virtual Symbol AddState(ObjectId layer, std::string_view name, const TensorType& type) = 0;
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
    bool detached = false;  // See Dialect::attention_detaches_masks.
  };
  struct Update {
    Symbol key() const { return variable.symbol(); }

    Expr variable;
    Expr value;
  };

  // That of the outermost call.
  void SetMode(bool trains) { training = is_for_training = trains; }
  // The one that a layer was loaded with, if it counts in this run. Training and saving go by the file alone.
  std::optional<Precision> PrecisionOf(const Definition& layer) const {
    return is_for_training || is_compared ? std::nullopt : layer.precision();
  }

  Expr Tensor(const Symbol& symbol) const { return {context, symbol}; }
  // With what the run has assigned to it so far, as when a layer is called twice. No gradient flows back through that.
  Expr Latest(const Expr& variable) const {
    const auto found = std::ranges::find(updates, variable.symbol(), &Update::key);
    return found != updates.end() ? Op("stop_gradient", {found->value}) : variable;
  }
  void Assign(const Expr& variable, const Expr& value) {
    const auto found = std::ranges::find(updates, variable.symbol(), &Update::key);
    (found != updates.end() ? *found : updates.emplace_back(Update{variable})).value = value;
  }

  const ObjectGraph& objects;  // Shows what the builder adds.
  OpContext context;
  // Throws if the session is not to be changed.
  std::function<Builder&()> builder;
  std::optional<Dialect> as_if;  // In place of each layer's own.
  // The graph is only compared, so formulas that differ just in rounding and in gradients should be the same.
  bool is_compared = false;
  bool training = false;  // A node of a model may change it.
  bool is_for_training = false;
  bool wants_penalties = false;
  // The optimizer's step. Random layers derive their seeds from it, or else draw anew in each evaluation.
  Expr step;

  int64_t random_draws = 0;
  std::unordered_map<SymbolKey, Mask> masks;
  // What the layer that returned last took from the masks of its inputs, as the argument that would do the same.
  Keyword found_mask;
  std::vector<Update> updates;
  std::vector<Expr> penalties;
  std::unordered_set<SymbolKey> penalized;
  std::unordered_map<SymbolKey, const Json*> constraints;
  bool differs_from_keras_3 = false;  // A layer did what Keras 3 has no config for.
};

}  // namespace tensord::core
