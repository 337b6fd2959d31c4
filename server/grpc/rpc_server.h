#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "server/base/flag_values.h"
#include "server/config/options.h"
#include "server/grpc/watchdog.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace tensord::server {

class CallGate;
class StandardServices;

// Serves gRPC from construction on: tensord.v1, inference, reflection and the standard health service.
class RpcServer {
 public:
  // Borrows `gate`. Health is what `ready` says. Throws std::runtime_error if it cannot listen.
  RpcServer(const Options& options, CallGate& gate, std::function<bool()> ready);
  ~RpcServer();

  // With the port that was picked, if any was asked for.
  const Address& address() const { return address_; }

  // For a server that has turned unready. Tells the watchers of health, and serves on for `delay`. Then refuses new
  // calls, ends idle streams and waits for running calls, which it cancels after `grace`.
  void Drain(std::chrono::milliseconds delay, std::chrono::milliseconds grace);

 private:
  Address address_;
  Watchdog watchdog_;
  std::unique_ptr<grpc::Service> gated_service_;
  std::shared_ptr<StandardServices> standard_services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace tensord::server
