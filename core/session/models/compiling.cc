#include "core/session/models/compiling.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/training/optimizers.h"
#include "core/models/training/schedules.h"
#include "core/models/weights.h"
#include "core/session/models/calling.h"

namespace tensord::core {
namespace {

void MakeSlots(ObjectEditor& objects, ObjectId model, ObjectId optimizer) {
  const Optimizer rule(objects.objects(), optimizer);
  for (const Optimizer::Slot& slot : rule.SlotsFor(TrainableWeights(objects.objects(), model))) {
    if (rule.Find(slot).source) continue;
    const Source& variable = *slot.variable.source;
    const ObjectId made = objects.CreateVariable({.name = fmt::format("{}/{}", variable.name, slot.name),
                                                  .type = {SlotDType(variable.types[0].dtype), variable.types[0].shape},
                                                  .trainable = false,
                                                  .initializer = Initializer()});
    objects.AdoptSlot({optimizer, objects.objects().FindVariable(variable), std::string(slot.name)}, made);
  }
}

void CheckScheduleIsFollowed(const State& state, const Optimizer& optimizer) {
  if (!optimizer.has_schedule()) return;
  const auto rate_in = [&](const Symbol& variable) {
    return std::get<Tensor>(state.ValueOf(*variable.source)).at(0).ToDouble();
  };
  if (rate_in(optimizer.learning_rate()) == rate_in(optimizer.scheduled_rate())) return;
  throw FailedPrecondition(
      "the optimizer's learning_rate follows the schedule {}, but has been set to {:g}; compile with a fixed rate, or "
      "assign it the optimizer's {} to go on with the schedule",
      TextOf(optimizer.given_learning_rate(), "class_name"), rate_in(optimizer.learning_rate()),
      Optimizer::kScheduledRate);
}

}  // namespace

CompiledModel DescribeForCompiling(const Scope& scope, ObjectId model) {
  const ObjectGraph& objects = scope.state().objects;
  CompiledModel described{.outputs = OutputNamesOf(scope, model),
                          .keras_version = std::string(TextOf(objects[model].definition->config(), "keras_version"))};
  for (const ObjectId id : LayersWithin(objects, model)) {
    const Object& layer = objects[id];
    if (!layer.definition) continue;
    // Keras goes by the global policy, of which a model keeps no other trace.
    described.wants_loss_scale |= TextOf(layer.definition->config(), "dtype") == "mixed_float16";
    described.trains_embedding |= layer.definition->class_name() == "Embedding" && !layer.frozen;
  }
  return described;
}

ObjectId CompileModel(ObjectEditor& objects, ObjectId model, const CompileChoices& choices) {
  CheckIsModel(objects.objects()[model]);
  Charge charge(objects.resources().memory);
  return CompileModel(objects, model, ReadCompilation(choices, DescribeForCompiling(objects.scope(), model), charge));
}

ObjectId CompileModel(ObjectEditor& objects, ObjectId model, Json compilation) {
  const ObjectId optimizer = objects.Create(
      {.kind = ObjectKind::kOptimizer,
       .definition = std::make_shared<const Definition>(std::move(compilation), objects.resources().memory)});
  const auto add_scalar = [&](std::string_view name, DType dtype, Scalar value) {
    objects.Link(optimizer, name,
                 objects.CreateVariable({.name = std::string(name),
                                         .type = {dtype, {}},
                                         .trainable = false,
                                         .initializer = Initializer::FromConfig("Constant", {{value}})}));
  };
  add_scalar(Optimizer::kIterations, DType::kInt64, 0);
  const Optimizer made(objects.objects(), optimizer);
  const Json& given = made.given_learning_rate();
  const double rate =
      made.has_schedule() ? EvaluateSchedule(objects.scope(), given, 0).at(0).ToDouble() : given.get<double>();
  add_scalar(Optimizer::kLearningRate, DType::kFloat32, rate);
  if (made.has_schedule()) add_scalar(Optimizer::kScheduledRate, DType::kFloat32, rate);
  if (made.has_loss_scale()) {
    add_scalar(Optimizer::kStepCounter, DType::kInt64, 0);
    add_scalar(Optimizer::kDynamicScale, DType::kFloat32, made.setting("loss_scale")["initial_scale"].get<double>());
  }
  MakeSlots(objects, model, optimizer);
  objects.Adopt(model, kOptimizerEdge, optimizer);
  return optimizer;
}

Tensor EvaluateSchedule(const Scope& scope, const Json& schedule, int64_t steps) {
  const OpContext context{scope.state().settings, scope.resources()};
  const Expr rate = ScheduledRate(schedule, Op(context, "array", {steps, DType::kInt64}));
  return std::get<Tensor>(scope.Evaluate(rate.symbol()));
}

void AddMissingSlots(ObjectEditor& objects, ObjectId model, ObjectId optimizer) {
  CheckScheduleIsFollowed(objects.scope().state(), Optimizer(objects.objects(), optimizer));
  MakeSlots(objects, model, optimizer);
}

}  // namespace tensord::core
