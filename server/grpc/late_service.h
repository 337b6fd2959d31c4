#pragma once

#include <memory>

namespace grpc {
class ServerBuilder;
class Service;
}  // namespace grpc

namespace tensord::server {

// Registers a service of callback methods after `builder` has decided who polls the network, as gRPC does with its own
// health service. If the builder saw one, every call of the other services would change threads on its way in and out.
void RegisterLate(grpc::ServerBuilder& builder, std::shared_ptr<grpc::Service> service);

}  // namespace tensord::server
