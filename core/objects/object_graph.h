#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "core/base/resources.h"
#include "core/objects/keyed_by_id.h"
#include "core/objects/object.h"

namespace tensord::core {

// A session's objects, with their edges and slots. A copy is cheap and shares all that it does not change.
//
// A variable's object lasts as long as the variable. The owner of the graph counts the users of variables: one for each
// edge or slot that leads to a variable, and one for each initial value and each tensor of a function. Any other object
// lasts while a name leads to it.
class ObjectGraph {
 public:
  using EdgeKey = std::tuple<ObjectId, std::string>;            // The parent and the name.
  using SlotKey = std::tuple<ObjectId, ObjectId, std::string>;  // The optimizer, the variable and the name.
  // Where an edge or a slot leads.
  struct Link {
    ObjectId target;
    int64_t order;  // Later links have higher ones.
    Charge charge;
  };
  struct Child {
    std::string_view name;
    ObjectId id;
    int64_t order;
  };
  // What has left the graph, and the tensors that have lost a user thereby.
  struct Dropped {
    std::vector<ObjectId> objects;
    std::vector<Symbol> tensors;
  };

  const PersistentMap<ObjectId, Object>& by_id() const { return objects_; }
  const PersistentMap<EdgeKey, Link>& edges() const { return edges_; }
  const PersistentMap<SlotKey, Link>& slots() const { return slots_; }

  // As for a PersistentMap.
  bool IsCopyOf(const ObjectGraph& other) const {
    return objects_.IsCopyOf(other.objects_) && edges_.IsCopyOf(other.edges_) && slots_.IsCopyOf(other.slots_);
  }

  // It must be there. Valid until this copy changes.
  const Object& operator[](ObjectId id) const { return *objects_.Find(id); }
  // These three give kNoObject if there is none.
  ObjectId FindVariable(const Source& variable) const;
  ObjectId FindChild(ObjectId parent, std::string_view name) const;
  ObjectId FindSlot(const SlotKey& key) const;
  // In the order in which a checkpoint lists them.
  std::vector<Child> Children(ObjectId parent) const;

  // A number above every id and order so far.
  int64_t NextId() { return ++last_id_; }
  void ReserveId(int64_t id) { last_id_ = std::max(last_id_, id); }

  // Adds or replaces an object.
  void Put(ObjectId id, Object object, MemoryBudget& memory);
  // Gives the child that it replaces, whose order it keeps, or else kNoObject.
  ObjectId PutEdge(const EdgeKey& key, ObjectId child, int64_t order, MemoryBudget& memory);
  // It must be new.
  void PutSlot(const SlotKey& key, ObjectId slot, int64_t order, MemoryBudget& memory);
  // What these remove must be there, and nothing goes with it. The last two give its target.
  void Remove(ObjectId id);
  ObjectId RemoveEdge(const EdgeKey& key);
  ObjectId RemoveSlot(const SlotKey& key);
  // Counts the session's names for an object.
  void AddNames(ObjectId id, int64_t count);

  // Takes objects that have each lost an edge or a name, and removes all that no name leads to any more.
  Dropped Collect(std::vector<ObjectId> loosened, const Cancellation& cancellation);
  // For a variable that has left the session. Its slots go with it.
  Dropped ForgetVariable(const Source& variable);

 private:
  std::vector<ObjectId> NamelessAncestry(ObjectId id, std::unordered_set<ObjectId>& reachable,
                                         const Cancellation& cancellation) const;

  PersistentMap<ObjectId, Object> objects_;
  PersistentMap<EdgeKey, Link> edges_;
  PersistentMap<SlotKey, Link> slots_;

  // The rest follows from those three, and from the session's names.
  int64_t last_id_ = kNoObject;
  PersistentMap<ObjectId, int64_t> name_counts_;
  PersistentMap<const Source*, ObjectId> variables_;
  PersistentSet<std::tuple<ObjectId, ObjectId, int64_t>> parents_;  // The child, the parent and the edge's order.
  PersistentSet<SlotKey> slots_by_variable_;                        // With the first two swapped.
};

}  // namespace tensord::core
