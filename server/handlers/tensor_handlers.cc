#include "server/handlers/tensor_handlers.h"

#include <algorithm>
#include <string>

#include "core/base/error.h"
#include "core/models/weights.h"
#include "core/objects/object_walk.h"
#include "core/ops/registry.h"
#include "core/session/models/states.h"
#include "server/handlers/call.h"
#include "server/handlers/evaluation.h"
#include "server/handlers/request_graph.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

using core::Argument;
using core::DType;
using core::Editor;
using core::Scope;
using core::Symbol;

// What the request's `x` and `nodes` stand for.
Argument Subject(Scope& scope, const auto& request) {
  return RequestGraph(scope, request.nodes()).Evaluate(request.x(), "x");
}

// What the request's `value`, or else its `expression` and `nodes`, stand for.
Argument NewValue(Scope& scope, const auto& request, DType default_dtype) {
  if (request.has_value() == (!request.expression().empty() || !request.nodes().empty())) {
    throw core::InvalidArgument("give either value or expression, and not both");
  }
  if (request.has_value()) return scope.Constant(Decode(request.value(), default_dtype, scope));
  return RequestGraph(scope, request.nodes()).Evaluate(request.expression(), "expression");
}

bool HasObject(const Argument& value) {
  return value.is<core::ObjectRef>() || std::ranges::any_of(value.children(), HasObject);
}

core::Dim ParamCount(Scope& scope, const Argument& value) {
  if (const auto* object = value.get<core::ObjectRef>()) {
    const core::ObjectGraph& objects = scope.state().objects;
    if (objects[object->id].is_layer()) return CountParameters(objects, object->id).all.elements;
    return core::ObjectWalk(objects, object->id, scope.resources()).CountParams();
  }
  core::Dim count = 0;
  if (value.is<Argument::List>() && HasObject(value)) {
    for (const Argument& item : value.children()) count = count + ParamCount(scope, item);
    return count;
  }
  for (const Symbol& tensor : scope.Tensors(value)) {
    const core::Shape& shape = tensor.type().shape;
    if (!IsKnown(shape)) {
      throw core::InvalidArgument(
          "count_params: shape {} has an unknown size; count a tensor whose sizes are all known", shape);
    }
    count = count + ElementCount(shape);
  }
  return count;
}

void EncodeNamed(const core::NamedTensor& tensor, const Editor& editor, v1::TensorInfo& info) {
  EncodeInfo(tensor.name, tensor.symbol, editor.state().generation, info);
}

void DefineOne(Editor& editor, const std::string& name, const Symbol& tensor, v1::TensorInfo& info) {
  EncodeNamed(editor.Define(name, {&tensor, 1}, /*is_list=*/false).front(), editor, info);
}

}  // namespace

void CreateVariable(const Call& call, const v1::CreateVariableRequest& request, v1::CreateVariableResponse& response) {
  call.Write(request, response, [&](Scope& scope, Editor& editor) {
    scope.state().CheckFree(request.name());
    const DType floatx = scope.state().settings.floatx;
    Symbol initial;
    if (request.dtype().empty()) {
      initial = scope.OneTensor(NewValue(scope, request, floatx));
    } else {
      const DType dtype = core::ParseDTypeOrString(request.dtype());
      initial = scope.Cast(NewValue(scope, request, DTypeBeforeCast(request.value(), dtype)), dtype);
    }
    const bool trainable = !request.has_trainable() || request.trainable();
    EncodeNamed(editor.CreateVariable(request.name(), EvaluateInWrite(scope, editor, initial), trainable), editor,
                *response.mutable_tensor());
  });
}

void CreatePlaceholder(const Call& call, const v1::CreatePlaceholderRequest& request,
                       v1::CreatePlaceholderResponse& response) {
  call.Write(request, response, [&](Scope&, Editor& editor) {
    const bool record_history = !request.has_record_history() || request.record_history();
    EncodeNamed(editor.CreatePlaceholder(request.name(), DecodeType(request), record_history), editor,
                *response.mutable_tensor());
  });
}

void Define(const Call& call, const v1::DefineRequest& request, v1::DefineResponse& response) {
  call.Write(request, response, [&](Scope& scope, Editor& editor) {
    const Argument value = RequestGraph(scope, request.nodes()).Evaluate(request.expression(), "expression");
    std::vector<Symbol> tensors = scope.Tensors(value);
    for (Symbol& tensor : tensors) tensor = scope.Unnamed(tensor);
    for (const core::NamedTensor& defined : editor.Define(request.name(), tensors, value.IsListWithTensors())) {
      EncodeNamed(defined, editor, *response.add_tensors());
    }
    CheckDeliverable(response);
  });
}

void Describe(const Call& call, const v1::DescribeRequest& request, v1::DescribeResponse& response) {
  call.ReadOrBuild(request, response, [&](Scope& scope) {
    const Argument value = RequestGraph(scope, request.nodes(), StandIns::kAllowed).Evaluate(request.x(), "x");
    const bool named = value.is<Symbol>() && scope.state().names.Find(request.x()) != nullptr;
    for (const Symbol& tensor : scope.Tensors(value)) {
      EncodeInfo(named ? request.x() : "", tensor, scope.state().generation, *response.add_tensors());
    }
  });
}

void Cast(const Call& call, const v1::CastRequest& request, v1::CastResponse& response) {
  call.Write(request, response, [&](Scope& scope, Editor& editor) {
    const DType dtype = DTypeOr(request.dtype(), scope.state().settings.floatx);
    DefineOne(editor, request.name(), scope.Cast(Subject(scope, request), dtype), *response.mutable_tensor());
  });
}

void CastToFloatx(const Call& call, const v1::CastToFloatxRequest& request, v1::CastToFloatxResponse& response) {
  call.Read(request, [&](Scope& scope) {
    const DType floatx = scope.state().settings.floatx;
    const Symbol value = scope.Constant(Decode(request.value(), floatx, scope));
    ValueEncoder(request.raw(), 0, scope.resources())
        .Encode(scope.Evaluate(scope.Cast(value, floatx)), *response.mutable_value());
  });
}

void CountParams(const Call& call, const v1::CountParamsRequest& request, v1::CountParamsResponse& response) {
  call.Read(request, [&](Scope& scope) { response.set_count(ParamCount(scope, Subject(scope, request)).value()); });
}

void IsSparse(const Call& call, const v1::IsSparseRequest& request, v1::IsSparseResponse& response) {
  call.Read(request,
            [&](Scope& scope) { response.set_sparse(scope.OneTensor(Subject(scope, request)).type().sparse); });
}

void ToDense(const Call& call, const v1::ToDenseRequest& request, v1::ToDenseResponse& response) {
  call.Write(request, response, [&](Scope& scope, Editor& editor) {
    const Argument dense = scope.Call("ops.to_dense", {{scope.OneTensor(Subject(scope, request))}});
    DefineOne(editor, request.name(), scope.OneTensor(dense), *response.mutable_tensor());
  });
}

void Eval(const Call& call, const v1::EvalRequest& request, v1::EvalResponse& response) {
  ResultKeeper keeper(call, request);
  bool writes = !request.updates().empty();
  const auto evaluate = [&](Scope& scope, Editor* editor) {
    const auto computation = DecodeEvaluation(scope, request);
    writes = !computation->updates.empty();
    if (writes && editor == nullptr) return;
    Respond(scope, editor, *computation, {request.raw(), request.max_response_bytes(), keeper},
            *response.mutable_values());
  };
  if (!writes) call.ReadOrBuild(request, response, [&](Scope& scope) { evaluate(scope, nullptr); });
  if (writes) call.Write(request, response, [&](Scope& scope, Editor& editor) { evaluate(scope, &editor); });
  keeper.Commit();
}

void Assign(const Call& call, const v1::AssignRequest& request, v1::AssignResponse& response) {
  call.Write(request, response, [&](Scope& scope, Editor& editor) {
    const Symbol variable = scope.FindVariable(request.name());
    AssignVariable(scope, editor, variable, NewValue(scope, request, variable.type().dtype));
  });
}

void Release(const Call& call, const v1::ReleaseRequest& request, v1::ReleaseResponse& response) {
  call.Write(request, response, [&](Scope&, Editor& editor) {
    for (const std::string& name : request.names()) editor.Release(name);
  });
}

void ListOps(const Call& /*call*/, const v1::ListOpsRequest& /*request*/, v1::ListOpsResponse& response) {
  for (const auto& [name, op] : core::AllOps()) {
    v1::OpInfo& info = *response.add_ops();
    info.set_name(std::string(name));
    info.set_signature(std::string(op.signature));
    info.set_summary(op.summary);
    info.set_family(std::string(op.family));
  }
}

}  // namespace tensord::server
