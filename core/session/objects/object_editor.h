#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/objects/object_walk.h"
#include "core/session/editor.h"
#include "core/session/scope.h"

namespace tensord::core {

// A variable that is yet to be made. It has one of an initializer and an initial value, which is a constant.
struct VariablePlan {
  std::string name;
  TensorType type;
  bool trainable = true;
  std::optional<Initializer> initializer;
  Symbol initial_value;
};

// Changes a session's objects. Nothing is initialised or dropped until Finish, so ids stay good until then, and a
// waiting restore can give a new variable its value first. Borrows its arguments; `scope` must show the editor's state.
class ObjectEditor {
 public:
  ObjectEditor(Editor& editor, const Scope& scope) : editor_(editor), scope_(scope), objects_(editor.objects()) {}

  Editor& editor() const { return editor_; }
  const Scope& scope() const { return scope_; }
  const ObjectGraph& objects() const { return objects_; }
  const Resources& resources() const { return scope_.resources(); }
  // How many variables waiting restores have filled so far.
  int64_t restored_count() const { return restored_count_; }

  // What these make is dropped by Finish unless a name leads to it by then.
  ObjectId Create(Object object);
  ObjectId Create(ObjectKind kind) { return Create({.kind = kind}); }
  // Throws Error(kInvalidArgument) if the initializer does not suit the type. Without one, the caller assigns a value.
  ObjectId CreateVariable(VariablePlan plan);
  // A copy of all that `root` leads to, which shares its variables.
  ObjectId Freeze(ObjectId root);

  // Its edges stay.
  void Replace(ObjectId id, Object object);
  void SetScope(ObjectId a_template, std::string scope_name);
  // Gives the name, which is generated if empty.
  std::string Name(std::string_view name, ObjectId id);

  // These check a client's request, and let waiting restores follow the new link. Attach gives the edge's name.
  std::string Attach(ObjectId parent, std::string_view name, ObjectId child, bool replace);
  void AttachSlot(const ObjectGraph::SlotKey& key, ObjectId slot);
  void Detach(ObjectId parent, std::string_view name);
  // TensorFlow's capture_dependencies, for templates that are given outermost first. Gives the place among them of the
  // one that took the variable, and the edge's name.
  std::optional<std::pair<size_t, std::string>> Capture(std::span<const ObjectId> templates, ObjectId variable);
  // The root's child `save_counter`, which is made if need be.
  ObjectId SaveCounter(ObjectId root);

  // These check nothing, but let waiting restores follow.
  void Adopt(ObjectId parent, std::string_view name, ObjectId child);
  void AdoptSlot(const ObjectGraph::SlotKey& key, ObjectId slot);
  // These do neither.
  void Link(ObjectId parent, std::string_view name, ObjectId child);
  void LinkSlot(const ObjectGraph::SlotKey& key, ObjectId slot);

  // Says whether the variable has an initializer, which it has then run.
  bool Initialize(ObjectId variable);
  // Does so once for each variable that these lead to, and says how many. Throws Error(kFailedPrecondition) if one of
  // `roots` is itself a variable with no initializer.
  int64_t RunInitializers(std::span<const ObjectId> roots);

  // Does so now for the variables made so far that no restore has filled.
  void InitializeNew();

  // Must come last.
  void Finish();

 private:
  void CheckOpen(ObjectId parent) const;
  std::string EdgeName(ObjectId parent, std::string_view wanted) const;
  Symbol InitialValue(const Object& variable) const;

  Editor& editor_;
  const Scope& scope_;
  ObjectGraph& objects_;
  std::vector<ObjectId> new_variables_;
  std::vector<ObjectId> loosened_;
  int64_t restored_count_ = 0;
};

// Throws Error(kInvalidArgument), calling it the name of `what`, if it is empty or unreasonably long.
void CheckObjectName(std::string_view what, std::string_view name);

}  // namespace tensord::core
