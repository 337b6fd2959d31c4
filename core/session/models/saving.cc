#include "core/session/models/saving.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/dialect.h"
#include "core/models/files/stored_weights.h"
#include "core/models/network/agreement.h"
#include "core/models/serialization.h"
#include "core/models/weights.h"
#include "core/session/models/calling.h"
#include "core/session/models/stored_compilation.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerDataset = 512;

// Both give the same answers for what is saved, but only the later one trains by the modes of single nodes.
std::string VersionToWrite(const Object& model) {
  return Dialect::Of(model.definition->config()).node_mode == Dialect::NodeMode::kIgnored ? "3.15.1" : "3.16.0";
}

void CheckExpressible(const Scope& scope, ObjectId model) {
  const ObjectGraph& objects = scope.state().objects;
  for (const ObjectId layer : LayersWithin(objects, model)) {
    if (objects[layer].kind != ObjectKind::kModel) continue;
    for (const Json& entry : objects[layer].definition->config()["layers"]) {
      if (TextOf(entry, "module") != "tensord.ops") continue;
      throw FailedPrecondition("Keras has no node for the model's call of {}; save a checkpoint instead",
                               TextOf(entry, "class_name"));
    }
  }
}

void CheckAgreement(const Scope& scope, ObjectId model, bool with_loss) {
  const ObjectGraph& objects = scope.state().objects;
  const Agreement agreement = CompareWithKeras(ReadOnlyTracing(scope), model);
  if (!agreement.on_predictions) {
    const bool is_old = std::ranges::any_of(LayersWithin(objects, model), [&](ObjectId layer) {
      return objects[layer].definition && Dialect::Of(objects[layer].definition->config()).is_keras_2;
    });
    throw FailedPrecondition("{}; save a checkpoint instead",
                             is_old ? "the model relies on what only Keras 2 does, such as its hard_sigmoid or how it "
                                      "passes masks, so Keras 3 would give other answers"
                                    : "Keras 3.15 and 3.16 differ in how they pass masks and `training`, so one of "
                                      "them would give other answers for this model");
  }
  if (!with_loss) return;
  constexpr std::string_view kRemedy = "save the model without its loss and optimizer, or save a checkpoint";
  if (!agreement.on_masks) {
    throw FailedPrecondition("Keras 3.15 or 3.16 would mask the outputs otherwise, and so give another loss; {}",
                             kRemedy);
  }
  for (const ObjectId layer : LayersWithin(objects, model)) {
    if (!objects[layer].definition || TextOf(objects[layer].definition->config(), "untrainable").empty()) continue;
    throw FailedPrecondition("a part of the loss of {} was left out on loading; {}", Quoted(objects[layer].own_name),
                             kRemedy);
  }
}

}  // namespace

Archive ArchiveModel(const Scope& scope, ObjectId model, bool with_compilation) {
  const State& state = scope.state();
  CheckIsModel(state.objects[model]);
  const ObjectId optimizer = with_compilation ? state.objects.FindChild(model, kOptimizerEdge) : kNoObject;
  CheckExpressible(scope, model);
  CheckAgreement(scope, model, optimizer != kNoObject);
  Charge charge(scope.resources().memory);
  Json description = SerializeLayer(state.objects, model, scope.resources().cancellation, charge);

  Archive archive{.keras_version = VersionToWrite(state.objects[model])};
  VisitWeightPaths(state.objects, model, scope.resources().cancellation, [&](std::string path, const Symbol& variable) {
    charge.Grow(kBytesPerDataset + std::ssize(path));
    archive.datasets.emplace(std::move(path), std::get<Tensor>(state.ValueOf(*variable.source)));
  });
  if (optimizer != kNoObject) AddOptimizer(scope, model, optimizer, description, archive);
  archive.config = ToText(description);
  archive.charge = std::make_shared<const Charge>(std::move(charge));
  return archive;
}

std::string ConfigText(const Scope& scope, ObjectId layer) {
  Charge charge(scope.resources().memory);
  return ToText(SerializeLayer(scope.state().objects, layer, scope.resources().cancellation, charge)["config"]);
}

}  // namespace tensord::core
