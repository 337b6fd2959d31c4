#include "core/session/objects/object_editor.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/objects/subscript.h"
#include "core/ops/function.h"
#include "core/session/objects/matcher.h"

namespace tensord::core {
namespace {

std::string_view NamePrefix(ObjectKind kind) {
  switch (kind) {
    case ObjectKind::kVariable:
      return "variable";
    case ObjectKind::kFrozenSaver:
      return "saver";
    case ObjectKind::kLoadStatus:
      return "load_status";
    default:
      return "object";
  }
}

// The rest of `name`, if it lies within the scope.
std::optional<std::string_view> Within(std::string_view scope, std::string_view name) {
  if (name.size() <= scope.size() + 1 || !name.starts_with(scope) || name[scope.size()] != '/') return std::nullopt;
  return name.substr(scope.size() + 1);
}

// Only a variable that was built from a checkpoint begins with neither a value nor an initializer.
void CheckHasValue(const State& state, const Object& object) {
  if (!object.is_variable() || state.sources.Find(object.variable.source.get())->value) return;
  throw DataLoss(
      "the checkpoint's object graph leaves the variable {} without a value; use another copy of the checkpoint",
      Quoted(object.variable.source->name));
}

}  // namespace

ObjectId ObjectEditor::Create(Object object) {
  const ObjectId id = objects_.NextId();
  resources().cancellation.CheckAtTimes(loosened_.size());
  if (object.function) object.function->Tensors().ForEachSymbol([&](const Symbol& tensor) { editor_.Hold(tensor); });
  objects_.Put(id, std::move(object), resources().memory);
  loosened_.push_back(id);
  return id;
}

ObjectId ObjectEditor::CreateVariable(VariablePlan plan) {
  resources().cancellation.CheckAtTimes(loosened_.size());
  Object object{.kind = ObjectKind::kVariable,
                .variable = editor_.CreateUnnamedVariable(std::move(plan.name), std::move(plan.type), plan.trainable),
                .initializer = std::move(plan.initializer),
                .initial_value = std::move(plan.initial_value)};
  if (object.initializer) InitialValue(object);  // To check it, since a restore may keep it from running.
  if (object.initial_value.source) editor_.Hold(object.initial_value);
  const ObjectId id = objects_.NextId();
  objects_.Put(id, std::move(object), resources().memory);
  new_variables_.push_back(id);
  loosened_.push_back(id);  // For the user that it begins with.
  return id;
}

ObjectId ObjectEditor::Freeze(ObjectId root) {
  const ObjectWalk walk(objects_, root, resources());
  std::vector<ObjectId> copies;
  copies.reserve(walk.size());
  for (int64_t node = 0; node < walk.size(); ++node) {
    const Object& object = walk.object(node);
    copies.push_back(object.is_variable() ? walk.id(node)
                                          : Create({.kind = ObjectKind::kFrozenSaver, .lost_key = object.lost_key}));
  }
  for (int64_t node = 0; node < walk.size(); ++node) {
    const SavedNode& saved = walk.graph().nodes[node];
    for (const SavedNode::Child& child : saved.children) Link(copies[node], child.name, copies[child.node]);
    for (const SavedNode::Slot& slot : saved.slots) {
      LinkSlot({copies[node], copies[slot.variable], slot.name}, copies[slot.node]);
    }
  }
  return copies.front();
}

void ObjectEditor::Replace(ObjectId id, Object object) {
  object.charge = nullptr;
  objects_.Put(id, std::move(object), resources().memory);
}

void ObjectEditor::SetScope(ObjectId a_template, std::string scope_name) {
  CheckObjectName("a template's scope", scope_name);
  Replace(a_template, {.kind = ObjectKind::kTemplate, .own_name = std::move(scope_name)});
}

std::string ObjectEditor::Name(std::string_view name, ObjectId id) {
  return editor_.Name(name, NamePrefix(objects_[id].kind), AsArgument(objects_, id));
}

void ObjectEditor::CheckOpen(ObjectId parent) const {
  if (objects_[parent].kind == ObjectKind::kDict && objects_[parent].frozen) {
    throw InvalidArgument("the variables of a traced model cannot be added to or replaced; assign them values");
  }
  if (const ObjectKind kind = objects_[parent].kind; kind >= ObjectKind::kVariable) {
    throw InvalidArgument("the children and slots of {} cannot be changed; give a plain object, a list or a dict",
                          Describe(kind));
  }
}

std::string ObjectEditor::EdgeName(ObjectId parent, std::string_view wanted) const {
  const Object& object = objects_[parent];
  if (object.kind != ObjectKind::kList) {
    CheckObjectName("a child", wanted);
    return std::string(wanted);
  }
  std::string name = wanted.empty() ? std::to_string(object.length) : std::string(wanted);
  if (!ListPosition(name)) {
    throw InvalidArgument("{} is no position in a list; give one in plain decimal, or none to append", Quoted(name));
  }
  return name;
}

std::string ObjectEditor::Attach(ObjectId parent, std::string_view name, ObjectId child, bool replace) {
  CheckOpen(parent);
  if (const ObjectKind kind = objects_[child].kind;
      kind == ObjectKind::kFrozenSaver || kind == ObjectKind::kLoadStatus) {
    throw InvalidArgument("{} cannot be a child; attach the object that it was made from", Describe(kind));
  }
  std::string edge = EdgeName(parent, name);
  const ObjectId before = objects_.FindChild(parent, edge);
  if (before == child) return edge;
  if (before != kNoObject && !replace) {
    throw AlreadyExists("the object already has a child {}; replace or detach it, or choose another name",
                        Quoted(edge));
  }
  Adopt(parent, edge, child);
  return edge;
}

void ObjectEditor::AttachSlot(const ObjectGraph::SlotKey& key, ObjectId slot) {
  const auto& [optimizer, variable, name] = key;
  CheckOpen(optimizer);
  CheckObjectName("a slot", name);
  if (objects_.FindSlot(key) != kNoObject) {
    throw AlreadyExists("the optimizer already has a slot {} for {}; use it, or choose another name", Quoted(name),
                        Quoted(objects_[variable].variable.source->name));
  }
  AdoptSlot(key, slot);
}

void ObjectEditor::Adopt(ObjectId parent, std::string_view name, ObjectId child) {
  Link(parent, name, child);
  restored_count_ += RestoreDeferred(editor_, parent, kNoObject, name, child);
}

void ObjectEditor::AdoptSlot(const ObjectGraph::SlotKey& key, ObjectId slot) {
  const auto& [optimizer, variable, name] = key;
  LinkSlot(key, slot);
  restored_count_ += RestoreDeferred(editor_, optimizer, variable, name, slot);
}

void ObjectEditor::Detach(ObjectId parent, std::string_view name) {
  CheckOpen(parent);
  RequireChild(objects_, parent, name);
  loosened_.push_back(objects_.RemoveEdge({parent, std::string(name)}));
}

std::optional<std::pair<size_t, std::string>> ObjectEditor::Capture(std::span<const ObjectId> templates,
                                                                    ObjectId variable) {
  const std::string own_name = objects_[variable].variable.source->name;
  std::optional<std::pair<size_t, std::string>> innermost;
  std::vector<ObjectId> chain{variable};  // From the inside out.
  std::vector<std::string> edges;
  std::string inner_name = own_name;
  for (size_t i = templates.size(); i-- > 0;) {
    const Object& object = objects_[templates[i]];
    if (object.kind != ObjectKind::kTemplate) {
      throw InvalidArgument("template {} is {}; create it as a template", i, Describe(object.kind));
    }
    if (templates[i] == chain.back() || !Within(object.own_name, own_name)) continue;
    chain.push_back(templates[i]);
    edges.emplace_back(Within(object.own_name, inner_name).value_or(inner_name));
    inner_name = object.own_name;
    if (!innermost) innermost.emplace(i, edges.back());
  }
  for (size_t i = 0; i < edges.size(); ++i) Attach(chain[i + 1], edges[i], chain[i], /*replace=*/true);
  return innermost;
}

ObjectId ObjectEditor::SaveCounter(ObjectId root) {
  const std::string name(kSaveCounterEdge);
  const TensorType type{DType::kInt64, {}};
  ObjectId counter = objects_.FindChild(root, name);
  if (counter == kNoObject) {
    if (objects_[root].kind == ObjectKind::kList) {
      throw InvalidArgument(
          "a list has no place for a save_counter; make it the child of an object, and use that as the root");
    }
    counter = CreateVariable({.name = name, .type = type, .trainable = false, .initializer = Initializer()});
    if (!objects_[root].is_layer()) CheckOpen(root);
    Adopt(root, name, counter);
    InitializeNew();
  }
  if (!objects_[counter].is_variable() || !MayEqual(objects_[counter].variable.type(), type)) {
    throw InvalidArgument("the root's child 'save_counter' is not an int64 scalar variable; detach or replace it");
  }
  return counter;
}

void ObjectEditor::Link(ObjectId parent, std::string_view name, ObjectId child) {
  if (objects_[child].is_variable()) editor_.Hold(objects_[child].variable);
  const ObjectId replaced = objects_.PutEdge({parent, std::string(name)}, child, objects_.NextId(), resources().memory);
  if (replaced != kNoObject) loosened_.push_back(replaced);
  if (objects_[parent].kind != ObjectKind::kList) return;
  Object list = objects_[parent];
  list.length = std::max(list.length, ListPosition(name).value_or(0) + 1);
  objects_.Put(parent, std::move(list), resources().memory);
}

void ObjectEditor::LinkSlot(const ObjectGraph::SlotKey& key, ObjectId slot) {
  editor_.Hold(objects_[slot].variable);
  objects_.PutSlot(key, slot, objects_.NextId(), resources().memory);
}

Symbol ObjectEditor::InitialValue(const Object& variable) const {
  if (!variable.initializer) return variable.initial_value;
  const TensorType& type = variable.variable.type();
  return variable.initializer->Apply(ToInts(type.shape), type.dtype, editor_.state().settings, resources());
}

bool ObjectEditor::Initialize(ObjectId variable) {
  const Object& object = objects_[variable];
  if (!object.has_initializer()) return false;
  resources().cancellation.Check();
  editor_.Assign(*object.variable.source, scope_.Evaluate(InitialValue(object)));
  return true;
}

int64_t ObjectEditor::RunInitializers(std::span<const ObjectId> roots) {
  std::unordered_set<ObjectId> done;
  for (const ObjectId root : roots) {
    resources().cancellation.Check();
    if (const Object& object = objects_[root]; object.is_variable() && !object.has_initializer()) {
      throw FailedPrecondition("the variable {} has no initializer; assign it a value instead",
                               Quoted(object.variable.source->name));
    }
    const ObjectWalk walk(objects_, root, resources());
    for (const int64_t node : walk.variables()) {
      if (!done.contains(walk.id(node)) && Initialize(walk.id(node))) done.insert(walk.id(node));
    }
  }
  return std::ssize(done);
}

void ObjectEditor::InitializeNew() {
  for (const ObjectId id : std::exchange(new_variables_, {})) {
    if (objects_[id].restored_by == kNoObject) Initialize(id);
  }
}

void ObjectEditor::Finish() {
  InitializeNew();
  for (const ObjectId id : loosened_) CheckHasValue(editor_.state(), objects_[id]);
  editor_.Collect(std::exchange(loosened_, {}));
}

void CheckObjectName(std::string_view what, std::string_view name) {
  constexpr size_t kLongestName = 1024;
  if (name.empty() || name.size() > kLongestName) {
    throw InvalidArgument("{} cannot name {}; use 1 to {} bytes", Quoted(name), what, kLongestName);
  }
}

}  // namespace tensord::core
