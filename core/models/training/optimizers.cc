#include "core/models/training/optimizers.h"

#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <utility>

#include "core/models/definition.h"
#include "core/models/keras_version.h"
#include "core/models/training/keras_class.h"
#include "core/models/training/loss_scale.h"
#include "core/models/training/penalties.h"
#include "core/models/training/schedules.h"

namespace tensord::core {

// What the update of one variable has to hand.
struct VariableStep {
  Expr Slot(std::string_view name) const { return tracing.Tensor(optimizer.Find({variable, name})); }
  Expr Assign(std::string_view name, const Expr& value) const {
    tracing.updates.push_back({Slot(name), value});
    return value;
  }
  Expr Constant(std::string_view option) const {
    return Op(tracing.context, "array", {config.Number(option), gradient.dtype()});
  }

  Tracing& tracing;
  const Optimizer& optimizer;
  const Config& config;
  Symbol variable;
  Expr gradient;
  Expr rate;
  Expr number;  // Of this step, from 1.
};

namespace {

// Keras makes the slots of a group for one variable after another.
using SlotGroups = std::vector<std::vector<std::string_view>>;

Expr Sgd(const VariableStep& step) {
  const double momentum = step.config.Number("momentum");
  Expr descent = step.gradient * step.rate;
  if (momentum == 0) return descent;
  const Expr velocity = step.Assign("momentum", step.Slot("momentum") * momentum - descent);
  return step.config.Flag("nesterov") ? descent - velocity * momentum : -velocity;
}

SlotGroups SgdSlots(const Config& config) {
  return config.Number("momentum") != 0 ? SlotGroups{{"momentum"}} : SlotGroups();
}

Expr Adam(const VariableStep& step) {
  const auto average = [&](std::string_view name, const Expr& target, std::string_view beta) {
    const Expr before = step.Slot(name);
    return step.Assign(name, before + (target - before) * (1 - step.config.Number(beta)));
  };
  const auto correction = [&](std::string_view beta) { return 1 - Op("power", {step.Constant(beta), step.number}); };
  const Expr momentum = average("momentum", step.gradient, "beta_1");
  Expr velocity = average("velocity", Square(step.gradient), "beta_2");
  if (step.config.Flag("amsgrad")) velocity = step.Assign("velocity_hat", Maximum(step.Slot("velocity_hat"), velocity));
  const Expr rate = step.rate * Sqrt(correction("beta_2")) / correction("beta_1");
  return momentum * rate / (Sqrt(velocity) + step.config.Number("epsilon"));
}

SlotGroups AdamSlots(const Config& config) {
  SlotGroups groups(1);
  groups.front() = {"momentum", "velocity"};
  if (config.Flag("amsgrad")) groups.push_back({"velocity_hat"});
  return groups;
}

// Of RMSprop.
bool AddsEpsilonAfterRoot(const Optimizer& optimizer, const Config& config) {
  return optimizer.is_legacy() && config.Number("momentum") == 0;
}

Expr RmsProp(const VariableStep& step) {
  const double rho = step.config.Number("rho");
  const auto average = [&](std::string_view name, const Expr& target) {
    return step.Assign(name, rho * step.Slot(name) + (1 - rho) * target);
  };
  Expr spread = average("velocity", Square(step.gradient));
  if (step.config.Flag("centered")) spread = spread - Square(average("average_gradient", step.gradient));
  const double epsilon = step.config.Number("epsilon");
  const Expr root = AddsEpsilonAfterRoot(step.optimizer, step.config) ? Sqrt(spread) + epsilon : Sqrt(spread + epsilon);
  const Expr descent = step.rate * step.gradient / root;
  const double momentum = step.config.Number("momentum");
  return momentum > 0 ? step.Assign("momentum", momentum * step.Slot("momentum") + descent) : descent;
}

SlotGroups RmsPropSlots(const Config& config) {
  SlotGroups groups{{"velocity"}};
  if (config.Number("momentum") > 0) groups.push_back({"momentum"});
  if (config.Flag("centered")) groups.push_back({"average_gradient"});
  return groups;
}

void ClipGradients(const Config& config, std::vector<Expr>& gradients) {
  if (const double norm = config.Number("clipnorm"); norm > 0) {
    for (Expr& gradient : gradients) gradient = gradient * (norm / Maximum(Sqrt(Sum(Square(gradient))), norm));
  } else if (const double total = config.Number("global_clipnorm"); total > 0) {
    Expr squares = 0;
    for (const Expr& gradient : gradients) squares = squares + Sum(Square(gradient));
    const Expr scale = total / Maximum(Sqrt(squares), total);
    for (Expr& gradient : gradients) gradient = gradient * Cast(scale, gradient.dtype());
  } else if (const double most = config.Number("clipvalue"); most > 0) {
    for (Expr& gradient : gradients) gradient = Clip(gradient, -most, most);
  }
}

}  // namespace

struct OptimizerRule {
  Expr (*descent)(const VariableStep&);  // What to take off the variable.
  SlotGroups (*slots)(const Config&);
};

namespace {

const KerasModule<OptimizerRule>& Optimizers() {
  static const KerasModule<OptimizerRule> module = [] {
    const std::string common =
        " name:text=null clipnorm:number=null global_clipnorm:number=null clipvalue:number=null "
        "loss_scale_factor:number=null use_ema==false ema_momentum=0.99 ema_overwrite_frequency=null "
        "gradient_accumulation_steps==null weight_decay:number=";
    const std::string adam =
        "learning_rate:float32=0.001 beta_1:fraction=0.9 beta_2:fraction=0.999 epsilon=1e-7 amsgrad=false";
    const std::string rms =
        "learning_rate:float32=0.001 rho:fraction=0.9 momentum:fraction=0 epsilon=1e-7 centered=false";
    return KerasModule<OptimizerRule>{
        "optimizer",
        {{"SGD",
          "",
          "learning_rate:float32=0.01 momentum:fraction=0 nesterov=false" + common + "null",
          {Sgd, SgdSlots}},
         {"Adam", "", adam + common + "null", {Adam, AdamSlots}},
         {"AdamW", "", adam + common + "0.004", {Adam, AdamSlots}},
         {"RMSprop", "", rms + common + "null", {RmsProp, RmsPropSlots}}}};
  }();
  return module;
}

const KerasClass<OptimizerRule>& ClassOf(const Definition& compilation) {
  return Optimizers().Find(Identifier(MemberOf(compilation.json(), "optimizer")));
}

}  // namespace

void CheckOptimizer(Json& optimizer, Problems& problems) {
  const KerasClass<OptimizerRule>& kind = Optimizers().Find(Identifier(optimizer));
  Json schedule = MemberOf(Identifier(optimizer).config, Optimizer::kLearningRate);
  if (schedule.is_object()) optimizer["config"].erase(Optimizer::kLearningRate);
  CheckKerasObject(optimizer, "keras.optimizers", kind.name, kind.options, problems);
  if (!schedule.is_object()) return;
  CheckSchedule(schedule, problems);
  optimizer["config"][Optimizer::kLearningRate] = std::move(schedule);
}

Optimizer::Optimizer(const ObjectGraph& objects, ObjectId id)
    : objects_(objects),
      id_(id),
      definition_(objects[id].definition),
      rule_(ClassOf(*definition_).behaviour),
      config_(MemberOf(MemberOf(definition_->json(), "optimizer"), "config"), ClassOf(*definition_).options) {}

const Json& Optimizer::setting(std::string_view name) const { return MemberOf(definition_->json(), name); }
bool Optimizer::has_schedule() const { return given_learning_rate().is_object(); }
bool Optimizer::has_loss_scale() const { return setting("loss_scale").is_object(); }
bool Optimizer::is_legacy() const { return setting("legacy") == true; }

std::vector<Optimizer::Slot> Optimizer::SlotsFor(const std::vector<Symbol>& variables) const {
  std::vector<Slot> slots;
  for (const std::vector<std::string_view>& group : rule_.slots(config_)) {
    for (const Symbol& variable : variables) {
      for (const std::string_view name : group) slots.push_back({variable, name});
    }
  }
  return slots;
}

Symbol Optimizer::Find(const Slot& slot) const {
  const ObjectId found = objects_.FindSlot({id_, objects_.FindVariable(*slot.variable.source), std::string(slot.name)});
  return found != kNoObject ? objects_[found].variable : Symbol();
}

void Optimizer::Minimize(Tracing& tracing, const Expr& loss, const std::vector<Symbol>& variables) const {
  if (const std::string_view reason = TextOf(definition_->json(), "untrainable"); !reason.empty()) {
    throw FailedPrecondition("the model cannot be trained with its file's optimizer, so compile it again: {}", reason);
  }
  const std::vector<Expr> gradients = Gradients(tracing, loss, variables);
  const size_t earlier_updates = tracing.updates.size();
  Descend(tracing, variables, gradients);

  const Expr steps = tracing.Tensor(iterations());
  Expr next = steps + 1;
  if (has_loss_scale()) {  // A step that overflows is skipped, though Keras 2 counts it.
    const Expr is_finite = AllFinite(gradients);
    for (Tracing::Update& update : std::span(tracing.updates).subspan(earlier_updates)) {
      update.value = Where(is_finite, update.value, update.variable);
    }
    const bool is_keras_2 = KerasVersion::Parse(TextOf(definition_->json(), "keras_version")).is_keras_2();
    if (!is_keras_2) next = Where(is_finite, next, steps);
    DynamicLossScale{setting("loss_scale"), is_keras_2, tracing.Tensor(dynamic_scale()), tracing.Tensor(step_counter())}
        .Adapt(tracing, is_finite);
  }
  tracing.updates.push_back({steps, next});
  if (!has_schedule()) return;
  const Expr next_rate = ScheduledRate(given_learning_rate(), next);
  for (const Symbol& rate : {learning_rate(), scheduled_rate()}) {
    tracing.updates.push_back({tracing.Tensor(rate), next_rate});
  }
}

std::vector<Expr> Optimizer::Gradients(const Tracing& tracing, const Expr& loss,
                                       const std::vector<Symbol>& variables) const {
  std::vector<Expr> weights;
  weights.reserve(variables.size());
  for (const Symbol& variable : variables) weights.push_back(tracing.Tensor(variable));
  // Scaling keeps small gradients from vanishing in float16.
  Expr scale = has_loss_scale() ? tracing.Tensor(dynamic_scale()) : Expr();
  if (const double factor = config_.Number("loss_scale_factor"); factor > 0) scale = factor;
  std::vector<Expr> gradients = Op("gradients", {scale ? loss * scale : loss, weights}).Items();
  for (Expr& gradient : gradients) gradient = scale ? AtLeastFloat32(gradient) / scale : AtLeastFloat32(gradient);
  return gradients;
}

void Optimizer::Descend(Tracing& tracing, const std::vector<Symbol>& variables, std::vector<Expr> gradients) const {
  ClipGradients(config_, gradients);
  const Expr steps = tracing.Tensor(iterations());
  const Expr number = steps + 1;
  // The variable may be out of date, since `iterations` can be assigned or restored without it.
  const Expr rate = has_schedule() ? ScheduledRate(given_learning_rate(), steps) : tracing.Tensor(learning_rate());
  for (size_t i = 0; i < variables.size(); ++i) {
    const Expr weight = tracing.Tensor(variables[i]);
    const DType dtype = gradients[i].dtype();
    const VariableStep step{
        tracing, *this, config_, variables[i], gradients[i], Cast(rate, dtype), Cast(number, dtype)};
    Expr value = Cast(weight, dtype);
    if (config_.Has("weight_decay")) value = value - value * config_.Number("weight_decay") * step.rate;
    value = value - rule_.descent(step);
    if (const auto constraint = tracing.constraints.find(variables[i]); constraint != tracing.constraints.end()) {
      value = Constrain(*constraint->second, value);
    }
    tracing.updates.push_back({weight, Cast(value, weight.dtype())});
  }
}

Json Optimizer::Serialize(double rate) const {
  if (rule_.descent == RmsProp && AddsEpsilonAfterRoot(*this, config_)) {
    throw FailedPrecondition(
        "Keras 2's legacy RMSprop adds epsilon after the root, so Keras 3 would make other steps; save the model "
        "without its optimizer, or compile it again");
  }
  Json optimizer = setting("optimizer");
  Json& config = optimizer["config"];
  if (!has_schedule()) config[kLearningRate] = rate;
  for (bool clips = false; const std::string_view option : kClippingOptions) {  // Keras 3 refuses more than one.
    if (clips || config_.Number(option) <= 0) config.erase(option);
    clips = clips || config.contains(option);
  }
  return has_loss_scale() ? WrapInLossScale(std::move(optimizer), setting("loss_scale")) : optimizer;
}

}  // namespace tensord::core
