// The calls of ObjectService, by objects and by sessions.

#include "tensord/object.h"

#include <array>

#include "client/src/graph/object_call.h"
#include "client/src/graph/scopes.h"
#include "tensord/session.h"
#include "tensord/v1/object_service.pb.h"

namespace tensord {
namespace {

using internal::ObjectCall;

// As a Python string.
std::string Literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c == '\n' ? "\\n" : std::string(1, c);
  }
  return literal + '"';
}

Object Subscript(const Object& parent, std::string_view key) {
  return internal::MakeObject(fmt::format("{}[{}]", parent.name(), key), TermOf(parent)->session,
                              TermOf(parent)->generation);
}

template <class Request>
void SetInitializer(ObjectCall<Request>& call, const Initializer& initializer) {
  const Initializer::Form& form = initializer.form();
  if (const auto* text = std::get_if<std::string>(&form)) {
    call->mutable_initial()->set_initializer(*text);
  } else if (const auto* value = std::get_if<Array>(&form)) {
    call.Place(*value, *call->mutable_initial()->mutable_value());
  } else if (const auto* numbers = std::get_if<Initializer::Numbers>(&form)) {
    call.Place(numbers->array, *call->mutable_initial()->mutable_value());
  }
}

Object SendAddVariable(ObjectCall<v1::AddVariableRequest>& call, const internal::RemoteSession& session,
                       std::string_view name, const AddVariableOptions& options) {
  call->set_name(std::string(name));
  call->mutable_shape()->Add(options.shape.begin(), options.shape.end());
  if (options.dtype || std::holds_alternative<Initializer::Numbers>(options.initializer.form())) {
    call->set_dtype(std::string(ToString(options.dtype.value_or(DType::kFloat32))));
  }
  SetInitializer(call, options.initializer);
  call->set_trainable(options.trainable);
  call->set_variable_name(options.variable_name);
  for (const Object& open : CapturingTemplates(session)) call->add_templates(call.PathOf(open));
  return call.HandleOf(call.Send<v1::AddVariableResponse>().variable());
}

template <class Request>
std::vector<Object> HandlesOf(const ObjectCall<Request>& call,
                              const google::protobuf::RepeatedPtrField<v1::ObjectInfo>& infos) {
  std::vector<Object> objects;
  for (const v1::ObjectInfo& info : infos) objects.push_back(call.HandleOf(info));
  return objects;
}

}  // namespace

std::string_view ToString(ObjectKind kind) {
  constexpr std::array<std::string_view, 13> kNames{
      "unknown",      "object",      "list",  "dict",  "checkpoint", "template", "variable",
      "frozen_saver", "load_status", "layer", "model", "optimizer",  "function"};
  const auto index = static_cast<std::size_t>(kind);
  return kNames[index < kNames.size() ? index : 0];
}

Object Object::operator[](std::string_view edge) const { return Subscript(*this, Literal(edge)); }
Object Object::operator[](std::int64_t position) const { return Subscript(*this, std::to_string(position)); }

Object Object::Slot(const Expression& variable, std::string_view name) const {
  // The request is never sent. It checks that both are of one session and generation.
  ObjectCall<v1::DescribeObjectRequest> call(*this);
  call.PathOf(*this);
  return Subscript(*this, fmt::format("{}, {}", call.PathOf(variable), Literal(name)));
}

ObjectInfo Object::Inspect() const {
  ObjectCall<v1::DescribeObjectRequest> call(*this);
  call->set_object(call.PathOf(*this));
  const auto response = call.Send<v1::DescribeObjectResponse>();
  const v1::ObjectInfo& info = response.object();
  // Joining pages repeats the sizes of a shape, but a variable has no children and so only one page.
  return {.kind = static_cast<ObjectKind>(info.kind()),
          .children = {response.children().begin(), response.children().end()},
          .scope_name = info.scope_name(),
          .length = info.length(),
          .variable = info.has_variable() ? std::optional(internal::Decode(info.variable())) : std::nullopt,
          .initializer = info.initializer()};
}

std::int64_t Object::CountParams() const { return Session(TermOf(*this)->session).CountParams(*this); }

Object Object::Attach(std::string_view edge, const Expression& child, IfTaken if_taken) const {
  ObjectCall<v1::AttachRequest> call(*this);
  call->set_parent(call.PathOf(*this));
  call->set_name(std::string(edge));
  call->set_child(call.PathOf(child));
  call->set_replace(if_taken == IfTaken::kReplace);
  return (*this)[call.Send<v1::AttachResponse>().name()];
}

Object Object::AddObject(std::string_view edge, ObjectKind kind) const {
  ObjectCall<v1::CreateObjectRequest> call(*this);
  call->set_parent(call.PathOf(*this));
  call->set_edge(std::string(edge));
  call->set_kind(static_cast<v1::ObjectKind>(kind));
  if (kind == ObjectKind::kTemplate) call->set_scope_name(std::string(edge));
  return call.HandleOf(call.Send<v1::CreateObjectResponse>().object());
}

Object Object::AddVariable(std::string_view edge, const AddVariableOptions& options) const {
  ObjectCall<v1::AddVariableRequest> call(*this);
  call->set_parent(call.PathOf(*this));
  return SendAddVariable(call, *TermOf(*this)->session, edge, options);
}

Object Object::AddSlot(const Expression& variable, std::string_view name, const Initializer& initializer) const {
  ObjectCall<v1::AddSlotRequest> call(*this);
  call->set_optimizer(call.PathOf(*this));
  call->set_variable(call.PathOf(variable));
  call->set_name(std::string(name));
  SetInitializer(call, initializer);
  return call.HandleOf(call.Send<v1::AddSlotResponse>().variable());
}

void Object::Detach(std::string_view edge) const {
  ObjectCall<v1::DetachRequest> call(*this);
  call->set_parent(call.PathOf(*this));
  call->set_name(std::string(edge));
  call.Send<v1::DetachResponse>();
}

std::vector<Object> ListObjects(const Object& root) {
  ObjectCall<v1::ListObjectsRequest> call(root);
  call->set_root(call.PathOf(root));
  return HandlesOf(call, call.Send<v1::ListObjectsResponse>().objects());
}

std::vector<Object> GatherInitializers(const Object& root) {
  ObjectCall<v1::GatherInitializersRequest> call(root);
  call->set_root(call.PathOf(root));
  return HandlesOf(call, call.Send<v1::GatherInitializersResponse>().variables());
}

std::int64_t RunInitializers(const std::vector<Object>& objects) {
  if (objects.empty()) return 0;
  ObjectCall<v1::RunInitializersRequest> call(objects.front());
  for (const Object& object : objects) call->add_objects(call.PathOf(object));
  return call.Send<v1::RunInitializersResponse>().initialized_count();
}

Object Session::AsObject(std::string_view path) const { return internal::MakeObject(std::string(path), remote_, 0); }

Object Session::Create(ObjectKind kind, const std::vector<Child>& children, std::string_view name,
                       std::string_view scope_name) const {
  ObjectCall<v1::CreateObjectRequest> call(remote_, timeout_);
  call->set_name(std::string(name));
  call->set_kind(static_cast<v1::ObjectKind>(kind));
  call->set_scope_name(std::string(scope_name));
  for (const auto& [edge, object] : children) {
    v1::CreateObjectRequest::Edge& child = *call->add_children();
    child.set_name(edge);
    child.set_child(call.PathOf(object));
  }
  return call.HandleOf(call.Send<v1::CreateObjectResponse>().object());
}

Object Session::CreateObject(const std::vector<Child>& children, std::string_view name) const {
  return Create(ObjectKind::kPlain, children, name);
}

Object Session::CreateList(const std::vector<Expression>& items, std::string_view name) const {
  std::vector<Child> children;
  children.reserve(items.size());
  for (const Expression& item : items) children.push_back({"", item});
  return Create(ObjectKind::kList, children, name);
}

Object Session::CreateDict(const std::vector<Child>& items, std::string_view name) const {
  return Create(ObjectKind::kDict, items, name);
}

Object Session::CreateTemplate(std::string_view scope_name, std::string_view name) const {
  return Create(ObjectKind::kTemplate, {}, name, scope_name);
}

Checkpoint Session::CreateCheckpoint(const std::vector<Child>& children, std::string_view name) const {
  return Checkpoint(Create(ObjectKind::kCheckpoint, children, name));
}

Object Session::LookupObject(std::string_view path) const {
  ObjectCall<v1::DescribeObjectRequest> call(remote_, timeout_);
  call->set_object(std::string(path));
  return call.HandleOf(call.Send<v1::DescribeObjectResponse>().object());
}

Object Session::NameObject(const Expression& object, std::string_view name) const {
  ObjectCall<v1::NameObjectRequest> call(remote_, timeout_);
  call->set_object(call.PathOf(object));
  call->set_name(std::string(name));
  return call.HandleOf(call.Send<v1::NameObjectResponse>().object());
}

Object Session::AddVariable(std::string_view variable_name, const AddVariableOptions& options) const {
  ObjectCall<v1::AddVariableRequest> call(remote_, timeout_);
  call->set_keep_as("");
  return SendAddVariable(call, *remote_, variable_name, options);
}

}  // namespace tensord
