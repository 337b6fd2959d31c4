#include "core/models/weights.h"

#include <ranges>
#include <unordered_set>

#include "core/base/error.h"
#include "core/models/traced.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

constexpr std::string_view kStatePrefix = "state_";

}  // namespace

std::string StateName(size_t place) { return fmt::format("{}{}", kStatePrefix, place); }

bool IsWeight(const ObjectGraph& objects, const ObjectGraph::Child& child) {
  return objects[child.id].is_variable() && child.name != "save_counter" && !child.name.starts_with(kStatePrefix);
}

std::vector<ObjectId> LayersWithin(const ObjectGraph& objects, ObjectId layer) {
  std::vector<ObjectId> layers;
  std::unordered_set<ObjectId> seen;
  for (std::vector pending{layer}; !pending.empty();) {
    const ObjectId next = pending.back();
    pending.pop_back();
    if (!objects[next].is_layer() || !seen.insert(next).second) continue;
    layers.push_back(next);
    const std::vector<ObjectGraph::Child> children = objects.Children(next);
    for (const ObjectGraph::Child& child : std::views::reverse(children)) pending.push_back(child.id);
  }
  return layers;
}

std::vector<LayerWeight> WeightsWithin(const ObjectGraph& objects, ObjectId layer) {
  std::vector<LayerWeight> weights;
  for (const ObjectId owner : LayersWithin(objects, layer)) {
    if (objects[owner].is_traced()) {
      for (const auto& [path, variable] : TracedVariables(objects, owner, kWeightsEdge)) {
        weights.push_back({variable, owner, variable.source->trainable && !objects[owner].frozen});
      }
    }
    for (const ObjectGraph::Child& child : objects.Children(owner)) {
      const Symbol& variable = objects[child.id].variable;
      if (IsWeight(objects, child)) {
        weights.push_back({variable, owner, variable.source->trainable && !objects[owner].frozen});
      }
    }
  }
  return weights;
}

std::vector<Symbol> TrainableWeights(const ObjectGraph& objects, ObjectId layer) {
  std::vector<Symbol> variables;
  for (const LayerWeight& weight : WeightsWithin(objects, layer)) {
    if (weight.trainable) variables.push_back(weight.variable);
  }
  return variables;
}

std::vector<Symbol> StatesWithin(const ObjectGraph& objects, ObjectId layer) {
  std::vector<Symbol> states;
  const auto add_updated = [&](const Function& function) {
    for (const Computation::Update& update : function.computation().updates) states.push_back(update.variable);
  };
  if (objects[layer].function) add_updated(*objects[layer].function);
  for (const ObjectId owner : LayersWithin(objects, layer)) {
    if (objects[owner].is_traced()) {
      add_updated(*FindTracedFunction(objects, owner, kPredict));
      continue;
    }
    for (const ObjectGraph::Child& child : objects.Children(owner)) {
      if (child.name.starts_with(kStatePrefix)) states.push_back(objects[child.id].variable);
    }
  }
  return states;
}

ParameterCounts CountParameters(const ObjectGraph& objects, ObjectId layer) {
  ParameterCounts counts;
  for (const LayerWeight& weight : WeightsWithin(objects, layer)) {
    const TensorType& type = weight.variable.type();
    const auto add_to = [&](ParameterCount& count) {
      count.elements += ElementCount(type.shape).value();
      count.bytes += ElementCount(type.shape).value() * SizeOf(type.dtype);
    };
    add_to(counts.all);
    if (weight.trainable) add_to(counts.trainable);
  }
  return counts;
}

void CheckIsLayer(const Object& object) {
  if (!object.is_layer()) throw InvalidArgument("expected a layer or a model, but got {}", Describe(object.kind));
  if (!object.definition) throw InvalidArgument("this is only a part of a layer; give the layer itself");
}

void CheckIsModel(const Object& object) {
  if (object.is_traced()) {
    throw InvalidArgument(
        "this needs a model of Keras's layers, but a traced model has only op calls; change it in Keras, and export it "
        "again");
  }
  if (object.kind != ObjectKind::kModel) throw InvalidArgument("expected a model, but got {}", Describe(object.kind));
}

}  // namespace tensord::core
