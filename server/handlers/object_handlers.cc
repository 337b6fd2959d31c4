#include "server/handlers/object_handlers.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/objects/subscript.h"
#include "core/session/models/states.h"
#include "server/handlers/object_codec.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

using core::DType;
using core::InvalidArgument;
using core::ObjectId;
using core::ObjectKind;
using core::Scope;

ObjectKind DecodeKind(v1::ObjectKind kind) {
  if (kind == v1::OBJECT_KIND_UNSPECIFIED) return ObjectKind::kPlain;
  if (kind < v1::OBJECT_KIND_PLAIN || kind > v1::OBJECT_KIND_TEMPLATE) {
    throw InvalidArgument("kind {} cannot be created; use a plain object, a list, a dict, a checkpoint or a template",
                          static_cast<int>(kind));
  }
  return static_cast<ObjectKind>(kind);
}

std::optional<core::Argument> GivenValue(Scope& scope, const v1::InitialValue& initial, DType dtype) {
  if (initial.has_expression()) return scope.Parse(initial.expression());
  if (!initial.has_value()) return std::nullopt;
  return scope.Constant(Decode(initial.value(), DTypeBeforeCast(initial.value(), dtype), scope));
}

core::VariablePlan PlanOfInitializer(Scope& scope, const std::string& text, const core::Ints& sizes, DType dtype) {
  return {.type = {dtype, core::ToShape(sizes)},
          .initializer =
              text.empty() ? core::Initializer::DefaultFor(dtype) : core::Initializer::Parse(text, scope.resources())};
}

core::VariablePlan PlanOfValue(Scope& scope, const core::Argument& value, DType dtype) {
  const core::Symbol tensor = scope.Cast(value, dtype);
  CheckStateless(scope, {&tensor, 1}, "the initial value");
  core::VariablePlan plan{.initial_value = scope.Constant(scope.Evaluate(tensor))};
  plan.type = plan.initial_value.type();
  if (plan.type.sparse) {
    throw InvalidArgument("the initial value is sparse, which no checkpoint can hold; make it dense");
  }
  return plan;
}

// Gives an expression for the variable, or nothing if no object took it.
std::string PlaceVariable(ObjectEdit& edit, const v1::AddVariableRequest& request, ObjectId variable) {
  const ObjectId parent = request.parent().empty() ? core::kNoObject : edit.Find(request.parent(), "parent");
  std::vector<ObjectId> templates;
  for (const std::string& scope : request.templates()) templates.push_back(edit.Find(scope, "a template"));

  std::string expression;
  if (parent != core::kNoObject) {
    const std::string edge = edit.objects.Attach(parent, request.name(), variable, /*replace=*/false);
    expression = request.parent() + core::SpellSubscript(edge);
  }
  if (const auto captor = edit.objects.Capture(templates, variable); captor && expression.empty()) {
    expression = request.templates(static_cast<int>(captor->first)) + core::SpellSubscript(captor->second);
  }
  return expression;
}

void RespondWithVariable(ObjectEdit& edit, const auto& request, ObjectId variable, std::string expression,
                         auto& response) {
  if (request.has_keep_as()) expression = edit.objects.Name(request.keep_as(), variable);
  if (expression.empty()) {
    throw InvalidArgument("nothing would keep the variable; give a parent, keep_as, or a template that captures it");
  }
  edit.Encode(variable, expression, *response.mutable_variable());
  response.set_restored(edit[variable].restored_by != core::kNoObject);
}

// Shows `read` what the request's root leads to.
void ReadWalk(const Call& call, const auto& request, auto& response,
              core::FunctionRef<void(const core::ObjectWalk&, RowPager&, uint64_t generation)> read) {
  call.Read(request, [&](Scope& scope) {
    RowPager pager(request.page_token());
    core::ObjectGraph objects = scope.state().objects;
    const ObjectId root = DecodeObject(scope, objects, request.root(), "root");
    read(core::ObjectWalk(objects, root, scope.resources()), pager, scope.state().generation);
    response.set_next_page_token(pager.NextPageToken());
  });
}

}  // namespace

void CreateObject(const Call& call, const v1::CreateObjectRequest& request, v1::CreateObjectResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const ObjectKind kind = DecodeKind(request.kind());
    if (kind != ObjectKind::kTemplate && !request.scope_name().empty()) {
      throw InvalidArgument("only a template has a scope_name; leave it out, or set the kind");
    }
    if (request.parent().empty() && !request.edge().empty()) throw InvalidArgument("an edge needs a parent; give one");
    const ObjectId parent = request.parent().empty() ? core::kNoObject : edit.Find(request.parent(), "parent");
    std::vector<std::pair<std::string_view, ObjectId>> children;
    for (const auto& child : request.children()) {
      children.emplace_back(child.name(), edit.Find(child.child(), "a child"));
    }
    if (kind == ObjectKind::kCheckpoint) std::ranges::sort(children);

    const ObjectId id = edit.objects.Create(kind);
    for (const auto& [name, child] : children) edit.objects.Attach(id, name, child, /*replace=*/false);
    std::string expression;
    std::string name = request.edge();
    if (parent != core::kNoObject) {
      name = edit.objects.Attach(parent, request.edge(), id, /*replace=*/false);
      expression = request.parent() + core::SpellSubscript(name);
    }
    if (parent == core::kNoObject || !request.name().empty()) expression = name = edit.objects.Name(request.name(), id);
    if (kind == ObjectKind::kTemplate) {
      edit.objects.SetScope(id, request.scope_name().empty() ? name : request.scope_name());
    }
    edit.Encode(id, expression, *response.mutable_object());
  });
}

void NameObject(const Call& call, const v1::NameObjectRequest& request, v1::NameObjectResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const ObjectId id = edit.Find(request.object(), "object");
    const std::string name = edit.objects.Name(request.name(), id);
    edit.Encode(id, name, *response.mutable_object());
  });
}

void DescribeObject(const Call& call, const v1::DescribeObjectRequest& request, v1::DescribeObjectResponse& response) {
  call.Read(request, [&](Scope& scope) {
    RowPager pager(request.page_token());
    core::ObjectGraph objects = scope.state().objects;
    const ObjectId id = DecodeObject(scope, objects, request.object(), "object");
    EncodeObject(objects[id], request.object(), scope.state().generation, *response.mutable_object());
    for (const auto& child : objects.Children(id)) pager.OfferText(*response.mutable_children(), child.name);
    response.set_next_page_token(pager.NextPageToken());
  });
}

void Attach(const Call& call, const v1::AttachRequest& request, v1::AttachResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const ObjectId parent = edit.Find(request.parent(), "parent");
    response.set_name(
        edit.objects.Attach(parent, request.name(), edit.Find(request.child(), "child"), request.replace()));
    response.set_restored_count(edit.objects.restored_count());
  });
}

void Detach(const Call& call, const v1::DetachRequest& request, v1::DetachResponse& response) {
  EditObjects(call, request, response,
              [&](ObjectEdit& edit) { edit.objects.Detach(edit.Find(request.parent(), "parent"), request.name()); });
}

void AddVariable(const Call& call, const v1::AddVariableRequest& request, v1::AddVariableResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const v1::InitialValue& initial = request.initial();
    const DType dtype = DTypeOr(request.dtype(), DTypeOr(initial.value(), DType::kFloat32));
    const std::optional<core::Argument> value =
        initial.initializer().empty()
            ? GivenValue(edit.scope, initial, dtype)
            : core::Initializer::ParseBareValue(initial.initializer(), edit.scope.resources());
    if (value && !request.shape().empty()) {
      throw InvalidArgument("a given value has a shape of its own; leave out shape, or use the initializer Constant");
    }
    core::VariablePlan plan =
        value ? PlanOfValue(edit.scope, *value, dtype)
              : PlanOfInitializer(edit.scope, initial.initializer(), DecodeSizes(request.shape()), dtype);
    plan.name = request.variable_name().empty() ? request.name() : request.variable_name();
    if (plan.name.empty()) plan.name = request.keep_as().empty() ? "variable" : request.keep_as();
    core::CheckObjectName("a variable", plan.name);
    plan.trainable = !request.has_trainable() || request.trainable();
    const ObjectId variable = edit.objects.CreateVariable(std::move(plan));
    RespondWithVariable(edit, request, variable, PlaceVariable(edit, request, variable), response);
  });
}

void AddSlot(const Call& call, const v1::AddSlotRequest& request, v1::AddSlotResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const ObjectId optimizer = edit.Find(request.optimizer(), "optimizer");
    const ObjectId variable = edit.Find(request.variable(), "variable");
    const core::Symbol original = edit[variable].variable;
    if (!original.source) {
      throw InvalidArgument("a slot belongs to a variable, not to {}; give a variable", Describe(edit[variable].kind));
    }
    const core::TensorType& type = original.type();
    const std::optional<core::Argument> value = GivenValue(edit.scope, request.initial(), type.dtype);
    core::VariablePlan plan =
        value ? PlanOfValue(edit.scope, *value, type.dtype)
              : PlanOfInitializer(edit.scope, request.initial().initializer(), ToInts(type.shape), type.dtype);
    if (plan.initializer && request.initial().initializer().empty()) plan.initializer = core::Initializer();
    plan.name = original.source->name + '/' + request.name();
    plan.trainable = false;
    const ObjectId slot = edit.objects.CreateVariable(std::move(plan));
    edit.objects.AttachSlot({optimizer, variable, request.name()}, slot);
    RespondWithVariable(edit, request, slot,
                        request.optimizer() + core::SpellSlotSubscript(request.variable(), request.name()), response);
  });
}

void ListObjects(const Call& call, const v1::ListObjectsRequest& request, v1::ListObjectsResponse& response) {
  ReadWalk(call, request, response, [&](const core::ObjectWalk& walk, RowPager& pager, uint64_t generation) {
    for (int64_t node = 0; node < walk.size(); ++node) {
      pager.Offer(*response.mutable_objects(), [&](v1::ObjectInfo& info) {
        EncodeObject(walk.object(node), walk.Expression(node, request.root()), generation, info);
      });
    }
    EncodeLinks(walk.graph(), pager, *response.mutable_edges(), *response.mutable_slots());
  });
}

void GatherInitializers(const Call& call, const v1::GatherInitializersRequest& request,
                        v1::GatherInitializersResponse& response) {
  ReadWalk(call, request, response, [&](const core::ObjectWalk& walk, RowPager& pager, uint64_t generation) {
    for (const int64_t node : walk.variables()) {
      if (!walk.object(node).has_initializer()) continue;
      pager.Offer(*response.mutable_variables(), [&](v1::ObjectInfo& info) {
        EncodeObject(walk.object(node), walk.Expression(node, request.root()), generation, info);
      });
    }
  });
}

void RunInitializers(const Call& call, const v1::RunInitializersRequest& request,
                     v1::RunInitializersResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    std::vector<ObjectId> roots;
    for (const std::string& object : request.objects()) roots.push_back(edit.Find(object, "an object"));
    response.set_initialized_count(edit.objects.RunInitializers(roots));
  });
}

}  // namespace tensord::server
