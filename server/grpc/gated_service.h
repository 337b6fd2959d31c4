#pragma once

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <memory>
#include <vector>

#include "server/gate/call_gate.h"
#include "server/grpc/watchdog.h"

namespace tensord::server {

// Every service of tensord.v1, whose methods are streams of bytes that lead to the gate. They borrow the first two
// arguments. The last is as in RequestReader::Options.
std::vector<std::unique_ptr<grpc::Service>> MakeGatedServices(CallGate& gate, Watchdog& watchdog,
                                                              std::chrono::milliseconds longest_silence);

}  // namespace tensord::server
