#include "tests/end_to_end/api.h"

#include <google/protobuf/text_format.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <memory>
#include <ostream>

#include "tensord/v1/session_service.grpc.pb.h"
#include "tensord/v1/tensor_service.grpc.pb.h"
#include "tests/end_to_end/bind_rpc.h"
#include "tests/end_to_end/call_by_path.h"

namespace tensord::testing {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// The health service has no generated stub here, since gRPC itself implements it.
grpc::Status CheckHealth(const std::shared_ptr<grpc::Channel>& channel, grpc::ClientContext* context,
                         const HealthCheckRequest& request, HealthCheckResponse* response) {
  return CallByPath(channel, "/grpc.health.v1.Health/Check", context, request, response);
}

}  // namespace

std::string Status::ToString() const { return "status " + std::to_string(code) + " (" + message + ")"; }

std::ostream& operator<<(std::ostream& out, const Status& status) { return out << status.ToString(); }

std::string Repeat(const std::string& text, int count) {
  std::string repeated;
  while (count-- > 0) repeated += text;
  return repeated;
}

void ParseText(const std::string& text, google::protobuf::Message& message) {
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument("not a " + std::string(message.GetTypeName()) + ": " + text);
  }
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

Api::Api(const std::string& address) {
  const auto channel = OpenChannel(address);
  check_health = MakeRpc<HealthCheckRequest, HealthCheckResponse>(std::bind_front(CheckHealth, channel));

  using Sessions = v1::SessionService::Stub;
  const auto sessions = std::make_shared<Sessions>(channel);
  create_session = Bind(sessions, &Sessions::CreateSession);
  delete_session = Bind(sessions, &Sessions::DeleteSession);
  list_sessions = Bind(sessions, &Sessions::ListSessions);
  describe_session = Bind(sessions, &Sessions::DescribeSession);
  clear_session = Bind(sessions, &Sessions::ClearSession);
  get_uid = Bind(sessions, &Sessions::GetUid);
  reset_uids = Bind(sessions, &Sessions::ResetUids);
  get_config = Bind(sessions, &Sessions::GetConfig);
  update_config = Bind(sessions, &Sessions::UpdateConfig);

  using Tensors = v1::TensorService::Stub;
  const auto tensors = std::make_shared<Tensors>(channel);
  create_variable = Bind(tensors, &Tensors::CreateVariable);
  create_placeholder = Bind(tensors, &Tensors::CreatePlaceholder);
  define = Bind(tensors, &Tensors::Define);
  describe = Bind(tensors, &Tensors::Describe);
  cast = Bind(tensors, &Tensors::Cast);
  cast_to_floatx = Bind(tensors, &Tensors::CastToFloatx);
  count_params = Bind(tensors, &Tensors::CountParams);
  is_sparse = Bind(tensors, &Tensors::IsSparse);
  to_dense = Bind(tensors, &Tensors::ToDense);
  eval = Bind(tensors, &Tensors::Eval);
  assign = Bind(tensors, &Tensors::Assign);
  release = Bind(tensors, &Tensors::Release);
  create_function = Bind(tensors, &Tensors::CreateFunction);
  call = Bind(tensors, &Tensors::Call);
  explain = Bind(tensors, &Tensors::Explain);
  list_ops = Bind(tensors, &Tensors::ListOps);
}

v1::TensorInfo Api::Variable(const std::string& name, const std::string& expression) const {
  v1::CreateVariableRequest request;
  request.set_name(name);
  request.set_expression(expression);
  return create_variable(request).tensor();
}

v1::Tensor Api::Value(const std::string& expression) const {
  v1::EvalRequest request;
  request.add_outputs(expression);
  const v1::EvalResponse response = eval(request);
  if (response.values_size() != 1) throw std::runtime_error(expression + " is not one tensor");
  return response.values(0);
}

std::vector<double> Api::Floats(const std::string& expression) const {
  const v1::Tensor value = Value(expression);
  return {value.values().begin(), value.values().end()};
}

std::vector<std::string> Api::Names() const {
  const v1::DescribeSessionResponse session = describe_session();
  std::vector<std::string> names;
  for (const v1::TensorInfo& tensor : session.tensors()) names.push_back(tensor.name());
  return names;
}

}  // namespace tensord::testing
