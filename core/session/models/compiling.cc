#include "core/session/models/compiling.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "core/models/definition.h"
#include "core/models/training/optimizers.h"
#include "core/models/weights.h"
#include "core/session/models/calling.h"

namespace tensord::core {

ObjectId CompileModel(ObjectEditor& objects, ObjectId model, const CompileChoices& choices) {
  CheckIsModel(objects.objects()[model]);
  const std::vector<std::string> outputs = OutputNamesOf(objects.scope(), model);
  Charge charge(objects.resources().memory);
  return CompileModel(objects, model, ReadCompilation(choices, outputs, charge));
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
  add_scalar(Optimizer::kLearningRate, DType::kFloat32,
             Optimizer(objects.objects(), optimizer).initial_learning_rate());
  AddMissingSlots(objects, model, optimizer);
  objects.Adopt(model, kOptimizerEdge, optimizer);
  return optimizer;
}

void AddMissingSlots(ObjectEditor& objects, ObjectId model, ObjectId optimizer) {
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

}  // namespace tensord::core
