#include "client/tensorctl/completion/server_names.h"

#include "client/tensorctl/invoking/command_line.h"
#include "client/tensorctl/invoking/program.h"
#include "client/tensorctl/text/parse.h"
#include "tensord/v1/file_service.pb.h"
#include "tensord/v1/model_service.pb.h"
#include "tensord/v1/object_service.pb.h"
#include "tensord/v1/session_service.pb.h"
#include "tensord/v1/tensor_service.pb.h"

namespace tensord::ctl {
namespace {

Arguments Impatient(Arguments flags) {
  flags.merge(ParseFlags(Tensorctl(), {}));
  flags["--timeout"] = {"3s"};
  flags["--retry-wait"] = {"0"};
  flags.erase("--json");
  return flags;
}

}  // namespace

ServerNames::ServerNames(const Arguments& flags) : in_(Impatient(flags)) {}

template <class Response, class Request>
Response ServerNames::Ask(const Request& request) const {
  try {
    return in_.Call<Response>(request);
  } catch (const Error&) {
    return {};
  }
}

std::vector<Candidate> ServerNames::Sessions() const {
  const auto response = Ask<v1::ListSessionsResponse>(v1::ListSessionsRequest());
  std::vector<Candidate> names;
  for (const v1::SessionInfo& session : response.sessions()) names.push_back({session.name()});
  return names;
}

std::vector<Candidate> ServerNames::Ops() const {
  const auto response = Ask<v1::ListOpsResponse>(v1::ListOpsRequest());
  std::vector<Candidate> names;
  for (const v1::OpInfo& op : response.ops()) names.push_back({op.name(), op.summary(), "("});
  return names;
}

std::vector<Candidate> ServerNames::Files() const {
  const auto response = Ask<v1::ListFilesResponse>(v1::ListFilesRequest());
  std::vector<Candidate> names;
  for (const v1::FileEntry& file : response.files()) names.push_back({file.name()});
  return names;
}

std::vector<Candidate> ServerNames::Names(const std::string& suffix) const {
  const auto response = Ask<v1::DescribeSessionResponse>(v1::DescribeSessionRequest());
  std::vector<Candidate> names;
  for (const v1::TensorInfo& tensor : response.tensors()) names.push_back({tensor.name(), tensor.dtype(), suffix});
  for (const std::string& name : response.functions()) names.push_back({name, "function", suffix});
  for (const std::string& name : response.objects()) names.push_back({name, "object", suffix});
  return names;
}

std::vector<Candidate> ServerNames::Children(const std::string& object, const std::string& suffix) const {
  v1::DescribeObjectRequest request;
  request.set_object(object);
  const auto response = Ask<v1::DescribeObjectResponse>(request);
  std::vector<Candidate> names;
  for (const std::string& edge : response.children()) {
    if (!NumberIn<int>(edge)) names.push_back({.text = edge, .suffix = suffix});
  }
  // A model's children are numbered, and its layers also go by their names.
  v1::DescribeLayerRequest as_model;
  as_model.set_layer(object);
  const auto model = Ask<v1::DescribeLayerResponse>(as_model);
  for (const v1::LayerInfo& layer : model.layers()) names.push_back({layer.name(), layer.class_name(), suffix});
  return names;
}

}  // namespace tensord::ctl
