// Layers and models, and the methods by which a session makes them.

#include "tensord/model.h"

#include <utility>

#include "client/src/graph/object_call.h"
#include "client/src/graph/remote_function.h"
#include "client/src/handles/model_calls.h"
#include "tensord/layer.h"
#include "tensord/session.h"

namespace tensord {
namespace {

using internal::ObjectCall;

const internal::RemoteSession& RemoteOf(const Layer& layer) { return *TermOf(layer)->session; }

Object HandleOf(const v1::LayerInfo& info, const std::shared_ptr<const internal::RemoteSession>& session) {
  return internal::MakeObject(info.expression(), session, info.generation());
}

Tensor CallOf(const Layer& layer, std::vector<Argument> args, const std::vector<Keyword>& kwargs) {
  args.insert(args.begin(), layer);
  return Tensor(internal::MakeCall({.op = "__call__", .is_function = true}, args, kwargs));
}

}  // namespace

Tensor Layer::Apply(const std::vector<Argument>& args, const std::vector<Keyword>& kwargs) const {
  Tensor outputs = CallOf(*this, args, kwargs);
  // Any request that calls a layer builds it. This one computes nothing, and leaves no name behind.
  internal::DescribeResults(RemoteOf(*this), outputs, {});
  return outputs;
}

LayerInfo Layer::Describe() const { return internal::Decode(internal::DescribeLayer(RemoteOf(*this), *this).layer()); }

std::string Layer::GetConfig() const { return internal::DescribeLayer(RemoteOf(*this), *this).config(); }

std::vector<Object> Layer::Weights() const {
  const auto response = internal::DescribeLayer(RemoteOf(*this), *this);
  std::vector<Object> weights;
  for (const v1::TensorInfo& weight : response.weights()) {
    weights.push_back(internal::MakeObject(weight.name(), TermOf(*this)->session, response.layer().generation()));
  }
  return weights;
}

void Layer::SetTrainable(bool trainable) const {
  ObjectCall<v1::SetTrainableRequest> call(*this);
  call->set_layer(call.PathOf(*this));
  call->set_trainable(trainable);
  call.Send<v1::SetTrainableResponse>();
}

void Layer::ResetStates() const {
  ObjectCall<v1::ResetStatesRequest> call(*this);
  call->set_layer(call.PathOf(*this));
  call.Send<v1::ResetStatesResponse>();
}

std::vector<Layer> Model::Layers() const {
  const auto response = internal::DescribeModel(RemoteOf(*this), *this);
  std::vector<Layer> layers;
  for (const v1::LayerInfo& info : response.layers()) layers.emplace_back(HandleOf(info, TermOf(*this)->session));
  return layers;
}

std::string Model::Summary() const { return internal::DescribeModel(RemoteOf(*this), *this).summary(); }

Array Model::Predict(const Array& input, std::optional<Timeout> timeout) const {
  const std::vector<Array> outputs = PredictAll({input}, timeout);
  if (outputs.size() != 1) internal::Refuse("{} has {} outputs; use PredictAll", name(), outputs.size());
  return outputs.front();
}

std::vector<Array> Model::PredictAll(const std::vector<Array>& inputs, std::optional<Timeout> timeout) const {
  // Call is the faster, but takes no path.
  if (name().find('[') != std::string::npos) {
    internal::SessionCall<v1::EvalRequest> call(RemoteOf(*this), timeout);
    const Argument argument = inputs.size() == 1 ? Argument(inputs.front()) : Argument(inputs);
    call->add_outputs(call.Add(CallOf(*this, {argument}, {})));
    call->set_raw(true);
    return internal::DecodeAll(*call.Send<v1::EvalResponse>().mutable_values());
  }
  internal::SessionCall<v1::CallRequest> call(RemoteOf(*this), timeout);
  call->set_function(call.NameOf(*this, "called"));
  call.AddArguments(inputs, {});
  call->set_raw(true);
  return internal::DecodeAll(*call.Send<v1::CallResponse>(internal::CallRoute{.is_model = true}).mutable_values());
}

Function Model::AsFunction() const {
  ObjectCall<v1::DescribeFunctionRequest> call(*this);
  call->set_name(call.PathOf(*this));
  const FunctionInfo info = internal::Decode(call.Send<v1::DescribeFunctionResponse>().function());
  return Function(std::make_shared<internal::RemoteFunction>(internal::RemoteFunction{TermOf(*this), info, true}));
}

void Model::Compile(const CompileOptions& options) const { internal::CompileModel(RemoteOf(*this), *this, options); }

Logs Model::TrainOnBatch(const Dataset& batch, const TrainOnBatchOptions& options) const {
  return internal::Decode(internal::TrainOnBatch(RemoteOf(*this), *this, batch, options).logs());
}

std::vector<Logs> Model::Fit(const Dataset& data, const FitOptions& options) const {
  std::vector<Logs> history;
  internal::Fit(RemoteOf(*this), *this, data, options, [&](const v1::FitResponse& report) {
    const FitProgress progress{.epoch = report.epoch(),
                               .step = report.step(),
                               .steps = report.steps(),
                               .logs = internal::Decode(report.logs()),
                               .committed = report.committed()};
    if (progress.committed) history.push_back(progress.logs);
    if (options.progress) options.progress(progress);
  });
  return history;
}

Logs Model::Evaluate(const Dataset& data, const EvaluateOptions& options) const {
  return internal::Decode(internal::EvaluateModel(RemoteOf(*this), *this, data, options).logs());
}

void Model::LoadWeights(const std::filesystem::path& path, const LoadWeightsOptions& options) const {
  const auto response = internal::LoadWeights(RemoteOf(*this), *this, path, options);
  if (!options.on_warning) return;
  for (const std::string& warning : response.warnings()) options.on_warning(warning);
}

void Model::Save(const std::filesystem::path& path, const SaveModelOptions& options) const {
  internal::SaveModel(RemoteOf(*this), *this, path, options);
}

Layer Session::CreateLayer(std::string_view class_name, const KerasConfig& config, std::string_view name) const {
  Call<v1::CreateLayerRequest> call(*this);
  call->set_name(std::string(name));
  call->set_class_name(std::string(class_name));
  call->set_config(config.json());
  return Layer(HandleOf(call.Send<v1::CreateLayerResponse>().layer(), remote_));
}

Model Session::CreateModel(const std::vector<Expression>& inputs, const std::vector<Expression>& outputs,
                           std::string_view name) const {
  Call<v1::CreateModelRequest> call(*this);
  call->set_name(std::string(name));
  for (const Expression& input : inputs) call->add_inputs(call.NameOf(input, "an input"));
  for (const Expression& output : outputs) call->add_outputs(call.Add(output));
  return Model(HandleOf(call.Send<v1::CreateModelResponse>().model(), remote_));
}

Model Session::CreateSequential(const std::vector<Expression>& layers, const SequentialOptions& options) const {
  Call<v1::CreateModelRequest> call(*this);
  call->set_name(options.name);
  if (options.input) call->add_inputs(call.NameOf(*options.input, "an input"));
  for (const Expression& layer : layers) call->add_layers(call.NameOf(layer, "a layer"));
  return Model(HandleOf(call.Send<v1::CreateModelResponse>().model(), remote_));
}

Model Session::CreateTracedModel(const std::vector<Signature>& functions, const TracedModelOptions& options) const {
  Call<v1::CreateTracedModelRequest> call(*this);
  call->set_name(options.name);
  call->set_class_name(options.class_name);
  for (const Signature& signature : functions) {
    v1::CreateTracedModelRequest::Signature& message = *call->add_functions();
    message.set_name(signature.name);
    message.set_function(call.NameOf(Tensor(signature.function.remote_->name), "traced"));
    message.mutable_inputs()->Assign(signature.inputs.begin(), signature.inputs.end());
    message.mutable_outputs()->Assign(signature.outputs.begin(), signature.outputs.end());
  }
  const auto encode = [&](const Child& variable, v1::CreateTracedModelRequest::Placement& message) {
    message.set_path(variable.name);
    message.set_variable(call.NameOf(variable.object, "a variable of a model"));
  };
  for (const Child& weight : options.weights) encode(weight, *call->add_weights());
  for (const Child& state : options.state) encode(state, *call->add_state());
  return Model(HandleOf(call.Send<v1::CreateTracedModelResponse>().model(), remote_));
}

Model Session::LoadModel(const std::filesystem::path& path, const LoadModelOptions& options) const {
  LoadModelOptions limited = options;
  if (!limited.timeout) limited.timeout = timeout_;
  const auto response = internal::LoadModel(*remote_, path, limited);
  if (options.on_warning) {
    for (const std::string& warning : response.warnings()) options.on_warning(warning);
  }
  return Model(HandleOf(response.model(), remote_));
}

Layer Session::LookupLayer(std::string_view path) const {
  return Layer(HandleOf(internal::DescribeLayer(*remote_, path, timeout_).layer(), remote_));
}

Model Session::LookupModel(std::string_view path) const {
  return Model(HandleOf(internal::DescribeModel(*remote_, path, timeout_).layer(), remote_));
}

}  // namespace tensord
