#include "core/models/files/checkpoint_names.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/network/network.h"
#include "core/models/training/optimizers.h"
#include "core/models/weights.h"
#include "core/objects/keras_graph.h"

namespace tensord::core {
namespace {

using EdgePath = std::vector<std::string>;

static_assert(kScheduledRateEdge == Optimizer::kScheduledRate);

constexpr std::string_view kStateStem = "state_";

// The attributes in which some Keras holds a layer's child, where they differ from its name.
constexpr auto kKerasAttributes =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"kernel", "_kernel"},
                                                                  {"embeddings", "_embeddings"},
                                                                  {"mean", "adapt_mean"},
                                                                  {"variance", "adapt_variance"},
                                                                  {"query_dense", "_query_dense"},
                                                                  {"key_dense", "_key_dense"},
                                                                  {"gate_dense", "_gate_dense"},
                                                                  {"value_dense", "_value_dense"},
                                                                  {"output_dense", "_output_dense"}});

// The way from a layer to a child in some Keras. Empty if all of them have the edge of its name.
EdgePath KerasPathOf(const Object& layer, std::string_view child) {
  const std::string_view class_name = layer.definition ? layer.definition->class_name() : "";
  if (ListPosition(child)) return {"cells", std::string(child)};
  if (child.starts_with(kStateStem)) return {"states", std::string(child.substr(kStateStem.size()))};
  if (child == "kernel" && class_name.starts_with("DepthwiseConv")) return {"depthwise_kernel"};
  for (const auto& [ours, theirs] : kKerasAttributes) {
    if (child == ours) return {std::string(theirs)};
  }
  return {};
}

EdgePath Keras2LossScale() { return {"loss_scale", "current_loss_scale"}; }
EdgePath Keras2GoodSteps() { return {"loss_scale", "good_steps"}; }

std::string WeightedLayerEdge(size_t place) { return fmt::format("layer_with_weights-{}", place); }
std::string LayerEdge(int64_t place) { return fmt::format("layer-{}", place); }

bool HasSchedule(const ObjectGraph& objects, ObjectId optimizer) {
  return objects.FindChild(optimizer, kScheduledRateEdge) != kNoObject;
}

// Keras 3 has no edge to the layers in a list, such as stacked cells. Only its optimizer leads to their weights.
std::set<ObjectId> UntrackedWeights(const ObjectGraph& objects, ObjectId model) {
  std::set<ObjectId> weights;
  for (const ObjectId layer : LayersWithin(objects, model)) {
    if (objects[layer].kind != ObjectKind::kLayer || objects.FindChild(layer, "0") == kNoObject) continue;
    for (const LayerWeight& weight : WeightsWithin(objects, layer)) {
      weights.insert(objects.FindVariable(*weight.variable.source));
    }
  }
  return weights;
}

struct ModelLayer {
  ObjectId id;
  int64_t entry;  // Its place among the inputs, ops and layers.
  bool has_weights;
};

std::vector<ModelLayer> LayersOfModel(const ObjectGraph& objects, ObjectId model, const Network& network) {
  std::vector<ModelLayer> layers;
  for (int64_t place = 0; const Network::Entry& entry : network.entries()) {
    if (entry.kind == EntryKind::kLayer) {
      const ObjectId id = objects.FindChild(model, std::to_string(entry.place));
      layers.push_back({id, place, !WeightsWithin(objects, id).empty()});
    }
    ++place;
  }
  return layers;
}

class CounterpartFinder {
 public:
  CounterpartFinder(const Manifest& manifest, const ObjectGraph& objects) : manifest_(manifest), objects_(objects) {}

  std::vector<Counterpart> Find(int64_t node, ObjectId object) && {
    const ObjectKind kind = objects_[object].kind;
    if (kind == ObjectKind::kLayer) PairChildren(node, object);
    if (kind == ObjectKind::kModel && manifest_.FindChild(node, "0") == Manifest::kNone) PairLayers(node, object);
    if (kind == ObjectKind::kOptimizer) PairScalars(node, object);
    return std::move(found_);
  }

 private:
  int64_t Follow(int64_t node, const EdgePath& path) const {
    for (const std::string& edge : path) node = manifest_.FindChild(node, edge);
    return node;
  }

  std::vector<int64_t> Items(int64_t list) const {
    std::vector<int64_t> items;
    if (list == Manifest::kNone) return items;
    for (const SavedNode::Child& child : manifest_.graph().nodes[list].children) items.push_back(child.node);
    return items;
  }

  void Pair(int64_t node, ObjectId object) {
    if (node != Manifest::kNone && object != kNoObject) found_.push_back({node, object});
  }

  void PairChildren(int64_t node, ObjectId layer) {
    for (const ObjectGraph::Child& child : objects_.Children(layer)) {
      const EdgePath path = KerasPathOf(objects_[layer], child.name);
      if (!path.empty()) Pair(Follow(node, path), child.id);
    }
  }

  void PairScalars(int64_t node, ObjectId optimizer) {
    const int64_t inner = manifest_.FindChild(node, kInnerOptimizerEdge);
    const int64_t rule = inner != Manifest::kNone ? inner : node;
    const auto pair = [&](int64_t from, const EdgePath& path, std::string_view ours) {
      Pair(Follow(from, path), objects_.FindChild(optimizer, ours));
    };
    for (const char* edge : {"_iterations", "iter"}) pair(rule, {edge}, Optimizer::kIterations);
    if (!HasSchedule(objects_, optimizer)) pair(rule, {"_learning_rate"}, Optimizer::kLearningRate);
    pair(node, Keras2LossScale(), Optimizer::kDynamicScale);
    pair(node, Keras2GoodSteps(), Optimizer::kStepCounter);
  }

  // Only the layers with weights are counted, since the releases of Keras do not agree on what is a layer or an op.
  // But nothing says which those are until a model is built, or if Keras 3 has left out the weights of one.
  void PairLayers(int64_t node, ObjectId model) {
    const Network network(objects_[model].definition->json());
    const std::vector<ModelLayer> layers = LayersOfModel(objects_, model, network);
    const int64_t operations = FindOperations(node);
    const std::vector<int64_t> weighted = WeightedLayers(node, operations);
    const bool is_keras_3 = operations != Manifest::kNone;
    if (!is_keras_3 && weighted.empty()) return PairExportedWeights(node, model);
    if (is_keras_3) PairUntrackedWeights(node, model);
    const int64_t count = std::ranges::count_if(layers, &ModelLayer::has_weights);
    if (!network.has_input_types() || count == 0 || (is_keras_3 && count != std::ssize(weighted))) {
      return PairByPlace(node, operations, network.is_sequential(), layers);
    }
    for (size_t next = 0; const ModelLayer& layer : layers) {
      if (layer.has_weights && next < weighted.size()) Pair(weighted[next++], layer.id);
    }
  }

  int64_t FindOperations(int64_t model) const {
    const int64_t functional = manifest_.FindChild(model, "_functional");
    return manifest_.FindChild(functional != Manifest::kNone ? functional : model, "_operations");
  }

  std::vector<int64_t> WeightedLayers(int64_t model, int64_t operations) const {
    std::vector<int64_t> layers = Items(operations);
    std::erase_if(layers, [&](int64_t layer) { return !manifest_.LeadsToValue(layer); });
    if (!layers.empty()) return layers;
    while (true) {
      const int64_t layer = manifest_.FindChild(model, WeightedLayerEdge(layers.size()));
      if (layer == Manifest::kNone) return layers;
      layers.push_back(layer);
    }
  }

  void PairByPlace(int64_t model, int64_t operations, bool is_sequential, const std::vector<ModelLayer>& layers) {
    // Keras 2 leaves out the input of a Sequential model, though its early releases did not.
    const bool lists_input =
        !is_sequential ||
        (manifest_.FindChild(model, LayerEdge(std::ssize(layers))) != Manifest::kNone &&
         manifest_.FindChild(model, LayerEdge(0)) != manifest_.FindChild(model, WeightedLayerEdge(0)));
    for (const ModelLayer& layer : layers) {
      Pair(operations != Manifest::kNone ? manifest_.FindChild(operations, std::to_string(layer.entry))
                                         : manifest_.FindChild(model, LayerEdge(layer.entry - (lists_input ? 0 : 1))),
           layer.id);
    }
  }

  void PairUntrackedWeights(int64_t node, ObjectId model) {
    const int64_t optimizer = manifest_.FindChild(node, kOptimizerEdge);
    const int64_t inner = manifest_.FindChild(optimizer, kInnerOptimizerEdge);
    const std::vector<int64_t> trained =
        Items(manifest_.FindChild(inner != Manifest::kNone ? inner : optimizer, kTrainedVariablesEdge));
    const std::vector<Symbol> weights = TrainableWeights(objects_, model);
    if (trained.size() != weights.size()) return;
    const std::set<ObjectId> untracked = UntrackedWeights(objects_, model);
    for (size_t i = 0; i < weights.size(); ++i) {
      if (const ObjectId id = objects_.FindVariable(*weights[i].source); untracked.contains(id)) Pair(trained[i], id);
    }
  }

  // What Keras 3 exports has no layers, only a list of the variables.
  void PairExportedWeights(int64_t root, ObjectId model) {
    std::vector<int64_t> variables = Items(manifest_.FindChild(root, "variables"));
    std::erase_if(variables, [&](int64_t node) { return IsSeedState(manifest_.NameOf(node)); });
    const std::vector<LayerWeight> weights = WeightsWithin(objects_, model);
    if (variables.size() != weights.size()) return;
    for (size_t i = 0; i < weights.size(); ++i) Pair(variables[i], objects_.FindVariable(*weights[i].variable.source));
  }

  const Manifest& manifest_;
  const ObjectGraph& objects_;
  std::vector<Counterpart> found_;
};

class KerasLayout {
 public:
  KerasLayout(const ObjectWalk& walk, const ObjectGraph& objects, bool is_keras_3, const Resources& resources)
      : walk_(walk),
        objects_(objects),
        is_keras_3_(is_keras_3),
        resources_(resources),
        graph_{.charge = Charge(resources.memory, 2 * walk.graph().charge.bytes())} {
    graph_.nodes = walk.graph().nodes;
    for (int64_t node = 0; node < walk.size(); ++node) {
      nodes_[walk.id(node)] = node;
      if (walk.object(node).kind == ObjectKind::kModel) {
        models_[objects.FindChild(walk.id(node), kOptimizerEdge)] = walk.id(node);
      }
    }
  }

  SavedGraph Finish() && {
    for (int64_t node = 0; node < walk_.size(); ++node) {
      resources_.cancellation.Check();
      const ObjectKind kind = walk_.object(node).kind;
      if (kind == ObjectKind::kFrozenSaver) {
        throw InvalidArgument("a frozen saver keeps the keys that it was made with; save its object for Keras");
      }
      if (kind == ObjectKind::kLayer) LayOutLayer(node);
      if (kind == ObjectKind::kModel) LayOutModel(node);
      if (kind == ObjectKind::kOptimizer) LayOutOptimizer(node);
    }
    AddKeys();
    return std::move(graph_);
  }

 private:
  // Makes the objects on the way.
  void Link(int64_t from, const EdgePath& path, int64_t to) {
    constexpr int64_t kBytesPerEdge = 384;
    graph_.charge.Grow(kBytesPerEdge * std::ssize(path));
    for (size_t i = 0; i + 1 < path.size(); ++i) from = Holder(from, path[i]);
    graph_.nodes[from].children.push_back({to, path.back()});
  }

  int64_t Holder(int64_t parent, const std::string& name) {
    const auto [holder, is_new] = holders_.try_emplace({parent, name}, std::ssize(graph_.nodes));
    if (is_new) {
      graph_.nodes.emplace_back();
      graph_.nodes[parent].children.push_back({holder->second, name});
    }
    return holder->second;
  }

  void LayOutLayer(int64_t node) {
    for (const SavedNode::Child& child : walk_.graph().nodes[node].children) {
      const EdgePath path = KerasPathOf(walk_.object(node), child.name);
      if (!path.empty()) Link(node, path, child.node);
    }
  }

  void LayOutModel(int64_t node) {
    std::erase_if(graph_.nodes[node].children, [](const auto& child) { return ListPosition(child.name).has_value(); });
    const Network network(walk_.object(node).definition->json());
    for (size_t weighted = 0; const ModelLayer& layer : LayersOfModel(objects_, walk_.id(node), network)) {
      if (!layer.has_weights) continue;
      const int64_t target = nodes_.at(layer.id);
      if (is_keras_3_) {
        const int64_t functional = network.is_sequential() ? Holder(node, "_functional") : node;
        Link(functional, {"_operations", std::to_string(layer.entry)}, target);
      } else {
        Link(node, {WeightedLayerEdge(weighted++)}, target);
        // Until it is built, a Sequential model has no other edges.
        if (network.is_sequential()) Link(node, {LayerEdge(layer.entry - 1)}, target);
      }
    }
  }

  void LayOutOptimizer(int64_t node) {
    const ObjectId optimizer = walk_.id(node);
    graph_.nodes[node] = {};
    const auto child = [&](std::string_view name) { return nodes_.at(objects_.FindChild(optimizer, name)); };
    int64_t rule = node;
    if (objects_.FindChild(optimizer, Optimizer::kDynamicScale) != kNoObject) {
      Link(node, is_keras_3_ ? EdgePath{"dynamic_scale"} : Keras2LossScale(), child(Optimizer::kDynamicScale));
      Link(node, is_keras_3_ ? EdgePath{"step_counter"} : Keras2GoodSteps(), child(Optimizer::kStepCounter));
      if (is_keras_3_) rule = Holder(node, std::string(kInnerOptimizerEdge));
    }
    std::vector<int64_t> state{child(Optimizer::kIterations)};
    Link(rule, {"_iterations"}, state.back());
    if (!HasSchedule(objects_, optimizer)) {
      state.push_back(child(Optimizer::kLearningRate));
      Link(rule, {"_learning_rate"}, state.back());
    } else if (!is_keras_3_) {
      Link(rule, {"_current_learning_rate"}, child(Optimizer::kLearningRate));
    }

    if (const auto model = models_.find(optimizer); model != models_.end()) {
      LayOutSlots(rule, optimizer, model->second);
      if (is_keras_3_) ListState(rule, optimizer, model->second, std::move(state));
    } else if (!walk_.graph().nodes[node].slots.empty()) {
      throw InvalidArgument("Keras lists an optimizer's state in the order of its model; save that model with it");
    }
  }

  void LayOutSlots(int64_t node, ObjectId optimizer, ObjectId model) {
    const std::set<ObjectId> untracked = is_keras_3_ ? UntrackedWeights(objects_, model) : std::set<ObjectId>();
    for (int64_t place = 0; const Symbol& weight : TrainableWeights(objects_, model)) {
      const ObjectId variable = objects_.FindVariable(*weight.source);
      const std::string item = std::to_string(place++);
      Link(node, {std::string(kSlotOwnersEdge), item}, nodes_.at(variable));
      if (untracked.contains(variable)) Link(node, {std::string(kTrainedVariablesEdge), item}, nodes_.at(variable));
      for (const auto& [name, list] : kKerasSlotLists) {
        const ObjectId slot = objects_.FindSlot({optimizer, variable, std::string(name)});
        if (slot != kNoObject) Link(node, {std::string(list), item}, nodes_.at(slot));
      }
    }
  }

  // Some optimizers of Keras 3 replace their lists of slots as they are built, and take waiting values only from this.
  void ListState(int64_t node, ObjectId id, ObjectId model, std::vector<int64_t> state) {
    const Optimizer optimizer(objects_, id);
    for (const Optimizer::Slot& slot : optimizer.SlotsFor(TrainableWeights(objects_, model))) {
      const Symbol variable = optimizer.Find(slot);
      state.push_back(variable.source ? nodes_.at(objects_.FindVariable(*variable.source)) : Manifest::kNone);
    }
    for (size_t i = 0; i < state.size(); ++i) {
      if (state[i] != Manifest::kNone) Link(node, {"_variables", std::to_string(i)}, state[i]);
    }
  }

  // Only scheduled rates, and the slots of weights that have been frozen since, are left without a path.
  void AddKeys() {
    const NodePaths paths(graph_, resources_);
    for (const int64_t node : walk_.variables()) {
      resources_.cancellation.Check();
      std::vector<SavedNode::Attribute>& attributes = graph_.nodes[node].attributes;
      if (const std::string path = paths.Path(node); path.empty()) {
        attributes.clear();
      } else {
        attributes.front().key = AttributeKey(path);
        graph_.charge.Grow(std::ssize(attributes.front().key));
      }
    }
  }

  const ObjectWalk& walk_;
  const ObjectGraph& objects_;
  bool is_keras_3_;
  Resources resources_;
  SavedGraph graph_;
  std::unordered_map<ObjectId, int64_t> nodes_;
  std::unordered_map<ObjectId, ObjectId> models_;  // By their optimizers.
  std::map<std::pair<int64_t, std::string>, int64_t> holders_;
};

}  // namespace

std::vector<Counterpart> FindKerasCounterparts(const Manifest& manifest, int64_t node, const ObjectGraph& objects,
                                               ObjectId object) {
  return CounterpartFinder(manifest, objects).Find(node, object);
}

SavedGraph LayOutForKeras(const ObjectWalk& walk, const ObjectGraph& objects, int major_version,
                          const Resources& resources) {
  if (major_version != 2 && major_version != 3) {
    throw InvalidArgument("for_keras is {}; give 2 or 3, as the Keras that is to read it", major_version);
  }
  return KerasLayout(walk, objects, major_version == 3, resources).Finish();
}

}  // namespace tensord::core
