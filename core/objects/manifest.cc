#include "core/objects/manifest.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/objects/keras_graph.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerValue = 64;
constexpr int64_t kBytesPerSavedNode = 96;
constexpr int64_t kBytesPerSavedLink = 256;

// Objects also keep strings that are no variables, such as their configs, and that TensorFlow never asks to be used.
bool CanBeRestored(const BundleEntry& entry) {
  if (entry.dtype != DType::kString) return entry.dtype.has_value();
  return entry.key.find(".ATTRIBUTES/") == std::string::npos || entry.key.ends_with(kVariableValue);
}

std::vector<Manifest::Value> ValuesOf(const Bundle& bundle) {
  std::vector<Manifest::Value> values;
  for (const BundleEntry& entry : bundle.entries()) {
    if (entry.key != kObjectGraphKey) values.push_back({entry.key, CanBeRestored(entry)});
  }
  return values;
}

std::shared_ptr<const Manifest> ManifestOf(const Bundle& bundle, std::optional<SavedGraph> graph,
                                           const Resources& resources) {
  if (!graph) return Manifest::ByKey(bundle, resources);
  return std::make_shared<const Manifest>(Manifest::Kind::kObjectBased, bundle.prefix(), *std::move(graph),
                                          ValuesOf(bundle), resources);
}

}  // namespace

std::shared_ptr<const Manifest> Manifest::Of(const Bundle& bundle, const Resources& resources) {
  return ManifestOf(bundle, ReadSavedGraph(bundle, resources), resources);
}

std::shared_ptr<const Manifest> Manifest::WithKerasSlots(const Bundle& bundle, const Resources& resources) {
  std::optional<SavedGraph> graph = ReadSavedGraph(bundle, resources);
  if (graph) AddKerasSlots(*graph, resources);
  return ManifestOf(bundle, std::move(graph), resources);
}

std::shared_ptr<const Manifest> Manifest::ByKey(const Bundle& bundle, const Resources& resources) {
  constexpr int64_t kBytesPerSavedNode = 384;
  std::vector<Value> values = ValuesOf(bundle);
  SavedGraph graph{std::vector<SavedNode>(1), Charge(resources.memory)};
  for (const Value& value : values) {
    graph.charge.Grow(kBytesPerSavedNode + 3 * std::ssize(value.key));
    graph.nodes[kRoot].children.push_back({std::ssize(graph.nodes), value.key});
    graph.nodes.push_back({.attributes = {{std::string(kVariableValue), value.key, value.key}}});
  }
  return std::make_shared<const Manifest>(Kind::kNameBased, bundle.prefix(), std::move(graph), std::move(values),
                                          resources);
}

std::shared_ptr<const Manifest> Manifest::OfNothing(const Resources& resources) {
  return std::make_shared<const Manifest>(Kind::kInitializeOnly, "", SavedGraph{std::vector<SavedNode>(1)},
                                          std::vector<Value>(), resources);
}

Manifest::Manifest(Kind kind, std::string prefix, SavedGraph graph, std::vector<Value> values,
                   const Resources& resources)
    : kind_(kind),
      prefix_(std::move(prefix)),
      graph_(std::move(graph)),
      values_(std::move(values)),
      charge_(resources.memory, std::ssize(prefix_) + std::ssize(graph_.nodes) * kBytesPerSavedNode),
      nodes_(graph_.nodes.size()) {
  for (const Value& value : values_) charge_.Grow(kBytesPerValue + std::ssize(value.key));
  for (int64_t node = kRoot + 1; node < size(); ++node) FindValue(node);
  for (int64_t node = kRoot; node < size(); ++node) {
    resources.cancellation.CheckAtTimes(node);
    AddLinks(node);
  }
  MarkWaysToValues();
}

void Manifest::FindValue(int64_t node) {
  const std::vector<SavedNode::Attribute>& attributes = graph_.nodes[node].attributes;
  const auto attribute = std::ranges::find(attributes, kVariableValue, &SavedNode::Attribute::name);
  if (attribute == attributes.end()) return;
  const auto value = std::ranges::lower_bound(values_, attribute->key, {}, &Value::key);
  if (value == values_.end() || value->key != attribute->key) {
    throw DataLoss("{} lacks the key {}, which its object graph names; use another copy of the checkpoint",
                   Quoted(IndexFileName(prefix_)), Quoted(attribute->key));
  }
  nodes_[node] = {.value = &*value, .own_name = attribute->full_name, .leads_to_value = value->supported};
  if (value->supported) ++variable_count_;
}

// It leaves out what no live object could match: a variable has no children, no object has two of one name,
// and no optimizer two slots of one name for a variable.
void Manifest::AddLinks(int64_t node) {
  if (ValueOf(node) != nullptr) return;
  for (const SavedNode::Child& child : graph_.nodes[node].children) {
    if (children_.try_emplace({node, child.name}, child.node).second) AddLink({node, kNone, child.name, child.node});
  }
  std::set<std::pair<int64_t, std::string_view>> slots;
  for (const SavedNode::Slot& slot : graph_.nodes[node].slots) {
    if (ValueOf(slot.variable) != nullptr && ValueOf(slot.node) != nullptr && slot.node != slot.variable &&
        slots.emplace(slot.variable, slot.name).second) {
      AddLink({node, slot.variable, slot.name, slot.node});
    }
  }
}

void Manifest::AddLink(const Link& link) {
  charge_.Grow(kBytesPerSavedLink);
  nodes_[link.owner].links.push_back(link);
  if (link.variable != kNone) nodes_[link.variable].links.push_back(link);
  if (link.target != link.owner) nodes_[link.target].links.push_back(link);
}

void Manifest::MarkWaysToValues() {
  std::vector<int64_t> pending;
  for (int64_t node = kRoot; node < size(); ++node) {
    if (LeadsToValue(node)) pending.push_back(node);
  }
  while (!pending.empty()) {
    const int64_t node = pending.back();
    pending.pop_back();
    for (const Link& link : LinksOf(node)) {
      if (link.target == node && !std::exchange(nodes_[link.owner].leads_to_value, true)) pending.push_back(link.owner);
    }
  }
}

bool Manifest::HasEveryKeyOf(const Manifest& other) const {
  return std::ranges::includes(values_, other.values_, {}, &Value::key, &Value::key);
}

int64_t Manifest::FindChild(int64_t node, std::string_view name) const {
  const auto child = children_.find({node, name});
  return child != children_.end() ? child->second : kNone;
}

}  // namespace tensord::core
