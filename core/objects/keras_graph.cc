#include "core/objects/keras_graph.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "core/objects/object.h"

namespace tensord::core {
namespace {

using SavedChildren = std::span<const SavedNode::Child>;
using NodesByName = std::map<std::string_view, std::vector<int64_t>>;

constexpr int64_t kBytesPerKerasNode = 160;

// Of the optimizers that Keras 2 calls legacy, which have real slots: their names, and ours.
constexpr auto kLegacySlots = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"m", "momentum"}, {"v", "velocity"}, {"vhat", "velocity_hat"}, {"rms", "velocity"}, {"mg", "average_gradient"}});

const SavedNode* ChildNamed(const SavedGraph& graph, const SavedNode& parent, std::string_view name) {
  const auto child = std::ranges::find(parent.children, name, &SavedNode::Child::name);
  return child != parent.children.end() ? &graph.nodes[child->node] : nullptr;
}

SavedChildren ItemsOf(const SavedGraph& graph, const SavedNode& parent, std::string_view list) {
  const SavedNode* node = ChildNamed(graph, parent, list);
  return node != nullptr ? SavedChildren(node->children) : SavedChildren();
}

std::string_view FullNameOf(const SavedNode& node) {
  return node.attributes.empty() ? std::string_view() : node.attributes.front().full_name;
}

bool IsLegacyOptimizer(const SavedGraph& graph, const SavedNode& node) {
  return ChildNamed(graph, node, "iter") != nullptr && ChildNamed(graph, node, "decay") != nullptr;
}

// Empty for an optimizer of Keras 2.
SavedChildren TrainedVariables(const SavedGraph& graph, const SavedNode& optimizer) {
  const SavedChildren ours = ItemsOf(graph, optimizer, kSlotOwnersEdge);
  return ours.empty() ? ItemsOf(graph, optimizer, kTrainedVariablesEdge) : ours;
}

class SlotFinder {
 public:
  SlotFinder(SavedGraph& graph, const Resources& resources)
      : graph_(graph), resources_(resources), charge_(resources.memory) {}

  void AddTo(SavedNode& node) {
    if (IsLegacyOptimizer(graph_, node)) return RenameLegacySlots(node);
    const SavedNode* inner = ChildNamed(graph_, node, kInnerOptimizerEdge);
    const SavedNode& optimizer = inner != nullptr ? *inner : node;
    for (const auto& [slot, list] : kKerasSlotLists) {
      const SavedChildren items = ItemsOf(graph_, optimizer, list);
      if (items.empty()) continue;
      resources_.cancellation.Check();
      if (const SavedChildren variables = TrainedVariables(graph_, optimizer); !variables.empty()) {
        AddByPosition(node, slot, items, variables);
      } else {
        AddByName(node, slot, items);
      }
    }
  }

 private:
  void Add(SavedNode& optimizer, int64_t variable, std::string_view name, int64_t slot) {
    graph_.charge.Grow(kBytesPerKerasNode);
    optimizer.slots.push_back({variable, std::string(name), slot});
  }

  void RenameLegacySlots(SavedNode& optimizer) {
    for (const SavedNode::Slot& slot : std::vector(optimizer.slots)) {
      for (const auto& [theirs, ours] : kLegacySlots) {
        if (slot.name == theirs) Add(optimizer, slot.variable, ours, slot.node);
      }
    }
  }

  void AddByPosition(SavedNode& optimizer, std::string_view name, SavedChildren slots, SavedChildren variables) {
    for (const SavedNode::Child& slot : slots) {
      const std::optional<int64_t> place = ListPosition(slot.name);
      if (place && *place < std::ssize(variables) && variables[*place].name == slot.name) {
        Add(optimizer, variables[*place].node, name, slot.node);
      }
    }
  }

  // Keras 2 does not save which variables it trains, but names a slot after its variable: "Adam/m/dense/kernel".
  // Variables of one name go in order, unless some have no slot, since nothing says which.
  void AddByName(SavedNode& optimizer, std::string_view name, SavedChildren slots) {
    if (variables_.empty()) ListVariables();
    NodesByName slots_by_variable;
    for (const SavedNode::Child& slot : slots) {
      std::string_view rest = FullNameOf(graph_.nodes[slot.node]);
      for (size_t slash = rest.find('/'); slash != std::string_view::npos; slash = rest.find('/')) {
        resources_.cancellation.CheckAtTimes(steps_++);
        rest.remove_prefix(slash + 1);
        if (!variables_.contains(rest)) continue;
        slots_by_variable[rest].push_back(slot.node);
        break;
      }
    }
    for (const auto& [variable, nodes] : slots_by_variable) {
      const std::vector<int64_t>& variables = variables_.at(variable);
      if (variables.size() != nodes.size()) continue;
      for (size_t i = 0; i < nodes.size(); ++i) Add(optimizer, variables[i], name, nodes[i]);
    }
  }

  // Depth first, which is the order of a model's weights, and without what optimizers hold.
  void ListVariables() {
    charge_.Grow(std::ssize(graph_.nodes) * kBytesPerKerasNode);
    std::vector<bool> seen(graph_.nodes.size());
    for (std::vector<int64_t> pending{0}; !pending.empty();) {
      resources_.cancellation.CheckAtTimes(steps_++);
      const int64_t id = pending.back();
      pending.pop_back();
      if (seen[id]) continue;
      seen[id] = true;
      const SavedNode& node = graph_.nodes[id];
      variables_[FullNameOf(node)].push_back(id);
      if (ChildNamed(graph_, node, "_iterations") != nullptr) continue;
      for (const SavedNode::Child& child : std::views::reverse(node.children)) pending.push_back(child.node);
    }
  }

  SavedGraph& graph_;
  Resources resources_;
  Charge charge_;
  NodesByName variables_;
  size_t steps_ = 0;
};

// The edges of a node that lead to nothing but extras.
std::vector<std::string_view> ExtraEdgesOf(const SavedGraph& graph, const SavedNode& node) {
  if (IsLegacyOptimizer(graph, node)) return {"beta_1", "beta_2", "decay", "momentum", "rho"};
  if (ChildNamed(graph, node, kInnerOptimizerEdge) != nullptr) return {"_iterations", "_learning_rate"};
  if (ChildNamed(graph, node, "_iterations") != nullptr && TrainedVariables(graph, node).empty()) {
    return {"_current_learning_rate", "momentums"};  // Keras 2's SGD has them even with no momentum.
  }
  if (ChildNamed(graph, node, "layer_metrics") != nullptr) return {"metrics"};  // In a SavedModel.
  return {"_current_learning_rate", "_random_generator"};
}

// An export of Keras 3.15 has each variable twice.
std::vector<int64_t> ExportedCopies(const SavedGraph& graph) {
  std::set<int64_t> originals;
  std::set<std::string_view> names;
  for (const SavedNode::Child& item : ItemsOf(graph, graph.nodes.front(), "variables")) {
    originals.insert(item.node);
    names.insert(FullNameOf(graph.nodes[item.node]));
  }
  std::vector<int64_t> copies;
  for (const SavedNode::Child& item : ItemsOf(graph, graph.nodes.front(), "_all_variables")) {
    if (!originals.contains(item.node) && names.contains(FullNameOf(graph.nodes[item.node]))) {
      copies.push_back(item.node);
    }
  }
  return copies;
}

}  // namespace

void AddKerasSlots(SavedGraph& graph, const Resources& resources) {
  SlotFinder finder(graph, resources);
  for (SavedNode& node : graph.nodes) {
    if (node.children.empty()) continue;
    resources.cancellation.Check();
    finder.AddTo(node);
  }
}

std::vector<bool> FindKerasExtras(const SavedGraph& graph, const Resources& resources) {
  std::vector<bool> extras(graph.nodes.size());
  std::vector<int64_t> pending;
  const auto mark = [&](int64_t node) {
    if (!extras[node]) pending.push_back(node);
    extras[node] = true;
  };
  std::ranges::for_each(ExportedCopies(graph), mark);
  for (int64_t id = 0; id < std::ssize(graph.nodes); ++id) {
    resources.cancellation.CheckAtTimes(id);
    const SavedNode& node = graph.nodes[id];
    if (IsSeedState(FullNameOf(node))) mark(id);
    const std::vector<std::string_view> edges = ExtraEdgesOf(graph, node);
    for (const SavedNode::Child& child : node.children) {
      if (std::ranges::find(edges, child.name) != edges.end()) mark(child.node);
    }
  }
  while (!pending.empty()) {
    const int64_t node = pending.back();
    pending.pop_back();
    for (const SavedNode::Child& child : graph.nodes[node].children) mark(child.node);
  }
  return extras;
}

}  // namespace tensord::core
