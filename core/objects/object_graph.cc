#include "core/objects/object_graph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/ops/function.h"

namespace tensord::core {
namespace {

// With its entries in the indexes.
constexpr int64_t kBytesPerObject = 640;
constexpr int64_t kBytesPerLink = 448;

ObjectGraph::SlotKey Swapped(const ObjectGraph::SlotKey& key) {
  const auto& [first, second, name] = key;
  return {second, first, name};
}

ObjectId TargetOf(const ObjectGraph::Link* link) { return link != nullptr ? link->target : kNoObject; }

}  // namespace

ObjectId ObjectGraph::FindVariable(const Source& variable) const {
  const ObjectId* id = variables_.Find(&variable);
  return id != nullptr ? *id : kNoObject;
}

ObjectId ObjectGraph::FindChild(ObjectId parent, std::string_view name) const {
  return TargetOf(edges_.Find(EdgeKey(parent, name)));
}

ObjectId ObjectGraph::FindSlot(const SlotKey& key) const { return TargetOf(slots_.Find(key)); }

std::vector<ObjectGraph::Child> ObjectGraph::Children(ObjectId parent) const {
  const ObjectKind kind = (*this)[parent].kind;
  std::vector<Child> children;
  VisitEntriesOf(parent, edges_, [&](const EdgeKey& key, const Link& link) {
    const auto& [unused, name] = key;
    children.push_back({name, link.target, kind == ObjectKind::kList ? ListPosition(name).value_or(0) : link.order});
  });
  std::ranges::sort(children, {}, &Child::order);
  return children;
}

void ObjectGraph::Put(ObjectId id, Object object, MemoryBudget& memory) {
  if (object.is_variable() && FindVariable(*object.variable.source) != id) {
    variables_.Put(object.variable.source.get(), id);
  }
  if (!object.charge) {
    const size_t text =
        object.own_name.size() + object.lost_key.size() + (object.initializer ? object.initializer->text().size() : 0);
    object.charge = std::make_shared<const Charge>(memory, kBytesPerObject + static_cast<int64_t>(text));
  }
  ReserveId(id);
  objects_.Put(id, std::move(object));
}

void ObjectGraph::Remove(ObjectId id) {
  if (const Object& object = (*this)[id]; object.is_variable()) variables_.Erase(object.variable.source.get());
  objects_.Erase(id);
}

ObjectId ObjectGraph::PutEdge(const EdgeKey& key, ObjectId child, int64_t order, MemoryBudget& memory) {
  const auto& [parent, name] = key;
  Charge charge(memory, kBytesPerLink + std::ssize(name));
  ObjectId replaced = kNoObject;
  if (const Link* before = edges_.Find(key)) {
    order = before->order;
    replaced = RemoveEdge(key);
  }
  ReserveId(order);
  edges_.Put(key, {child, order, std::move(charge)});
  if (!(*this)[child].is_variable()) parents_.Put({child, parent, order}, {});
  return replaced;
}

ObjectId ObjectGraph::RemoveEdge(const EdgeKey& key) {
  const Link& link = *edges_.Find(key);
  const ObjectId child = link.target;
  if (const std::tuple up(child, std::get<0>(key), link.order); parents_.Find(up) != nullptr) parents_.Erase(up);
  edges_.Erase(key);
  return child;
}

void ObjectGraph::PutSlot(const SlotKey& key, ObjectId slot, int64_t order, MemoryBudget& memory) {
  Charge charge(memory, kBytesPerLink + 2 * std::ssize(std::get<std::string>(key)));
  ReserveId(order);
  slots_.Put(key, {slot, order, std::move(charge)});
  slots_by_variable_.Put(Swapped(key), {});
}

ObjectId ObjectGraph::RemoveSlot(const SlotKey& key) {
  const ObjectId slot = FindSlot(key);
  slots_.Erase(key);
  slots_by_variable_.Erase(Swapped(key));
  return slot;
}

void ObjectGraph::AddNames(ObjectId id, int64_t count) {
  if (const int64_t* before = name_counts_.Find(id)) count += *before;
  if (count > 0) {
    name_counts_.Put(id, count);
  } else {
    name_counts_.Erase(id);
  }
}

// Searches towards the parents, where a name is seldom far however much lies below. If it finds one, it adds the way
// there to `reachable` and gives nothing. Otherwise it gives the object with all that leads to it.
std::vector<ObjectId> ObjectGraph::NamelessAncestry(ObjectId id, std::unordered_set<ObjectId>& reachable,
                                                    const Cancellation& cancellation) const {
  const auto is_reachable = [&](ObjectId object) {
    return reachable.contains(object) || name_counts_.Find(object) != nullptr;
  };
  std::vector ancestry{id};
  std::unordered_map<ObjectId, ObjectId> found_from{{id, kNoObject}};
  for (size_t next = 0; next < ancestry.size() && !is_reachable(ancestry.back()); ++next) {
    cancellation.CheckAtTimes(next);
    const ObjectId child = ancestry[next];
    parents_.VisitAfter(StartOfId{child}, [&](const auto& key, std::monostate) {
      const auto& [key_child, parent, order] = key;
      if (key_child != child) return false;
      if (found_from.emplace(parent, child).second) ancestry.push_back(parent);
      return !is_reachable(parent);
    });
  }
  if (!is_reachable(ancestry.back())) return ancestry;
  for (ObjectId step = ancestry.back(); step != kNoObject; step = found_from[step]) reachable.insert(step);
  return {};
}

ObjectGraph::Dropped ObjectGraph::Collect(std::vector<ObjectId> loosened, const Cancellation& cancellation) {
  Dropped dropped;
  std::unordered_set<ObjectId> reachable;
  size_t steps = 0;
  while (!loosened.empty()) {
    cancellation.CheckAtTimes(steps++);
    const ObjectId id = loosened.back();
    loosened.pop_back();
    const Object* object = objects_.Find(id);
    if (object == nullptr) continue;
    if (object->is_variable()) {
      dropped.tensors.push_back(object->variable);
      continue;
    }
    const std::vector<ObjectId> garbage = NamelessAncestry(id, reachable, cancellation);
    for (const ObjectId gone : garbage) {
      cancellation.CheckAtTimes(steps++);
      for (const EdgeKey& key : KeysOf(gone, edges_)) loosened.push_back(RemoveEdge(key));
      for (const SlotKey& key : KeysOf(gone, slots_)) loosened.push_back(RemoveSlot(key));
    }
    for (const ObjectId gone : garbage) {
      if (const auto& function = (*this)[gone].function) {
        function->Tensors().ForEachSymbol([&](const Symbol& tensor) { dropped.tensors.push_back(tensor); });
      }
      Remove(gone);
      dropped.objects.push_back(gone);
    }
  }
  return dropped;
}

ObjectGraph::Dropped ObjectGraph::ForgetVariable(const Source& variable) {
  const ObjectId id = FindVariable(variable);
  if (id == kNoObject) return {};
  Dropped dropped{.objects = {id}};
  if (const Symbol& value = (*this)[id].initial_value; value.source) dropped.tensors.push_back(value);
  for (const SlotKey& key : KeysOf(id, slots_by_variable_)) {
    dropped.tensors.push_back((*this)[RemoveSlot(Swapped(key))].variable);
  }
  Remove(id);
  return dropped;
}

}  // namespace tensord::core
