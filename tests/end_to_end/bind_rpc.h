#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>

#include "tests/end_to_end/api.h"

// How the methods of a generated stub become Rpcs.
namespace tensord::testing {

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address);

inline Status StatusOf(const grpc::Status& status) { return {status.error_code(), status.error_message()}; }

template <class Request, class Response>
Rpc<Request, Response> MakeRpc(const auto& call) {
  return {[call](const Request& request, Response& response, std::chrono::milliseconds timeout) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + timeout);
    return StatusOf(call(&context, request, &response));
  }};
}

template <class Stub, class Request, class Response>
Rpc<Request, Response> Bind(const std::shared_ptr<Stub>& stub,
                            grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*)) {
  return MakeRpc<Request, Response>(std::bind_front(method, stub));
}

}  // namespace tensord::testing
