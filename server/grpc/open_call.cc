#include "server/grpc/open_call.h"

#include <fmt/core.h>
#include <google/protobuf/message.h>
#include <grpc/grpc.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <cstdint>
#include <utility>

namespace tensord::server {
namespace {

// A request holds little more than the name of a service or a symbol.
constexpr std::int64_t kLargestOpenRequest = 4096;

}  // namespace

OpenCall::OpenCall(grpc::CallbackServerContext& context, Watchdog& watchdog)
    : call_(context.c_call()), watch_(watchdog, call_), framing_(call_) {
  watch_.Switch(Watchdog::Activity::kIdle);
}

void OpenCall::Abort(const grpc::Status& status) const {
  grpc_call_cancel_with_status(call_, static_cast<grpc_status_code>(status.error_code()),
                               status.error_message().c_str(), nullptr);
}

void OpenCall::OnNoRequest() { End({grpc::INVALID_ARGUMENT, "the call ended without a request; send one"}); }

void OpenCall::Receive(google::protobuf::Message& request) {
  const std::scoped_lock lock(mutex_);
  if (ended_) return;
  request_ = &request;
  framing_.ExpectMessage(kLargestOpenRequest);
  StartRead(&received_);
}

void OpenCall::Send(const google::protobuf::Message& response) {
  const std::scoped_lock lock(mutex_);
  if (ended_) return;
  const grpc::Slice bytes(response.SerializeAsString());
  sent_ = grpc::ByteBuffer(&bytes, 1);
  StartWrite(&sent_);
}

void OpenCall::End(const grpc::Status& status) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(ended_, true)) Finish(status);
}

void OpenCall::OnReadDone(bool ok) {
  if (!ok) return OnNoRequest();
  watch_.Restart();
  const Prefix prefix = framing_.prefix().value_or(Prefix{.size = static_cast<std::int64_t>(received_.Length())});
  if (prefix.size > kLargestOpenRequest) {
    End({grpc::RESOURCE_EXHAUSTED,
         fmt::format("Received message larger than max ({} bytes vs. {}); health and reflection take only names",
                     prefix.size, kLargestOpenRequest)});
  } else if (prefix.compressed) {
    End({grpc::INVALID_ARGUMENT, "health and reflection take no compressed requests; turn compression off for them"});
  } else if (!grpc::SerializationTraits<google::protobuf::Message>::Deserialize(&received_, request_).ok()) {
    End({grpc::INVALID_ARGUMENT, fmt::format("the request is not a valid {}", request_->GetTypeName())});
  } else {
    OnRequest();
  }
}

}  // namespace tensord::server
