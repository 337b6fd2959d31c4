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

using Slots = std::vector<Optimizer::Slot>;

// The variables of an optimizer that a file has values for, and those values.
struct SavedState {
  std::vector<Symbol> variables;
  std::vector<Tensor> values;
};

// Keras 3 has the step, the learning rate unless there is a schedule, and the slots.
SavedState StateOfKeras3(const Optimizer& optimizer, const Slots& slots, std::vector<Tensor> values) {
  std::vector<Symbol> variables;
  // Before them, a LossScaleOptimizer has an unused step and rate of its own, and two more once it is built.
  constexpr size_t kUnused = 2;
  if (optimizer.has_loss_scale() && values.size() > kUnused) {
    values.erase(values.begin(), values.begin() + kUnused);
    if (values.size() > 2) variables = {optimizer.step_counter(), optimizer.dynamic_scale()};
  }
  variables.push_back(optimizer.iterations());
  if (!optimizer.has_schedule()) variables.push_back(optimizer.learning_rate());
  if (values.size() > variables.size()) {  // Or else it has never made a step.
    for (const Optimizer::Slot& slot : slots) variables.push_back(optimizer.Find(slot));
  }
  return {std::move(variables), std::move(values)};
}

// Keras 2 has the step, except in the oldest RMSprop, and the slots. It saves no loss scale.
SavedState StateOfKeras2(const Optimizer& optimizer, Slots slots, std::vector<Tensor> values) {
  if (optimizer.is_legacy()) {  // It has all slots of one name together.
    std::vector<std::string_view> names;
    for (const Optimizer::Slot& slot : slots) {
      if (std::ranges::count(names, slot.name) == 0) names.push_back(slot.name);
    }
    std::ranges::stable_sort(slots, {},
                             [&](const Optimizer::Slot& slot) { return std::ranges::find(names, slot.name); });
  }
  std::vector<Symbol> variables;
  if (values.size() != slots.size()) variables.push_back(optimizer.iterations());
  if (values.size() > variables.size()) {
    for (const Optimizer::Slot& slot : slots) variables.push_back(optimizer.Find(slot));
  }
  // SGD may have momentums that it never uses, and Adam one number for each slot that amsgrad would need.
  while (values.size() > variables.size() && (slots.empty() || values.back().sizes() == Ints{1})) values.pop_back();
  return {std::move(variables), std::move(values)};
}

bool RestoreOptimizer(ObjectEditor& objects, const Optimizer& optimizer, const SavedState& state) {
  const auto fits = [](const Symbol& variable, const Tensor& value) {
    return ToInts(variable.type().shape) == value.sizes();
  };
  if (!std::ranges::equal(state.variables, state.values, fits)) return false;
  objects.InitializeNew();
  for (size_t i = 0; i < state.values.size(); ++i) AssignStored(objects, state.variables[i], state.values[i]);
  if (optimizer.has_schedule()) {
    const Tensor steps = std::get<Tensor>(objects.scope().state().ValueOf(*optimizer.iterations().source));
    const Tensor rate = EvaluateSchedule(objects.scope(), optimizer.given_learning_rate(), steps.at(0).ToInt64());
    for (const Symbol& variable : {optimizer.learning_rate(), optimizer.scheduled_rate()}) {
      AssignStored(objects, variable, rate);
    }
  }
  return true;
}

Tensor ZerosToStore(const Scope& scope, DType dtype, const Shape& shape) {
  Tensor zeros(scope.resources().memory, dtype, ToInts(shape));
  std::ranges::fill(zeros.mutable_span(), std::byte{0});
  return zeros;
}

}  // namespace

void AssignStored(ObjectEditor& objects, const Symbol& variable, const Tensor& value) {
  const Scope& scope = objects.scope();
  const OpContext context{scope.state().settings, scope.resources()};
  objects.editor().Assign(*variable.source,
                          scope.Evaluate(Cast({context, scope.Constant(value)}, variable.type().dtype).symbol()));
}

// A model whose training settings are not supported still predicts.
void LoadCompilation(ObjectEditor& objects, const Archive& archive, Json stored, ObjectId model,
                     std::vector<std::string>& warnings) {
  Charge charge(objects.resources().memory);
  Json compilation;
  std::vector<Tensor> state;
  CompiledModel described = DescribeForCompiling(objects.scope(), model);
  try {
    if (!archive.training_config.empty()) stored = ParseJson(archive.training_config, charge);
    if (stored.empty()) return;
    charge.Grow(Footprint(stored) * std::ssize(described.outputs));
    state = StoredOptimizerState(archive);
    // Whether `compile` added a loss scale shows in the config of an .h5 file, and in the state of a .keras file.
    if (archive.format == Archive::Format::kH5 || !state.empty()) {
      described.wants_loss_scale = HasInnerOptimizer(archive);
    }
    compilation = ReadCompilation(stored, described, warnings);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    warnings.push_back(fmt::format(
        "the model is left uncompiled: {}; `keras-tensord export --train` keeps any way of training", error.what()));
    return;
  }
  const Optimizer optimizer(objects.objects(), CompileModel(objects, model, std::move(compilation)));
  if (state.empty() || !optimizer.setting("untrainable").is_null()) return;
  const Slots slots = optimizer.SlotsFor(TrainableWeights(objects.objects(), model));
  const SavedState saved = described.version().is_keras_2() ? StateOfKeras2(optimizer, slots, std::move(state))
                                                            : StateOfKeras3(optimizer, slots, std::move(state));
  if (!RestoreOptimizer(objects, optimizer, saved)) {
    warnings.emplace_back("the optimizer starts afresh, since its saved state is not for the trainable weights");
  }
}

void AddOptimizer(const Scope& scope, ObjectId model, ObjectId id, Json& description, Archive& archive) {
  const State& state = scope.state();
  const Optimizer optimizer(state.objects, id);
  if (!optimizer.setting("untrainable").is_null()) return;
  const auto value_of = [&](const Symbol& variable) { return std::get<Tensor>(state.ValueOf(*variable.source)); };
  const Tensor rate = value_of(optimizer.learning_rate());
  const bool has_keys = MemberOf(description["config"], "output_layers").is_object();
  description["compile_config"] =
      SerializeCompilation(state.objects[id].definition->json(), optimizer.Serialize(rate.at(0).ToDouble()),
                           has_keys ? InferenceFunction(scope, model).output_names() : std::vector<std::string>());

  std::vector<Tensor> outer;
  if (optimizer.has_loss_scale()) {
    outer = {ZerosToStore(scope, DType::kInt64, {}), ZerosToStore(scope, DType::kFloat32, {}),
             value_of(optimizer.step_counter()), value_of(optimizer.dynamic_scale())};
  }
  std::vector inner{value_of(optimizer.iterations())};
  if (!optimizer.has_schedule()) inner.push_back(rate);
  for (const Optimizer::Slot& slot : optimizer.SlotsFor(TrainableWeights(state.objects, model))) {
    const Symbol variable = optimizer.Find(slot);  // There is none if the layer was unfrozen since the last step.
    const TensorType& type = slot.variable.type();
    inner.push_back(variable.source ? value_of(variable) : ZerosToStore(scope, SlotDType(type.dtype), type.shape));
  }
  StoreOptimizerState(std::move(outer), inner, archive);
}

}  // namespace tensord::core
