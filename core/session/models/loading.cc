#include "core/session/models/loading.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/files/stored_weights.h"
#include "core/models/files/upgrade.h"
#include "core/models/layer_description.h"
#include "core/models/training/optimizers.h"
#include "core/models/weights.h"
#include "core/ops/expr.h"
#include "core/session/models/calling.h"
#include "core/session/models/compiling.h"
#include "core/session/models/layer_editor.h"

namespace tensord::core {
namespace {

Json ReadDescription(const Archive& archive, Charge& charge) {
  Json description;
  try {
    description = ParseJson(archive.config, charge);
    charge.Grow(charge.bytes());  // Upgraded calls are longer.
    UpgradeModel(description, archive.keras_version);
  } catch (const Error& error) {
    throw error.At("the model's config");
  } catch (const Json::exception&) {
    throw InvalidArgument(
        "the model's config does not have the form that Keras gives it; use another copy of the file");
  }
  Problems problems(Problems::Origin::kFile);
  CheckLayerDescription(description, Settings(), problems);
  problems.ThrowIfAny();
  if (!MemberOf(description["config"], "layers").is_array()) {
    throw InvalidArgument("the file holds a single layer; save a Sequential or Functional model");
  }
  return description;
}

void AssignStored(ObjectEditor& objects, const Symbol& variable, const Tensor& value) {
  const Scope& scope = objects.scope();
  const OpContext context{scope.state().settings, scope.resources()};
  objects.editor().Assign(*variable.source,
                          scope.Evaluate(Cast({context, scope.Constant(value)}, variable.type().dtype).symbol()));
}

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

}  // namespace

LoadedModel LoadModel(ObjectEditor& objects, const Archive& archive, bool with_compilation) {
  Charge charge(objects.resources().memory);
  Json description = ReadDescription(archive, charge);
  Json compile_config = std::move(description["compile_config"]);
  LoadedModel model{LayerEditor(objects, LayerEditor::Weights::kAssignedByCaller).Create(std::move(description))};
  MatchWeights(objects.objects(), model.id, archive,
               [&](const Symbol& variable, const Tensor& value) { AssignStored(objects, variable, value); });
  if (with_compilation) LoadCompilation(objects, archive, std::move(compile_config), model);
  return model;
}

}  // namespace tensord::core
