#pragma once

#include <grpcpp/support/status_code_enum.h>

#include <chrono>
#include <functional>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <vector>

#include "grpc/health/v1/health.pb.h"
#include "tensord/v1/session_service.pb.h"
#include "tensord/v1/tensor_service.pb.h"
#include "tests/support/eventually.h"

namespace tensord::testing {

struct Status {
  grpc::StatusCode code = grpc::OK;
  std::string message;

  bool ok() const { return code == grpc::OK; }
  std::string ToString() const;
};

std::ostream& operator<<(std::ostream& out, const Status& status);

std::string Repeat(const std::string& text, int count);

// Throws std::invalid_argument unless `text` is such a message in Protocol Buffers' text format.
void ParseText(const std::string& text, google::protobuf::Message& message);

template <class Message>
Message Parse(const std::string& text) {
  Message message;
  ParseText(text, message);
  return message;
}

// One RPC. A request is a message, or its text format.
template <class Request, class Response>
struct Rpc {
  // Throws std::runtime_error, which fails the test, unless the call succeeds.
  Response operator()(const Request& request) const {
    Response response;
    const Status status = send(request, response, kPatience);
    if (!status.ok()) throw std::runtime_error(std::string(request.GetTypeName()) + " failed: " + status.ToString());
    return response;
  }
  Response operator()(const std::string& request = "") const { return (*this)(Parse<Request>(request)); }

  Status Try(const Request& request, std::chrono::milliseconds timeout = kPatience) const {
    Response response;
    return send(request, response, timeout);
  }
  Status Try(const std::string& request) const { return Try(Parse<Request>(request)); }

  std::function<Status(const Request&, Response&, std::chrono::milliseconds timeout)> send;
};

// The generated stubs on one stock channel, behind a header that compiles quickly. Any thread may call.
struct Api {
  explicit Api(const std::string& address);

  // Shorthands, in the default session.
  v1::TensorInfo Variable(const std::string& name, const std::string& expression) const;
  v1::Tensor Value(const std::string& expression) const;
  std::vector<double> Floats(const std::string& expression) const;
  std::vector<std::string> Names() const;

  Rpc<grpc::health::v1::HealthCheckRequest, grpc::health::v1::HealthCheckResponse> check_health;

  Rpc<v1::CreateSessionRequest, v1::CreateSessionResponse> create_session;
  Rpc<v1::DeleteSessionRequest, v1::DeleteSessionResponse> delete_session;
  Rpc<v1::ListSessionsRequest, v1::ListSessionsResponse> list_sessions;
  Rpc<v1::DescribeSessionRequest, v1::DescribeSessionResponse> describe_session;
  Rpc<v1::ClearSessionRequest, v1::ClearSessionResponse> clear_session;
  Rpc<v1::GetUidRequest, v1::GetUidResponse> get_uid;
  Rpc<v1::ResetUidsRequest, v1::ResetUidsResponse> reset_uids;
  Rpc<v1::GetConfigRequest, v1::GetConfigResponse> get_config;
  Rpc<v1::UpdateConfigRequest, v1::UpdateConfigResponse> update_config;

  Rpc<v1::CreateVariableRequest, v1::CreateVariableResponse> create_variable;
  Rpc<v1::CreatePlaceholderRequest, v1::CreatePlaceholderResponse> create_placeholder;
  Rpc<v1::DefineRequest, v1::DefineResponse> define;
  Rpc<v1::DescribeRequest, v1::DescribeResponse> describe;
  Rpc<v1::CastRequest, v1::CastResponse> cast;
  Rpc<v1::CastToFloatxRequest, v1::CastToFloatxResponse> cast_to_floatx;
  Rpc<v1::CountParamsRequest, v1::CountParamsResponse> count_params;
  Rpc<v1::IsSparseRequest, v1::IsSparseResponse> is_sparse;
  Rpc<v1::ToDenseRequest, v1::ToDenseResponse> to_dense;
  Rpc<v1::EvalRequest, v1::EvalResponse> eval;
  Rpc<v1::AssignRequest, v1::AssignResponse> assign;
  Rpc<v1::ReleaseRequest, v1::ReleaseResponse> release;
  Rpc<v1::CreateFunctionRequest, v1::CreateFunctionResponse> create_function;
  Rpc<v1::CallRequest, v1::CallResponse> call;
  Rpc<v1::ExplainRequest, v1::ExplainResponse> explain;
  Rpc<v1::ListOpsRequest, v1::ListOpsResponse> list_ops;
};

}  // namespace tensord::testing
