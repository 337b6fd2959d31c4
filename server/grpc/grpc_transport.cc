#include "server/grpc/grpc_transport.h"

#include <algorithm>

#include "server/access/authenticator.h"
#include "server/grpc/call_metadata.h"

namespace tensord::server {

Caller GrpcTransport::Identify(const Authenticator& authenticator) const {
  return ActingCaller(authenticator.Authenticate(call_.context), call_.context);
}

std::string_view GrpcTransport::Traceparent() const { return TraceparentOf(call_.context); }
std::string_view GrpcTransport::Session() const { return SessionOf(call_.context); }

core::TimePoint GrpcTransport::Deadline(core::TimePoint now) const {
  const auto deadline = call_.context.deadline();
  if (deadline == std::chrono::system_clock::time_point::max()) return core::TimePoint::max();
  return now + std::min<core::Duration>(deadline - std::chrono::system_clock::now(), core::TimePoint::max() - now);
}

// Whatever waits for memory keeps asking this, which is when the reader gets to run.
bool GrpcTransport::IsAbandoned() const {
  return call_.watch.overdue() || call_.context.IsCancelled() || !call_.reader.Attend();
}

void GrpcTransport::FailIfCutShort() const {
  if (call_.watch.overdue()) call_.watch.Fail();
  call_.reader.FailIfUnattended();
}

void GrpcTransport::FailIfStopping() const {
  if (call_.watch.stopping()) call_.watch.Fail();
}

std::unique_ptr<Exchange> GrpcTransport::Open(const RpcInfo& rpc, MessageMeter& meter,
                                              core::FunctionRef<void()> check_caller) {
  return std::make_unique<GrpcExchange>(rpc, call_, meter, check_caller);
}

// Both are trailers, since a client retries by itself only if the server has sent no headers.
std::string GrpcTransport::Conclude(std::optional<std::chrono::milliseconds> retry_after) {
  std::string request_id = RequestIdOf(call_.context);
  call_.context.AddTrailingMetadata(kRequestIdKey, request_id);
  if (retry_after) call_.context.AddTrailingMetadata("grpc-retry-pushback-ms", std::to_string(retry_after->count()));
  return request_id;
}

}  // namespace tensord::server
