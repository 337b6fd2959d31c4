#include "core/session/generated_names.h"

#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/language/interpreter.h"
#include "core/models/definition.h"
#include "core/models/identifier.h"

namespace tensord::core {
namespace {

// The mark, in a layer's definition.
constexpr std::string_view kHasChosenName = "has_chosen_name";

// `dense` for `dense_1`.
std::string_view WithoutUid(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  return last != std::string_view::npos && last + 1 < name.size() && name[last] == '_' ? name.substr(0, last) : name;
}

bool LooksGenerated(std::string_view name, const Object& object) {
  if (!object.is_layer() || !object.definition) return false;
  // LoadModel gives the second, and NameObject the third.
  const std::string_view prefix = WithoutUid(name);
  return prefix == PrefixOfLayer(object) || prefix == "model" || prefix == "object";
}

}  // namespace

std::string PrefixOfLayer(const Object& layer) { return ToSnakeCase(layer.definition->class_name()); }

std::string AvoidingOps(std::string name) {
  if (IsBuiltIn(name)) name += "_0";
  return name;
}

bool IsGeneratedName(const State& state, std::string_view name) {
  const Binding* binding = state.names.Find(name);
  if (binding == nullptr) return false;
  if (binding->function) return WithoutUid(name) == "function";
  const auto* reference = binding->value.get<ObjectRef>();
  if (reference == nullptr) return false;
  const Object& object = state.objects[reference->id];
  return LooksGenerated(name, object) && MemberOf(object.definition->json(), kHasChosenName).is_null();
}

void NoteChosenName(ObjectGraph& objects, ObjectId id, std::string_view name, MemoryBudget& memory) {
  if (!LooksGenerated(name, objects[id])) return;
  Object layer = objects[id];
  Json definition = layer.definition->json();
  definition[std::string(kHasChosenName)] = true;
  layer.definition = std::make_shared<const Definition>(std::move(definition), memory);
  layer.charge = nullptr;
  objects.Put(id, std::move(layer), memory);
}

}  // namespace tensord::core
