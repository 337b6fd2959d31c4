#include "core/session/models/stored_compilation.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/files/stored_optimizer.h"
#include "core/models/training/compilation.h"
#include "core/models/training/optimizers.h"
#include "core/models/weights.h"
#include "core/ops/expr.h"
#include "core/session/models/calling.h"
#include "core/session/models/compiling.h"

namespace tensord::core {
namespace {

// Keras 2 orders it differently, and without the learning rate.
bool RestoreOptimizer(ObjectEditor& objects, ObjectId model, ObjectId id, const std::vector<Tensor>& state) {
  const Optimizer optimizer(objects.objects(), id);
  std::vector variables{optimizer.iterations(), optimizer.learning_rate()};
  if (state.size() > variables.size()) {  // Or else it has never made a step.
    for (const Optimizer::Slot& slot : optimizer.SlotsFor(TrainableWeights(objects.objects(), model))) {
      variables.push_back(optimizer.Find(slot));
    }
  }
  const auto fits = [](const Symbol& variable, const Tensor& value) {
    return ToInts(variable.type().shape) == value.sizes();
  };
  if (!std::ranges::equal(variables, state, fits)) return false;
  objects.InitializeNew();
  for (size_t i = 0; i < state.size(); ++i) AssignStored(objects, variables[i], state[i]);
  return true;
}

}  // namespace

void AssignStored(ObjectEditor& objects, const Symbol& variable, const Tensor& value) {
  const Scope& scope = objects.scope();
  const OpContext context{scope.state().settings, scope.resources()};
  objects.editor().Assign(*variable.source,
                          scope.Evaluate(Cast({context, scope.Constant(value)}, variable.type().dtype).symbol()));
}

// A model whose training settings are not supported still predicts.
void LoadCompilation(ObjectEditor& objects, const Archive& archive, Json stored, LoadedModel& model) {
  Charge charge(objects.resources().memory);
  Json compilation;
  std::vector<Tensor> state;
  const std::vector<std::string> outputs = OutputNamesOf(objects.scope(), model.id);
  try {
    if (!archive.training_config.empty()) stored = ParseJson(archive.training_config, charge);
    if (stored.empty()) return;
    charge.Grow(Footprint(stored) * std::ssize(outputs));
    compilation = ReadCompilation(stored, outputs, model.warnings);
    state = StoredOptimizerState(archive);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    model.warnings.push_back(fmt::format("the model is left uncompiled: {}", error.what()));
    return;
  }
  const ObjectId optimizer = CompileModel(objects, model.id, std::move(compilation));
  if (!state.empty() && !RestoreOptimizer(objects, model.id, optimizer, state)) {
    model.warnings.emplace_back("the optimizer starts afresh, since its saved state has another form than in Keras 3");
  }
}

void AddOptimizer(const Scope& scope, ObjectId model, ObjectId id, Json& description, Archive& archive) {
  const State& state = scope.state();
  const Optimizer optimizer(state.objects, id);
  const auto value_of = [&](const Symbol& variable) { return std::get<Tensor>(state.ValueOf(*variable.source)); };
  std::vector values{value_of(optimizer.iterations()), value_of(optimizer.learning_rate())};
  for (const Optimizer::Slot& slot : optimizer.SlotsFor(TrainableWeights(state.objects, model))) {
    if (const Symbol variable = optimizer.Find(slot); variable.source) {
      values.push_back(value_of(variable));
    } else {  // The layer has been unfrozen since the last step.
      const TensorType& type = slot.variable.type();
      Tensor& zeros = values.emplace_back(scope.resources().memory, SlotDType(type.dtype), ToInts(type.shape));
      std::ranges::fill(zeros.mutable_span(), std::byte{0});
    }
  }
  for (size_t i = 0; i < values.size(); ++i) archive.datasets.emplace(OptimizerVariablePath(i), values[i]);

  const bool has_keys = MemberOf(description["config"], "output_layers").is_object();
  description["compile_config"] =
      SerializeCompilation(state.objects[id].definition->json(), values[1].at(0).ToDouble(),
                           has_keys ? InferenceFunction(scope, model).output_names() : std::vector<std::string>());
}

}  // namespace tensord::core
