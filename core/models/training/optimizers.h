#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "core/models/config.h"
#include "core/models/json.h"
#include "core/models/problems.h"
#include "core/models/tracing.h"

namespace tensord::core {

// Throws Error(kInvalidArgument) for an unknown class.
void CheckOptimizer(Json& optimizer, Problems& problems);

struct OptimizerRule;

// One of a session's optimizers. Borrows `objects`.
class Optimizer {
 public:
  static constexpr std::string_view kIterations = "iterations";
  static constexpr std::string_view kLearningRate = "learning_rate";

  struct Slot {
    Symbol variable;
    std::string_view name;
  };

  Optimizer(const ObjectGraph& objects, ObjectId id);

  // The rate that it was made with.
  double initial_learning_rate() const { return config_.Number(kLearningRate); }
  Symbol iterations() const { return Child(kIterations); }
  Symbol learning_rate() const { return Child(kLearningRate); }

  // Those that it needs for these variables, in Keras's order.
  std::vector<Slot> SlotsFor(const std::vector<Symbol>& variables) const;
  // Empty if it has not been made.
  Symbol Find(const Slot& slot) const;

  // Adds to `tracing` the updates of one step down the gradient of `loss`. The slots must be there.
  void Minimize(Tracing& tracing, const Expr& loss, const std::vector<Symbol>& variables) const;

 private:
  Symbol Child(std::string_view name) const { return objects_[objects_.FindChild(id_, name)].variable; }

  const ObjectGraph& objects_;
  ObjectId id_;
  std::shared_ptr<const Definition> definition_;
  const OptimizerRule& rule_;
  Config config_;
};

// What a slot, and the arithmetic of an update, has for a variable of that dtype.
inline DType SlotDType(DType variable) { return variable == DType::kFloat64 ? variable : DType::kFloat32; }

}  // namespace tensord::core
