#pragma once

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <future>
#include <memory>
#include <string>

namespace tensord::testing {

// Makes a unary call of a service that has no generated stub.
template <class Request, class Response>
grpc::Status CallByPath(const std::shared_ptr<grpc::Channel>& channel, const std::string& path,
                        grpc::ClientContext* context, const Request& request, Response* response) {
  const auto status = std::make_shared<std::promise<grpc::Status>>();
  grpc::TemplatedGenericStub<Request, Response>(channel).UnaryCall(
      context, path, {}, &request, response, [status](const grpc::Status& result) { status->set_value(result); });
  return status->get_future().get();
}

}  // namespace tensord::testing
