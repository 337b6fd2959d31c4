#include "core/objects/object_walk.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "core/objects/subscript.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerWalkedNode = 384;
constexpr int64_t kBytesPerWalkedLink = 160;

}  // namespace

ObjectWalk::ObjectWalk(ObjectGraph objects, ObjectId root, const Resources& resources)
    : objects_(std::move(objects)),
      resources_(resources),
      graph_{.charge = Charge(resources.memory)},
      paths_(Walk(root), resources) {}

const SavedGraph& ObjectWalk::Walk(ObjectId root) {
  Number(root);
  for (int64_t node = 0; node < size(); ++node) {
    for (const ObjectGraph::Child& child : objects_.Children(ids_[node])) {
      graph_.charge.Grow(kBytesPerWalkedLink + std::ssize(child.name));
      const int64_t target = Number(child.id);
      graph_.nodes[node].children.push_back({target, std::string(child.name)});
    }
  }
  const int64_t reachable_count = size();
  for (int64_t node = 0; node < reachable_count; ++node) AddSlots(node, reachable_count);
  return graph_;
}

int64_t ObjectWalk::Number(ObjectId id) {
  const auto [entry, is_new] = nodes_.emplace(id, size());
  if (!is_new) return entry->second;
  resources_.cancellation.CheckAtTimes(ids_.size());
  graph_.charge.Grow(kBytesPerWalkedNode);
  SavedNode& saved = graph_.nodes.emplace_back();
  if (const Object& object = objects_[id]; object.is_variable()) {
    const std::string& name = object.variable.source->name;
    graph_.charge.Grow(std::ssize(name));
    saved.attributes.push_back({.name = std::string(kVariableValue), .full_name = name});
    variables_.push_back(size());
  }
  ids_.push_back(id);
  return entry->second;
}

// Slots go by name, the names in the order of their first use, and then by variable.
void ObjectWalk::AddSlots(int64_t optimizer, int64_t reachable_count) {
  std::map<std::string_view, int64_t> first_use;
  std::vector<std::pair<SlotOrigin, ObjectId>> slots;
  VisitEntriesOf(ids_[optimizer], objects_.slots(), [&](const auto& key, const ObjectGraph::Link& link) {
    const auto& [unused, variable, name] = key;
    const auto node = nodes_.find(variable);
    if (node == nodes_.end() || node->second >= reachable_count) return;
    graph_.charge.Grow(2 * kBytesPerWalkedLink + std::ssize(name));
    int64_t& first = first_use.emplace(name, link.order).first->second;
    first = std::min(first, link.order);
    slots.push_back({{optimizer, node->second, name}, link.target});
  });
  std::ranges::sort(slots, {},
                    [&](const auto& slot) { return std::pair(first_use.at(slot.first.name), slot.first.variable); });
  for (const auto& [origin, id] : slots) {
    const int64_t node = Number(id);
    graph_.nodes[optimizer].slots.push_back({origin.variable, std::string(origin.name), node});
    if (node >= reachable_count) slot_origins_.emplace(node, origin);
  }
}

void ObjectWalk::AddKeys() {
  for (const int64_t node : variables_) {
    std::string key = Key(node);
    graph_.charge.Grow(std::ssize(key));
    graph_.nodes[node].attributes.front().key = std::move(key);
  }
}

std::string ObjectWalk::Key(int64_t node) const {
  resources_.cancellation.Check();  // A path may be as long as the graph is large.
  return AttributeKey(paths_.Path(node));
}

std::string ObjectWalk::ChildExpression(int64_t node, std::string_view root) const {
  std::string expression(root);
  for (const std::string_view name : paths_.Names(node)) expression += SpellSubscript(name);
  return expression;
}

std::string ObjectWalk::Expression(int64_t node, std::string_view root) const {
  const auto slot = slot_origins_.find(node);
  if (slot == slot_origins_.end()) return ChildExpression(node, root);
  const auto& [optimizer, variable, name] = slot->second;
  return ChildExpression(optimizer, root) + SpellSlotSubscript(ChildExpression(variable, root), name);
}

int64_t ObjectWalk::CountParams() const {
  int64_t count = 0;
  for (const int64_t node : variables_) count += ElementCount(object(node).variable.type().shape).value();
  return count;
}

}  // namespace tensord::core
