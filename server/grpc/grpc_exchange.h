#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include <optional>

#include "core/base/function_ref.h"
#include "server/base/rpc_catalog.h"
#include "server/gate/message_meter.h"
#include "server/grpc/request_reader.h"
#include "server/grpc/watchdog.h"
#include "server/handlers/exchange.h"

namespace tensord::server {

// On the wire, every kind of RPC is a stream of bytes in each direction. Serving them all as that lets a call be
// refused before gRPC has read its request.
using ByteStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

// One call as gRPC hands it over. It borrows all four.
struct GrpcCall {
  grpc::ServerContext& context;
  RequestReader& reader;
  ByteStream& stream;  // For responses.
  Watchdog::Watch& watch;
};

class GrpcExchange final : public Exchange {
 public:
  // As Transport::Open.
  GrpcExchange(const RpcInfo& rpc, const GrpcCall& call, MessageMeter& meter, core::FunctionRef<void()> check_caller)
      : rpc_(rpc), call_(call), meter_(meter), check_caller_(check_caller) {}

  bool Receive(Message& request) override;
  void Reserve(const Message& response) override { meter_.Reserve(response); }
  void Send(Message&& response) override;
  void RestartClock() override { call_.watch.Restart(); }

 private:
  // Whether each request is a call of its own, with its own time.
  bool converses() const { return rpc_.client_streams && rpc_.server_streams; }
  // Nothing if the client has finished.
  std::optional<Prefix> AwaitMessage() const;
  void FailIfClientGone() const;
  bool Await(Watchdog::Activity activity, core::FunctionRef<bool()> transfer) const;

  const RpcInfo& rpc_;
  const GrpcCall& call_;
  MessageMeter& meter_;
  core::FunctionRef<void()> check_caller_;
  bool has_received_ = false;
};

}  // namespace tensord::server
