#include "core/objects/subscript.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/language/lexer.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

ObjectId ChildAt(const ObjectGraph& objects, ObjectId parent, int64_t position) {
  const Object& object = objects[parent];
  if (object.kind == ObjectKind::kList || object.kind == ObjectKind::kModel) {
    if (position < -object.length || position >= object.length) {
      throw InvalidArgument("the index {} is out of range for {} of {}", position, Describe(object.kind),
                            object.length);
    }
    if (position < 0) position += object.length;
  }
  return RequireChild(objects, parent, std::to_string(position));
}

ObjectId RequireSlot(const ObjectGraph& objects, ObjectId optimizer, const Source& variable, const std::string& name) {
  const ObjectId slot = objects.FindSlot({optimizer, objects.FindVariable(variable), name});
  if (slot == kNoObject) {
    throw NotFound("the object has no slot {} for {}; add it first", Quoted(name), Quoted(variable.name));
  }
  return slot;
}

ObjectId Resolve(const ObjectGraph& objects, ObjectId parent, const Argument& key) {
  if (const auto* name = key.get<std::string>()) return RequireChild(objects, parent, *name);
  if (const auto* number = key.get<Scalar>(); number != nullptr && number->is_integer()) {
    return ChildAt(objects, parent, number->ToInt64());
  }
  const std::vector<Argument>& pair = key.children();
  if (pair.size() == 2 && pair[0].is<Symbol>() && pair[1].is<std::string>()) {
    return RequireSlot(objects, parent, *pair[0].get<Symbol>()->source, *pair[1].get<std::string>());
  }
  throw InvalidArgument("an object's subscript is a name, a position, or a variable and a slot's name, not {}",
                        key.Describe());
}

}  // namespace

Argument AsArgument(const ObjectGraph& objects, ObjectId id) {
  if (const Object& object = objects[id]; object.is_variable()) return object.variable;
  return ObjectRef{id};
}

ObjectId Track(ObjectGraph& objects, const Argument& value, MemoryBudget& memory) {
  if (const auto* reference = value.get<ObjectRef>()) return reference->id;
  const auto* variable = value.get<Symbol>();
  if (variable == nullptr || variable->source->kind != Source::Kind::kVariable) {
    throw InvalidArgument("expected an object or a variable, but got {}; create a variable from it", value.Describe());
  }
  if (variable->type().sparse) {
    throw InvalidArgument("the variable {} is sparse, which no checkpoint can hold; create one from to_dense of it",
                          Quoted(variable->source->name));
  }
  ObjectId id = objects.FindVariable(*variable->source);
  if (id == kNoObject) {
    id = objects.NextId();
    objects.Put(id, {.kind = ObjectKind::kVariable, .variable = *variable}, memory);
  }
  return id;
}

Argument Subscript(const ObjectGraph& objects, ObjectId parent, const Argument& key) {
  return AsArgument(objects, Resolve(objects, parent, key));
}

ObjectId RequireChild(const ObjectGraph& objects, ObjectId parent, std::string_view name) {
  if (const ObjectId child = objects.FindChild(parent, name); child != kNoObject) return child;
  NearestName nearest(name);
  if (objects[parent].kind == ObjectKind::kModel) {
    // Its edges are positions, so that a checkpoint also fits a model whose layers got other names.
    for (const ObjectGraph::Child& layer : objects.Children(parent)) {
      if (objects[layer.id].own_name == name) return layer.id;
      nearest.Consider(objects[layer.id].own_name);
    }
  }
  int64_t left = 10'000;
  objects.edges().VisitAfter(StartOfId{parent}, [&](const ObjectGraph::EdgeKey& key, const ObjectGraph::Link&) {
    if (std::get<ObjectId>(key) != parent) return false;
    nearest.Consider(std::get<std::string>(key));
    return --left > 0;
  });
  throw NotFound("the object has no child {}{}", Quoted(name),
                 nearest.Suggestion().empty() ? "; list its objects to see what it has" : nearest.Suggestion());
}

std::string SpellSubscript(std::string_view name) {
  return fmt::format("[{}]", ListPosition(name) ? std::string(name) : StringLiteral(name));
}

std::string SpellSlotSubscript(std::string_view variable, std::string_view name) {
  return fmt::format("[{}, {}]", variable, StringLiteral(name));
}

}  // namespace tensord::core
