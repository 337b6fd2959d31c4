#include "server/handlers/inference_handlers.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "server/handlers/call.h"
#include "server/handlers/inference_codec.h"
#include "server/handlers/servable.h"
#include "server/handlers/tensor_codec.h"

namespace tensord::server {
namespace {

using core::Function;
using core::InvalidArgument;
using core::Quoted;
using inference::ModelInferRequest;

// The place of `name` among `items`, whose names are given by `name_of`.
size_t PlaceOf(const std::string& name, const auto& items, auto name_of) {
  const auto found = std::ranges::find(items, name, name_of);
  if (found != items.end()) return found - items.begin();
  core::NearestName nearest(name);
  std::vector<std::string> known;
  for (const auto& item : items) {
    nearest.Consider(std::invoke(name_of, item));
    known.push_back(Quoted(std::invoke(name_of, item)));
  }
  if (known.empty()) throw InvalidArgument("the model has none at all; leave it out");
  throw InvalidArgument("the model has none of that name, only {}{}", fmt::join(known, ", "), nearest.Suggestion());
}

void FeedRequest(core::Scope& scope, const Function& function, const ModelInferRequest& request) {
  const auto& raw = request.raw_input_contents();
  if (!raw.empty() && raw.size() != request.inputs_size()) {
    throw InvalidArgument("the request has {} inputs and {} raw_input_contents; give one for each input, or none",
                          request.inputs_size(), raw.size());
  }
  for (int i = 0; i < request.inputs_size(); ++i) {
    const InferInput& input = request.inputs(i);
    try {
      const auto& [name, symbol] =
          function.inputs()[PlaceOf(input.name(), function.inputs(), &core::NamedTensor::name)];
      if (scope.IsFed(symbol)) throw InvalidArgument("it is given twice; keep one");
      scope.Feed(symbol, name, DecodeInput(input, raw.empty() ? nullptr : &raw[i], symbol.type(), scope.resources()));
    } catch (const core::Error& error) {
      throw error.At("the input " + Quoted(input.name()));
    }
  }
  for (const auto& [name, symbol] : function.inputs()) {
    if (scope.IsFed(symbol)) continue;
    throw InvalidArgument("the input {} is missing; give it as {} of shape {}", Quoted(name),
                          DatatypeOf(symbol.type().dtype), symbol.type().shape);
  }
}

// Their places among the function's outputs.
std::vector<size_t> ChooseOutputs(const Function& function, const ModelInferRequest& request) {
  std::vector<size_t> places(request.outputs().empty() ? function.output_names().size() : 0);
  std::iota(places.begin(), places.end(), 0);
  for (const auto& output : request.outputs()) {
    try {
      CheckParameters(output.parameters());
      const size_t place = PlaceOf(output.name(), function.output_names(), std::identity());
      if (std::ranges::count(places, place) > 0) throw InvalidArgument("it is asked for twice; keep one");
      places.push_back(place);
    } catch (const core::Error& error) {
      throw error.At("the output " + Quoted(output.name()));
    }
  }
  return places;
}

core::Symbol Dense(core::Scope& scope, const core::Symbol& tensor) {
  return tensor.type().sparse ? scope.OneTensor(scope.Call("ops.to_dense", {{tensor}})) : tensor;
}

// Takes the elements of `value` without copying them.
void AddOutput(const std::string& name, core::DType dtype, v1::Tensor& value, inference::ModelInferResponse& response) {
  auto& output = *response.add_outputs();
  output.set_name(name);
  output.set_datatype(DatatypeOf(dtype));
  output.mutable_shape()->Swap(value.mutable_shape());
  response.add_raw_output_contents(std::move(*value.mutable_data()));
}

}  // namespace

void ServerLive(const Call& /*call*/, const inference::ServerLiveRequest& /*request*/,
                inference::ServerLiveResponse& response) {
  response.set_live(true);
}

void ServerReady(const Call& call, const inference::ServerReadyRequest& /*request*/,
                 inference::ServerReadyResponse& response) {
  response.set_ready(call.serving().ready);
}

void ServerMetadata(const Call& /*call*/, const inference::ServerMetadataRequest& /*request*/,
                    inference::ServerMetadataResponse& response) {
  response.set_name("tensord");
  response.set_version(TENSORD_VERSION);
}

void ModelReady(const Call& call, const inference::ModelReadyRequest& request,
                inference::ModelReadyResponse& response) {
  try {
    const Servable servable(call, request.name(), request.version());
    response.set_ready(true);
  } catch (const core::Error& error) {
    if (error.code() != core::Code::kNotFound && error.code() != core::Code::kFailedPrecondition) throw;
  }
}

void ModelMetadata(const Call& call, const inference::ModelMetadataRequest& request,
                   inference::ModelMetadataResponse& response) {
  const Servable servable(call, request.name(), request.version());
  const Function& function = servable.function();
  response.set_name(request.name());
  for (const int64_t version : servable.versions()) response.add_versions(std::to_string(version));
  response.set_platform("tensord");
  for (const auto& [name, symbol] : function.inputs()) EncodeMetadata(name, symbol.type(), *response.add_inputs());
  for (size_t i = 0; const core::Symbol& output : function.computation().outputs) {
    EncodeMetadata(function.output_names()[i++], output.type(), *response.add_outputs());
  }
}

void ModelInfer(const Call& call, const ModelInferRequest& request, inference::ModelInferResponse& response) {
  Servable servable(call, request.model_name(), request.model_version());
  const Function& function = servable.function();
  core::Scope& scope = servable.scope();

  const std::vector<size_t> places = ChooseOutputs(function, request);
  FeedRequest(scope, function, request);
  std::vector<core::Symbol> outputs;
  for (const size_t place : places) outputs.push_back(Dense(scope, function.computation().outputs[place]));

  ValueEncoder encoder(/*raw=*/true, /*max_bytes=*/0, scope.resources());
  encoder.Foresee(outputs);
  const std::vector<core::AnyTensor> values = scope.Evaluate(outputs, function.computation().outlines.get());
  for (size_t i = 0; i < values.size(); ++i) {
    v1::Tensor value;
    encoder.Encode(values[i], value);
    AddOutput(function.output_names()[places[i]], outputs[i].type().dtype, value, response);
  }
  response.set_model_name(request.model_name());
  response.set_model_version(std::to_string(servable.version()));
  response.set_id(request.id());
}

}  // namespace tensord::server
