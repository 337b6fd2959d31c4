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
#include "core/models/training/compilation.h"
#include "core/models/training/optimizers.h"
#include "core/models/weights.h"
#include "core/session/models/calling.h"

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
