#include "tests/end_to_end/inference_api.h"

#include <algorithm>

#include "tests/end_to_end/bind_rpc.h"
#include "tests/end_to_end/call_by_path.h"

namespace tensord::testing {

InferenceApi::InferenceApi(const std::string& address, const std::string& session) {
  const std::shared_ptr<grpc::Channel> channel = OpenChannel(address);
  const auto bind = [&]<class Request, class Response>(Rpc<Request, Response>& rpc, const std::string& method) {
    rpc = MakeRpc<Request, Response>([=](grpc::ClientContext* context, const Request& request, Response* response) {
      if (!session.empty()) context->AddMetadata("tensord-session", session);
      return CallByPath(channel, "/inference.GRPCInferenceService/" + method, context, request, response);
    });
  };
  bind(server_live, "ServerLive");
  bind(server_ready, "ServerReady");
  bind(server_metadata, "ServerMetadata");
  bind(model_ready, "ModelReady");
  bind(model_metadata, "ModelMetadata");
  bind(infer, "ModelInfer");
}

bool InferenceApi::IsReady(const std::string& name, const std::string& version) const {
  inference::ModelReadyRequest request;
  request.set_name(name);
  request.set_version(version);
  return model_ready(request).ready();
}

std::vector<float> FloatsOf(const inference::ModelInferResponse& response, int output) {
  const std::string& bytes = response.raw_output_contents(output);
  std::vector<float> floats(bytes.size() / sizeof(float));
  std::copy_n(bytes.data(), floats.size() * sizeof(float), reinterpret_cast<char*>(floats.data()));
  return floats;
}

}  // namespace tensord::testing
