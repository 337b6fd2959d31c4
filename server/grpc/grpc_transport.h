#pragma once

#include "server/gate/transport.h"
#include "server/grpc/grpc_exchange.h"

namespace tensord::server {

class GrpcTransport final : public Transport {
 public:
  explicit GrpcTransport(const GrpcCall& call) : call_(call) {}

  Caller Identify(const Authenticator& authenticator) const override;
  std::string Peer() const override { return call_.context.peer(); }
  std::string_view Traceparent() const override;
  std::string_view Session() const override;

  core::TimePoint Deadline(core::TimePoint now) const override;
  bool IsAbandoned() const override;
  void FailIfCutShort() const override;
  void FailIfStopping() const override;

  std::unique_ptr<Exchange> Open(const RpcInfo& rpc, MessageMeter& meter,
                                 core::FunctionRef<void()> check_caller) override;
  std::string Conclude(std::optional<std::chrono::milliseconds> retry_after) override;

 private:
  GrpcCall call_;
};

}  // namespace tensord::server
