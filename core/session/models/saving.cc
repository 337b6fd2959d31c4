#include "core/session/models/saving.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/files/stored_weights.h"
#include "core/models/layer.h"
#include "core/models/network/run.h"
#include "core/models/serialization.h"
#include "core/models/weights.h"
#include "core/session/models/calling.h"
#include "core/session/models/stored_compilation.h"

namespace tensord::core {
namespace {

// The release whose configs these are.
constexpr std::string_view kKerasVersion = "3.15.1";
constexpr int64_t kBytesPerDataset = 512;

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
  const Network network(objects[model].definition->json());
  Tracing tracing = ReadOnlyTracing(scope);
  CallLayer(tracing, model, {{Expr(InputPlaceholders(tracing, network)).value()}});
  if (tracing.differs_from_keras_3) {
    throw FailedPrecondition(
        "the model relies on Keras 2's hard_sigmoid or on how it passes masks, so Keras 3 would give other answers; "
        "save a checkpoint instead");
  }
}

}  // namespace

Archive ArchiveModel(const Scope& scope, ObjectId model, bool with_compilation) {
  const State& state = scope.state();
  CheckIsModel(state.objects[model]);
  CheckExpressible(scope, model);
  Charge charge(scope.resources().memory);
  Json description = SerializeLayer(state.objects, model, scope.resources().cancellation, charge);

  Archive archive{.keras_version = std::string(kKerasVersion)};
  VisitWeightPaths(state.objects, model, scope.resources().cancellation, [&](std::string path, const Symbol& variable) {
    charge.Grow(kBytesPerDataset + std::ssize(path));
    archive.datasets.emplace(std::move(path), std::get<Tensor>(state.ValueOf(*variable.source)));
  });
  const ObjectId optimizer = state.objects.FindChild(model, kOptimizerEdge);
  if (with_compilation && optimizer != kNoObject) AddOptimizer(scope, model, optimizer, description, archive);
  archive.config = ToText(description);
  archive.charge = std::make_shared<const Charge>(std::move(charge));
  return archive;
}

std::string ConfigText(const Scope& scope, ObjectId layer) {
  Charge charge(scope.resources().memory);
  return ToText(SerializeLayer(scope.state().objects, layer, scope.resources().cancellation, charge)["config"]);
}

}  // namespace tensord::core
