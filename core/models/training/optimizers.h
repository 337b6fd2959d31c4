#pragma once

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "core/models/config.h"
#include "core/models/json.h"
#include "core/models/problems.h"
#include "core/models/tracing.h"

namespace tensord::core {

// The first that is set counts.
inline constexpr std::array<std::string_view, 3> kClippingOptions{"clipnorm", "global_clipnorm", "clipvalue"};

// Throws Error(kInvalidArgument) for an unknown class of optimizer or schedule.
void CheckOptimizer(Json& optimizer, Problems& problems);

struct OptimizerRule;

// One of a session's optimizers. Borrows `objects`.
class Optimizer {
 public:
  static constexpr std::string_view kIterations = "iterations";
  static constexpr std::string_view kLearningRate = "learning_rate";
  // With a schedule, each step sets both rates to the next one. They differ only after an assignment.
  static constexpr std::string_view kScheduledRate = "scheduled_learning_rate";
  // With a dynamic loss scale.
  static constexpr std::string_view kDynamicScale = "dynamic_scale";
  static constexpr std::string_view kStepCounter = "step_counter";

  struct Slot {
    Symbol variable;
    std::string_view name;
  };

  Optimizer(const ObjectGraph& objects, ObjectId id);

  // A member of its compilation, or null.
  const Json& setting(std::string_view name) const;
  // A number, or a schedule.
  const Json& given_learning_rate() const { return config_[kLearningRate]; }
  bool has_schedule() const;
  bool has_loss_scale() const;
  bool is_legacy() const;

  Symbol iterations() const { return Child(kIterations); }
  Symbol learning_rate() const { return Child(kLearningRate); }
  Symbol scheduled_rate() const { return Child(kScheduledRate); }
  Symbol dynamic_scale() const { return Child(kDynamicScale); }
  Symbol step_counter() const { return Child(kStepCounter); }

  // Those that it needs for these variables, in Keras's order.
  std::vector<Slot> SlotsFor(const std::vector<Symbol>& variables) const;
  // Empty if it has not been made.
  Symbol Find(const Slot& slot) const;

  // Adds to `tracing` the updates of one step down the gradient of `loss`. The slots must be there. Throws
  // Error(kFailedPrecondition) if it stands in for an optimizer that is not supported.
  void Minimize(Tracing& tracing, const Expr& loss, const std::vector<Symbol>& variables) const;

  // As Keras 3 reads it, with that rate unless it has a schedule. Throws Error(kFailedPrecondition) if Keras 3 would
  // make other steps.
  Json Serialize(double rate) const;

 private:
  std::vector<Expr> Gradients(const Tracing& tracing, const Expr& loss, const std::vector<Symbol>& variables) const;
  void Descend(Tracing& tracing, const std::vector<Symbol>& variables, std::vector<Expr> gradients) const;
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
