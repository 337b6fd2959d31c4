#pragma once

#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/objects/checkpoint/saved_graph.h"
#include "core/session/objects/object_editor.h"
#include "server/handlers/call.h"
#include "server/handlers/row_pager.h"
#include "tensord/v1/object_service.pb.h"

// What the handlers of objects and of checkpoints share.
namespace tensord::server {

// The object or variable that an expression means, in `objects`, which is a version of the scope's. Errors name
// `field`.
core::ObjectId DecodeObject(core::Scope& scope, core::ObjectGraph& objects, const std::string& expression,
                            std::string_view field);

// The same for a layer or a model.
core::ObjectId DecodeLayer(core::Scope& scope, const std::string& expression, std::string_view field);

void EncodeObject(const core::Object& object, std::string_view expression, uint64_t generation, v1::ObjectInfo& info);

void EncodeLinks(const core::SavedGraph& graph, RowPager& pager,
                 google::protobuf::RepeatedPtrField<v1::ObjectEdge>& edges,
                 google::protobuf::RepeatedPtrField<v1::ObjectSlot>& slots);

// One write to a session's objects.
struct ObjectEdit {
  core::ObjectId Find(const std::string& expression, std::string_view field) {
    return DecodeObject(scope, objects.editor().objects(), expression, field);
  }
  const core::Object& operator[](core::ObjectId id) const { return objects.objects()[id]; }
  void Encode(core::ObjectId id, std::string_view expression, v1::ObjectInfo& info) const {
    EncodeObject((*this)[id], expression, scope.state().generation, info);
  }

  core::Scope& scope;
  core::ObjectEditor objects;
};

void EditObjects(const Call& call, const auto& request, google::protobuf::Message& response,
                 core::FunctionRef<void(ObjectEdit&)> change) {
  call.Write(request, response, [&](core::Scope& scope, core::Editor& editor) {
    ObjectEdit edit{scope, {editor, scope}};
    change(edit);
    edit.objects.Finish();
  });
}

}  // namespace tensord::server
