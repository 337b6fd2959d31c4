#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/client_context.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <chrono>
#include <string>
#include <string_view>

#include "tensord/timeout.h"

// What unary calls and streams both need in order to start.
namespace tensord::internal {

using Stub = grpc::TemplatedGenericStub<google::protobuf::Message, google::protobuf::Message>;

// Any longer one means none, since much more would overflow the clock.
inline constexpr Timeout kLongestTimeout = std::chrono::years(100);

// Such as "/tensord.v1.TensorService/Eval".
std::string PathOfMethod(const google::protobuf::Message& request, const google::protobuf::Message& response);

// Throws ResourceExhaustedError if it is too large to serialise.
void CheckSize(const google::protobuf::Message& request);

std::chrono::system_clock::time_point DeadlineAfter(Timeout timeout);

// Tells proxies which session the call concerns.
void Route(grpc::ClientContext& context, std::string_view session);

}  // namespace tensord::internal
