#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tensord/v1/model_service.pb.h"
#include "tests/end_to_end/object_api.h"

namespace tensord::testing {

inline const std::filesystem::path kModels = "tests/data/models";

// What Api is for tensors. The shorthands act on the default session.
class ModelApi {
 public:
  explicit ModelApi(const std::string& address);

  // Gives its name.
  std::string Layer(const std::string& class_name, const std::string& config = "", const std::string& name = "") const;
  // `header` has further fields. Both take a file's bytes.
  v1::LoadModelResponse Load(const std::string& bytes, const std::string& header = "name: 'm'") const;
  Status TryLoad(const std::string& bytes, const std::string& header = "name: 'm'") const;
  std::string Save(const std::string& model) const;

  Rpc<v1::CreateLayerRequest, v1::CreateLayerResponse> create_layer;
  Rpc<v1::CreateModelRequest, v1::CreateModelResponse> create_model;
  Rpc<v1::DescribeLayerRequest, v1::DescribeLayerResponse> describe_layer;
  Rpc<v1::SetTrainableRequest, v1::SetTrainableResponse> set_trainable;
  Rpc<v1::CompileModelRequest, v1::CompileModelResponse> compile;
  Rpc<v1::TrainOnBatchRequest, v1::TrainOnBatchResponse> train_on_batch;
  Rpc<v1::EvaluateModelRequest, v1::EvaluateModelResponse> evaluate;
  // These have one message where the RPC has a stream, or give all that it sent.
  Rpc<v1::LoadModelRequest, v1::LoadModelResponse> load;
  Rpc<v1::SaveModelRequest, std::vector<v1::SaveModelResponse>> save;
  Rpc<v1::FitRequest, std::vector<v1::FitResponse>> fit;
};

// Creates the variables `x` and `y` from digits-train.npz or digits-test.npz.
void CreateDigits(const Api& api, const std::string& part);

class ModelServerTest : public ObjectServerTest {
 protected:
  using ObjectServerTest::ObjectServerTest;

  ModelApi models_{server_.address()};
};

}  // namespace tensord::testing
