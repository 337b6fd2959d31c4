#include "server/handlers/object_codec.h"

#include "core/base/error.h"
#include "core/language/lexer.h"
#include "core/models/weights.h"
#include "core/objects/subscript.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {

core::ObjectId DecodeObject(core::Scope& scope, core::ObjectGraph& objects, const std::string& expression,
                            std::string_view field) {
  if (expression.empty()) {
    throw core::InvalidArgument("{} is empty; give an expression, such as an object's name", field);
  }
  try {
    const bool is_name = core::IsIdentifier(expression);
    const core::Argument value = is_name ? scope.state().Find(expression).Tensors(expression) : scope.Parse(expression);
    return Track(objects, value, scope.resources().memory);
  } catch (const core::Error& error) {
    throw error.At(field);
  }
}

core::ObjectId DecodeLayer(core::Scope& scope, const std::string& expression, std::string_view field) {
  core::ObjectGraph objects = scope.state().objects;
  const core::ObjectId layer = DecodeObject(scope, objects, expression, field);
  try {
    CheckIsLayer(objects[layer]);
  } catch (const core::Error& error) {
    throw error.At(field);
  }
  return layer;
}

void EncodeObject(const core::Object& object, std::string_view expression, uint64_t generation, v1::ObjectInfo& info) {
  info.set_expression(std::string(expression));
  info.set_kind(object.is_model() ? v1::OBJECT_KIND_MODEL : static_cast<v1::ObjectKind>(object.kind));
  info.set_generation(generation);
  if (object.kind == core::ObjectKind::kTemplate) info.set_scope_name(object.own_name);
  info.set_length(object.length);
  if (!object.is_variable()) return;
  EncodeInfo(object.variable.source->name, object.variable, generation, *info.mutable_variable());
  if (object.has_initializer()) info.set_initializer(object.initializer ? object.initializer->text() : "value");
}

void EncodeLinks(const core::SavedGraph& graph, RowPager& pager,
                 google::protobuf::RepeatedPtrField<v1::ObjectEdge>& edges,
                 google::protobuf::RepeatedPtrField<v1::ObjectSlot>& slots) {
  for (int64_t owner = 0; owner < std::ssize(graph.nodes); ++owner) {
    for (const core::SavedNode::Child& child : graph.nodes[owner].children) {
      pager.Offer(edges, [&](v1::ObjectEdge& edge) {
        edge.set_parent(owner);
        edge.set_name(child.name);
        edge.set_child(child.node);
      });
    }
    for (const core::SavedNode::Slot& saved : graph.nodes[owner].slots) {
      pager.Offer(slots, [&](v1::ObjectSlot& slot) {
        slot.set_optimizer(owner);
        slot.set_variable(saved.variable);
        slot.set_name(saved.name);
        slot.set_slot(saved.node);
      });
    }
  }
}

}  // namespace tensord::server
