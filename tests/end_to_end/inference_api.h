#pragma once

#include <string>
#include <vector>

#include "inference/inference.pb.h"
#include "tests/end_to_end/api.h"

namespace tensord::testing {

// The Open Inference Protocol on one stock channel. Any thread may call.
struct InferenceApi {
  // A `session` is sent as metadata.
  explicit InferenceApi(const std::string& address, const std::string& session = "");

  bool IsReady(const std::string& name, const std::string& version = "") const;

  Rpc<inference::ServerLiveRequest, inference::ServerLiveResponse> server_live;
  Rpc<inference::ServerReadyRequest, inference::ServerReadyResponse> server_ready;
  Rpc<inference::ServerMetadataRequest, inference::ServerMetadataResponse> server_metadata;
  Rpc<inference::ModelReadyRequest, inference::ModelReadyResponse> model_ready;
  Rpc<inference::ModelMetadataRequest, inference::ModelMetadataResponse> model_metadata;
  Rpc<inference::ModelInferRequest, inference::ModelInferResponse> infer;
};

// The elements of an FP32 output.
std::vector<float> FloatsOf(const inference::ModelInferResponse& response, int output = 0);

}  // namespace tensord::testing
