#include "tests/end_to_end/model_api.h"

#include <cstdint>

#include "tensord/v1/model_service.grpc.pb.h"
#include "tests/end_to_end/bind_rpc.h"

namespace tensord::testing {
namespace {

using Stub = v1::ModelService::Stub;

template <class Request, class Response>
Rpc<Request, std::vector<Response>> BindStream(
    const std::shared_ptr<Stub>& stub,
    std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*, const Request&)) {
  return MakeRpc<Request, std::vector<Response>>(
      [stub, method](grpc::ClientContext* context, const Request& request, std::vector<Response>* responses) {
        const auto reader = ((*stub).*method)(context, request);
        for (Response response; reader->Read(&response);) responses->push_back(response);
        return reader->Finish();
      });
}

v1::LoadModelRequest WholeFile(const std::string& bytes, const std::string& header) {
  auto request = Parse<v1::LoadModelRequest>("finish: true header { " + header + " }");
  request.set_data(bytes);
  return request;
}

// The elements of the array that starts at or after `from` in an archive that is not compressed.
size_t StartOfElements(const std::string& archive, size_t from) {
  const size_t magic = archive.find("\x93NUMPY", from);
  return archive.find('\n', magic + 10) + 1;
}

}  // namespace

ModelApi::ModelApi(const std::string& address) {
  const auto stub = std::make_shared<Stub>(OpenChannel(address));
  create_layer = Bind(stub, &Stub::CreateLayer);
  create_model = Bind(stub, &Stub::CreateModel);
  describe_layer = Bind(stub, &Stub::DescribeLayer);
  set_trainable = Bind(stub, &Stub::SetTrainable);
  compile = Bind(stub, &Stub::CompileModel);
  train_on_batch = Bind(stub, &Stub::TrainOnBatch);
  evaluate = Bind(stub, &Stub::EvaluateModel);
  save = BindStream(stub, &Stub::SaveModel);
  fit = BindStream(stub, &Stub::Fit);
  load = MakeRpc<v1::LoadModelRequest, v1::LoadModelResponse>(
      [stub](grpc::ClientContext* context, const v1::LoadModelRequest& request, v1::LoadModelResponse* response) {
        const auto writer = stub->LoadModel(context, response);
        writer->WriteLast(request, {});
        return writer->Finish();
      });
}

std::string ModelApi::Layer(const std::string& class_name, const std::string& config, const std::string& name) const {
  v1::CreateLayerRequest request;
  request.set_class_name(class_name);
  request.set_config(config);
  request.set_name(name);
  return create_layer(request).layer().expression();
}

v1::LoadModelResponse ModelApi::Load(const std::string& bytes, const std::string& header) const {
  return load(WholeFile(bytes, header));
}

Status ModelApi::TryLoad(const std::string& bytes, const std::string& header) const {
  return load.Try(WholeFile(bytes, header));
}

std::string ModelApi::Save(const std::string& model) const {
  std::string bytes;
  for (const v1::SaveModelResponse& part : save("model: '" + model + "'")) bytes += part.data();
  return bytes;
}

void CreateDigits(const Api& api, const std::string& part) {
  const std::string archive = ContentsOf(kModels / ("digits-" + part + ".npz"));
  const size_t rows = part == "train" ? 1437 : 360;
  const size_t image_bytes = rows * 64 * sizeof(float);
  const size_t images = StartOfElements(archive, 0);
  const std::string count = std::to_string(rows);

  auto x = Parse<v1::CreateVariableRequest>("name: 'x' value { dtype: 'float32' shape: [" + count + ", 8, 8, 1] }");
  x.mutable_value()->set_data(archive.substr(images, image_bytes));
  api.create_variable(x);
  auto y = Parse<v1::CreateVariableRequest>("name: 'y' value { dtype: 'int32' shape: " + count + " }");
  y.mutable_value()->set_data(archive.substr(StartOfElements(archive, images + image_bytes), rows * sizeof(int32_t)));
  api.create_variable(y);
}

}  // namespace tensord::testing
