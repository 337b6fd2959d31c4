#include "core/session/models/saving.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/dialect.h"
#include "core/models/files/stored_vocabularies.h"
#include "core/models/files/stored_weights.h"
#include "core/models/network/agreement.h"
#include "core/models/network/explicit_masks.h"
#include "core/models/network/run.h"
#include "core/models/quantization.h"
#include "core/models/serialization.h"
#include "core/models/weights.h"
#include "core/session/models/calling.h"
#include "core/session/models/layer_editor.h"
#include "core/session/models/stored_compilation.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerDataset = 512;

// Both give the same answers for what is saved, but only the later one trains by the modes of single nodes.
std::string VersionToWrite(const Object& model) {
  return Dialect::Of(model.definition->config()).node_mode == Dialect::NodeMode::kIgnored ? "3.15.1" : "3.16.0";
}

// An op that a model calls outside its layers, and for which Keras has no class. Empty if there is none.
std::string_view OpWithoutNode(const ObjectGraph& objects, ObjectId model) {
  for (const ObjectId layer : LayersWithin(objects, model)) {
    if (objects[layer].kind != ObjectKind::kModel) continue;
    for (const Json& entry : objects[layer].definition->config()["layers"]) {
      if (TextOf(entry, "module") == "tensord.ops") return TextOf(entry, "class_name");
    }
  }
  return {};
}

constexpr std::string_view kWithoutLoss = "save the model without its loss and optimizer, or save a checkpoint";

void CheckExpressible(const ObjectGraph& objects, ObjectId model, bool with_loss) {
  for (const ObjectId id : LayersWithin(objects, model)) {
    if (!objects[id].is_traced()) continue;
    throw FailedPrecondition("Keras has no class for the traced model {} in it; save a checkpoint instead",
                             Quoted(objects[id].own_name));
  }
  if (const std::string_view op = OpWithoutNode(objects, model); !op.empty()) {
    throw FailedPrecondition("Keras has no node for the model's call of {}; save a checkpoint instead", op);
  }
  for (const ObjectId id : LayersWithin(objects, model)) {
    const Object& layer = objects[id];
    if (!layer.definition) continue;
    const std::string_view why = WhyKerasCannotLoad(layer.definition->class_name(), layer.definition->config());
    if (!why.empty()) throw FailedPrecondition("{}: {}; save a checkpoint instead", Quoted(layer.own_name), why);
    if (!with_loss || TextOf(layer.definition->config(), "untrainable").empty()) continue;
    throw FailedPrecondition("a part of the loss of {} was left out on loading; {}", Quoted(layer.own_name),
                             kWithoutLoss);
  }
}

[[noreturn]] void RefuseToDiffer(const ObjectGraph& objects, ObjectId model, bool only_in_loss) {
  if (only_in_loss) {
    throw FailedPrecondition("Keras 3.15 or 3.16 would mask the outputs otherwise, and so give another loss; {}",
                             kWithoutLoss);
  }
  const auto is_from_keras_2 = [&](ObjectId layer) {
    return objects[layer].definition && Dialect::Of(objects[layer].definition->config()).is_keras_2;
  };
  if (std::ranges::any_of(LayersWithin(objects, model), is_from_keras_2)) {
    throw FailedPrecondition(
        "the model relies on what only Keras 2 does, such as its hard_sigmoid or how it passes masks, so Keras 3 would "
        "give other answers; save a checkpoint instead");
  }
  throw FailedPrecondition(
      "Keras 3.15 and 3.16 differ in how they pass masks and `training`, so one of them would give other answers for "
      "this model; save a checkpoint instead");
}

// A captured network has neither dicts nor the modes of nodes.
bool CanBeCaptured(const Definition& model) {
  const Json& config = model.config();
  if (MemberOf(config, "input_layers").is_object() || MemberOf(config, "output_layers").is_object()) return false;
  return Dialect::Of(config).node_mode == Dialect::NodeMode::kIgnored || !Network(model.json()).has_modes();
}

// A Functional model of the same layers, as CallWithExplicitMasks connects them, or kNoObject.
ObjectId SpellOutMasks(Editor& editor, const Scope& scope, ObjectId model, bool with_loss) {
  const Object original = scope.state().objects[model];
  if (!CanBeCaptured(*original.definition)) return kNoObject;
  Tracing tracing = ReadOnlyTracing(scope);
  const std::vector<Expr> inputs = InputPlaceholders(tracing, Network(original.definition->json()));
  std::vector<NamedTensor> named;
  for (const Expr& input : inputs) named.push_back({input.symbol().source->name, input.symbol()});
  const std::vector<Symbol> outputs = CallWithExplicitMasks(tracing, model, inputs, with_loss);
  try {
    ObjectEditor objects(editor, scope);
    const ObjectId made = LayerEditor(objects).CreateFunctional("", named, outputs).id;
    Object renamed = objects.objects()[made];
    renamed.own_name = original.own_name;
    renamed.frozen = original.frozen;
    objects.Replace(made, std::move(renamed));
    objects.Finish();
    return OpWithoutNode(scope.state().objects, made).empty() ? made : kNoObject;
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    return kNoObject;  // A mask depends on weights.
  }
}

Archive ArchiveAsItIs(const Scope& scope, ObjectId model, ObjectId optimizer, std::string version) {
  const State& state = scope.state();
  Charge charge(scope.resources().memory);
  Json description = SerializeLayer(state.objects, model, scope.resources().cancellation, charge);

  Archive archive{.keras_version = std::move(version)};
  VisitWeightPaths(state.objects, model, scope.resources().cancellation, [&](std::string path, const Symbol& variable) {
    charge.Grow(kBytesPerDataset + std::ssize(path));
    archive.datasets.emplace(std::move(path), std::get<Tensor>(state.ValueOf(*variable.source)));
  });
  AddVocabularies(state.objects, model, scope.resources(), archive, charge);
  if (optimizer != kNoObject) AddOptimizer(scope, model, optimizer, description, archive);
  archive.config = ToText(description);
  archive.charge = std::make_shared<const Charge>(std::move(charge));
  return archive;
}

}  // namespace

Archive ArchiveModel(const Scope& scope, ObjectId model, bool with_compilation) {
  const ObjectGraph& objects = scope.state().objects;
  CheckIsModel(objects[model]);
  const ObjectId optimizer = with_compilation ? objects.FindChild(model, kOptimizerEdge) : kNoObject;
  const bool with_loss = optimizer != kNoObject;
  CheckExpressible(objects, model, with_loss);

  bool predicts_alike = false;
  const auto agrees = [&](const Scope& in, ObjectId saved) {
    const Agreement agreement = CompareWithKeras(ReadOnlyTracing(in), model, saved);
    predicts_alike = predicts_alike || agreement.on_predictions;
    return agreement.on_predictions && (agreement.on_masks || !with_loss);
  };
  if (agrees(scope, model)) return ArchiveAsItIs(scope, model, optimizer, VersionToWrite(objects[model]));

  Editor scratch(scope.state(), scope.resources());
  const Scope in_scratch(scratch.state(), scope.engine(), scope.resources());
  const ObjectId spelled = SpellOutMasks(scratch, in_scratch, model, with_loss);
  if (spelled == kNoObject || !agrees(in_scratch, spelled)) RefuseToDiffer(objects, model, predicts_alike);
  return ArchiveAsItIs(in_scratch, spelled, optimizer, VersionToWrite(objects[model]));
}

std::string ConfigText(const Scope& scope, ObjectId layer) {
  Charge charge(scope.resources().memory);
  return ToText(SerializeLayer(scope.state().objects, layer, scope.resources().cancellation, charge)["config"]);
}

}  // namespace tensord::core
