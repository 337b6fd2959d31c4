#include "core/session/models/weight_loading.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/files/stored_optimizer.h"
#include "core/models/files/stored_weights.h"
#include "core/models/network/network.h"
#include "core/models/weights.h"
#include "core/session/models/stored_compilation.h"
#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

// The group of the innermost layer of a model that a dataset is in, or nothing.
std::string_view LayerGroupOf(std::string_view path) {
  size_t name = 0;
  for (const std::string_view list : {"layers/", "_layer_checkpoint_dependencies/"}) {
    if (const size_t at = path.rfind(list); at != std::string_view::npos) name = std::max(name, at + list.size());
  }
  return name == 0 ? std::string_view() : path.substr(0, path.find('/', name));
}

// In the layout of a .keras file, weights are found by the paths of the model's layers, which would miss further ones.
void CheckNoLayerIsLeft(const Archive& archive, const std::unordered_set<const Buffer*>& taken) {
  std::set<std::string_view> used{std::string_view()};
  for (const auto& [path, value] : archive.datasets) {
    if (taken.contains(&value.buffer())) used.insert(LayerGroupOf(path));
  }
  for (const auto& [path, value] : archive.datasets) {
    const bool is_weight = IsFloat(value.dtype()) && path.find("metric") == std::string::npos &&
                           path.find("optimizer/") == std::string::npos && !path.ends_with("/idf_weights");
    if (!is_weight || used.contains(LayerGroupOf(path))) continue;
    throw InvalidArgument("the file has weights for the layer {}, which the model lacks", Quoted(LayerGroupOf(path)));
  }
}

}  // namespace

std::vector<std::string> LoadWeights(ObjectEditor& objects, ObjectId model, const Archive& archive) {
  const ObjectGraph& graph = objects.objects();
  CheckIsModel(graph[model]);
  if (!Network(graph[model].definition->json()).has_input_types() && WeightsWithin(graph, model).empty()) {
    throw FailedPrecondition("the model is not built, so it has no weights yet; call it once, or give it an input");
  }
  std::unordered_set<const Buffer*> taken;
  try {
    MatchWeights(graph, model, archive, objects.resources().memory, [&](const Symbol& variable, const Tensor& value) {
      taken.insert(&value.buffer());
      AssignStored(objects, variable, value);
    });
    if (archive.format == Archive::Format::kKeras) CheckNoLayerIsLeft(archive, taken);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    throw InvalidArgument("{}; no weight was changed, so load them into a model like the one that saved them",
                          error.what());
  }
  // The step count and the learning rate are there even before training.
  constexpr size_t kUntrainedState = 2;
  if (graph.FindChild(model, kOptimizerEdge) == kNoObject || StoredOptimizerState(archive).size() <= kUntrainedState) {
    return {};
  }
  return {"the file's optimizer state is left out, and the model's optimizer keeps its own"};
}

}  // namespace tensord::core
