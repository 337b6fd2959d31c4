#include "server/handlers/model_handlers.h"

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/borrower.h"
#include "core/base/byte_stream.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/files/read_archive.h"
#include "core/models/identifier.h"
#include "core/models/network/network.h"
#include "core/models/network/summary.h"
#include "core/models/traced.h"
#include "core/models/weights.h"
#include "core/objects/subscript.h"
#include "core/session/models/calling.h"
#include "core/session/models/compiling.h"
#include "core/session/models/layer_editor.h"
#include "core/session/models/loading.h"
#include "core/session/models/saving.h"
#include "core/session/models/states.h"
#include "core/session/models/traced_builder.h"
#include "core/session/models/traced_loading.h"
#include "core/session/models/traced_saving.h"
#include "core/session/models/weight_loading.h"
#include "server/handlers/evaluation.h"
#include "server/handlers/incoming_upload.h"
#include "server/handlers/object_codec.h"
#include "server/handlers/signature.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

using core::InvalidArgument;
using core::LayerEditor;
using core::ObjectGraph;
using core::ObjectId;
using core::ObjectKind;
using core::Scope;

void EncodeLayer(const Scope& scope, ObjectId id, const std::string& expression, v1::LayerInfo& info) {
  const ObjectGraph& objects = scope.state().objects;
  const core::Object& layer = objects[id];
  const uint64_t generation = scope.state().generation;
  const core::ParameterCounts counts = CountParameters(objects, id);
  info.set_expression(expression);
  info.set_generation(generation);
  info.set_name(layer.own_name);
  info.set_class_name(std::string(ClassNameOf(layer)));
  info.set_trainable(!layer.frozen);
  info.set_param_count(counts.all.elements);
  info.set_trainable_param_count(counts.trainable.elements);
  info.set_compiled(objects.FindChild(id, core::kOptimizerEdge) != core::kNoObject);
  if (const auto precision = layer.definition->precision()) info.set_precision(std::string(Name(*precision)));
  if (layer.is_traced()) {
    for (const core::Function* function : TracedFunctions(objects, id)) {
      info.add_functions(function->name());
      if (core::IsForTraining(function->name())) info.set_compiled(true);
    }
  } else if (layer.kind != ObjectKind::kModel || !core::Network(layer.definition->json()).has_input_types()) {
    return;
  }
  EncodeSignature(InferenceFunction(scope, id), generation, info);
}

// By the layer's own name wherever that finds it.
std::string ChildExpression(const ObjectGraph& objects, ObjectId parent, const ObjectGraph::Child& child) {
  const std::string& name = objects[child.id].own_name;
  const bool name_finds_it = objects[parent].kind == ObjectKind::kModel && !core::ListPosition(name) &&
                             objects.FindChild(parent, name) == core::kNoObject;
  return core::SpellSubscript(name_finds_it ? name : child.name);
}

void EncodeTracedVariables(const Scope& scope, ObjectId model, const std::string& expression, std::string_view edge,
                           google::protobuf::RepeatedPtrField<v1::TensorInfo>& infos) {
  for (const auto& [path, variable] : TracedVariables(scope.state().objects, model, edge)) {
    v1::TensorInfo& info = *infos.Add();
    EncodeInfo(expression + core::SpellSubscript(edge) + core::SpellSubscript(path), variable, scope.state().generation,
               info);
    if (scope.state().objects[model].frozen) info.set_trainable(false);
  }
}

void EncodeWeights(const Scope& scope, ObjectId id, const std::string& expression, std::unordered_set<ObjectId>& seen,
                   v1::DescribeLayerResponse& response) {
  const ObjectGraph& objects = scope.state().objects;
  if (!objects[id].is_layer() || !seen.insert(id).second) return;
  if (objects[id].is_traced()) {
    EncodeTracedVariables(scope, id, expression, core::kWeightsEdge, *response.mutable_weights());
    return;
  }
  for (const ObjectGraph::Child& child : objects.Children(id)) {
    const std::string inner = expression + ChildExpression(objects, id, child);
    if (IsWeight(objects, child)) {
      v1::TensorInfo& weight = *response.add_weights();
      EncodeInfo(inner, objects[child.id].variable, scope.state().generation, weight);
      if (objects[id].frozen) weight.set_trainable(false);
    }
    EncodeWeights(scope, child.id, inner, seen, response);
  }
}

LayerEditor::Named CreateFromRequest(ObjectEdit& edit, const v1::CreateModelRequest& request) {
  const std::vector<core::NamedTensor> inputs = DecodeInputs(edit.scope, request.inputs());
  LayerEditor editor(edit.objects);
  if (request.layers().empty()) {
    RequestGraph graph(edit.scope, request.nodes());
    return editor.CreateFunctional(request.name(), inputs,
                                   DecodeComputation(edit.scope, graph, request.outputs(), {}).outputs);
  }
  if (!request.outputs().empty() || !request.nodes().empty() || inputs.size() > 1) {
    throw InvalidArgument("give either inputs and outputs, or layers and at most one input");
  }
  std::vector<ObjectId> layers;
  for (const std::string& layer : request.layers()) layers.push_back(DecodeLayer(edit.scope, layer, "a layer"));
  return editor.CreateSequential(request.name(), layers, inputs.empty() ? std::nullopt : std::optional(inputs.front()));
}

// The file arrives and is parsed before the write begins, so neither holds up other writers.
core::ModelContents ReceiveModelFile(auto& upload, bool with_compilation, const core::Resources& resources,
                                     decltype(core::ReadArchive)& read) {
  core::ByteStream stream([&] { return upload.Next(); });
  if (stream.StartsWith(core::kTracedFileMagic)) return core::ReadTracedFile(stream, with_compilation, resources);
  core::ModelFile file(resources.memory);
  for (std::string_view data = stream.Take(); !data.empty(); data = stream.Take()) {
    core::Borrower::WithRoom(resources.memory, 0, [&] { file.Append(data); });
  }
  core::Archive archive;
  core::Borrower::WithRoom(resources.memory, 0, [&] { archive = read(file, resources); });
  return archive;
}

core::ModelContents ArchiveInFormat(const Scope& scope, ObjectId model, const v1::SaveModelRequest& request) {
  if (!v1::ModelFormat_IsValid(request.format())) {
    throw InvalidArgument("there is no model format {}; leave it out", static_cast<int>(request.format()));
  }
  if (scope.state().objects[model].is_traced()) {
    if (request.format() != v1::MODEL_FORMAT_KERAS) return ArchiveTracedModel(scope, model, !request.skip_compile());
    throw InvalidArgument("a traced model has no Keras layers, so no .keras file can hold it; save it as NAME.tensord");
  }
  if (request.format() != v1::MODEL_FORMAT_TENSORD) return ArchiveModel(scope, model, !request.skip_compile());
  throw InvalidArgument(
      "only a traced model is saved as a .tensord file; save this one as NAME.keras, which `keras-tensord export` can "
      "then convert");
}

// For the write that ends an upload, which can start again as that of a single request does.
void EditAfterUpload(const Call& call, const auto& header, google::protobuf::Message& response,
                     core::FunctionRef<void(ObjectEdit&)> change) {
  core::Borrower::WithRoom(call.resources().memory, 0, [&] {
    response.Clear();
    EditObjects(call, header, response, change);
  });
}

core::Choice DecodeChoice(const v1::KerasObject& object) { return {object.class_name(), object.config()}; }

}  // namespace

void CreateLayer(const Call& call, const v1::CreateLayerRequest& request, v1::CreateLayerResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const auto [id, name] =
        LayerEditor(edit.objects).CreateLayer(request.name(), request.class_name(), request.config());
    EncodeLayer(edit.scope, id, name, *response.mutable_layer());
  });
}

void CreateModel(const Call& call, const v1::CreateModelRequest& request, v1::CreateModelResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const auto [id, name] = CreateFromRequest(edit, request);
    EncodeLayer(edit.scope, id, name, *response.mutable_model());
  });
}

void CreateTracedModel(const Call& call, const v1::CreateTracedModelRequest& request,
                       v1::CreateTracedModelResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    core::Editor& editor = edit.objects.editor();
    editor.state().CheckFree(request.name());
    const std::string class_name = request.class_name().empty() ? "Model" : request.class_name();
    const std::string own_name = request.name().empty() ? core::ToSnakeCase(class_name) : request.name();
    core::TracedBuilder builder(edit.objects, own_name, class_name);
    for (const auto& weight : request.weights()) {
      builder.AddVariable(core::kWeightsEdge, weight.path(), edit.scope.FindVariable(weight.variable()));
    }
    for (const auto& state : request.state()) {
      builder.AddVariable(core::kStateEdge, state.path(), edit.scope.FindVariable(state.variable()));
    }
    for (const auto& signature : request.functions()) {
      try {
        builder.AddFunction(signature.name(), FindFunction(edit.scope, signature.function()),
                            {signature.inputs().begin(), signature.inputs().end()},
                            {signature.outputs().begin(), signature.outputs().end()});
      } catch (const core::Error& error) {
        throw error.At("the function " + core::Quoted(signature.name()));
      }
    }
    const ObjectId id = builder.Finish();
    EncodeLayer(edit.scope, id, editor.Name(request.name(), "model", core::ObjectRef{id}), *response.mutable_model());
  });
}

void LoadModel(const Call& call, Receiver<v1::LoadModelRequest> receive, v1::LoadModelResponse& response) {
  IncomingUpload upload(receive);
  const v1::LoadModelHeader& header = upload.header();
  if (!header.name().empty()) core::CheckName(header.name());
  std::optional<core::Precision> precision;
  if (!header.precision().empty()) precision = core::ParsePrecision(header.precision());

  const std::shared_ptr<core::Session> session = call.Acquire(header.session());
  const core::ModelContents contents =
      ReceiveModelFile(upload, !header.skip_compile(), session->ResourcesFor(call.cancellation()), core::ReadArchive);

  EditAfterUpload(call, header, response, [&](ObjectEdit& edit) {
    core::Editor& editor = edit.objects.editor();
    if (header.replace() && editor.state().names.Find(header.name()) != nullptr) editor.Release(header.name());
    editor.state().CheckFree(header.name());
    const core::LoadedModel model = core::LoadModel(edit.objects, contents, !header.skip_compile(), precision);
    EncodeLayer(edit.scope, model.id, editor.Name(header.name(), "model", core::ObjectRef{model.id}),
                *response.mutable_model());
    response.mutable_warnings()->Assign(model.warnings.begin(), model.warnings.end());
  });
}

void LoadWeights(const Call& call, Receiver<v1::LoadWeightsRequest> receive, v1::LoadWeightsResponse& response) {
  IncomingUpload upload(receive);
  const v1::LoadWeightsHeader& header = upload.header();
  const std::shared_ptr<core::Session> session = call.Acquire(header.session());
  const core::ModelContents contents = ReceiveModelFile(
      upload, /*with_compilation=*/false, session->ResourcesFor(call.cancellation()), core::ReadWeightsArchive);

  EditAfterUpload(call, header, response, [&](ObjectEdit& edit) {
    const ObjectId model = DecodeLayer(edit.scope, header.model(), "model");
    if (const auto* traced = std::get_if<core::TracedFile>(&contents)) {
      return LoadTracedWeights(edit.objects, model, *traced);
    }
    const std::vector<std::string> warnings = core::LoadWeights(edit.objects, model, std::get<core::Archive>(contents));
    response.mutable_warnings()->Assign(warnings.begin(), warnings.end());
  });
}

void SaveModel(const Call& call, const v1::SaveModelRequest& request, Sender<v1::SaveModelResponse> send) {
  core::ModelContents contents;
  core::Borrower::WithRoom(call.resources().memory, 0, [&] {
    call.Read(request, [&](Scope& scope) {
      contents = ArchiveInFormat(scope, DecodeLayer(scope, request.model(), "model"), request);
    });
  });
  const auto write = [&](std::string_view bytes) {
    v1::SaveModelResponse part;
    part.set_data(bytes.data(), bytes.size());
    send(std::move(part));
  };
  if (const auto* traced = std::get_if<core::TracedFile>(&contents)) {
    return WriteTracedFile(*traced, call.resources(), write);
  }
  WriteKerasArchive(std::get<core::Archive>(contents), call.resources(), write);
}

void DescribeLayer(const Call& call, const v1::DescribeLayerRequest& request, v1::DescribeLayerResponse& response) {
  call.Read(request, [&](Scope& scope) {
    const ObjectGraph& objects = scope.state().objects;
    const ObjectId id = DecodeLayer(scope, request.layer(), "layer");
    EncodeLayer(scope, id, request.layer(), *response.mutable_layer());
    response.set_config(ConfigText(scope, id));
    std::unordered_set<ObjectId> seen;
    EncodeWeights(scope, id, request.layer(), seen, response);
    if (!objects[id].is_model()) return;

    if (objects[id].is_traced()) {
      EncodeTracedVariables(scope, id, request.layer(), core::kStateEdge, *response.mutable_state());
      for (const auto& weight : TracedVariables(objects, id, core::kWeightsEdge)) {
        response.add_weight_paths(weight.name);
      }
      for (const auto& state : TracedVariables(objects, id, core::kStateEdge)) response.add_state_paths(state.name);
    }
    for (const ObjectGraph::Child& child : objects.Children(id)) {
      if (!objects[child.id].is_layer()) continue;
      EncodeLayer(scope, child.id, request.layer() + ChildExpression(objects, id, child), *response.add_layers());
    }
    core::Tracing tracing = ReadOnlyTracing(scope);
    response.set_summary(SummarizeModel(tracing, id));
  });
}

void SetTrainable(const Call& call, const v1::SetTrainableRequest& request, v1::SetTrainableResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    const ObjectId id = DecodeLayer(edit.scope, request.layer(), "layer");
    LayerEditor(edit.objects).SetTrainable(id, request.trainable());
    EncodeLayer(edit.scope, id, request.layer(), *response.mutable_layer());
  });
}

void ResetStates(const Call& call, const v1::ResetStatesRequest& request, v1::ResetStatesResponse& response) {
  call.Write(request, response, [&](Scope& scope, core::Editor& editor) {
    core::ResetStates(scope, editor, DecodeLayer(scope, request.layer(), "layer"));
  });
}

void CompileModel(const Call& call, const v1::CompileModelRequest& request, v1::CompileModelResponse& response) {
  EditObjects(call, request, response, [&](ObjectEdit& edit) {
    core::CompileChoices choices{.optimizer = DecodeChoice(request.optimizer()),
                                 .loss_weights = {request.loss_weights().begin(), request.loss_weights().end()}};
    for (const v1::KerasObject& loss : request.losses()) choices.losses.push_back(DecodeChoice(loss));
    for (const v1::KerasObject& metric : request.metrics()) choices.metrics.push_back(DecodeChoice(metric));
    const ObjectId id = DecodeLayer(edit.scope, request.model(), "model");
    if (edit[id].is_traced()) {
      throw InvalidArgument(
          "a traced model's loss and optimizer are part of its train_step; compile it in Keras and export it with "
          "train=True, or compile a model that has it as a layer");
    }
    core::CompileModel(edit.objects, id, choices);
    EncodeLayer(edit.scope, id, request.model(), *response.mutable_model());
  });
}

}  // namespace tensord::server
