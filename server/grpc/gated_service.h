#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "server/gate/call_gate.h"
#include "server/grpc/watchdog.h"

namespace tensord::server {

// Every service of tensord.v1, whose methods are streams of bytes that lead to the gate. They borrow both arguments.
std::vector<std::unique_ptr<grpc::Service>> MakeGatedServices(CallGate& gate, Watchdog& watchdog);

}  // namespace tensord::server
