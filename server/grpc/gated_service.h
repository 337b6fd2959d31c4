#pragma once

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <memory>

#include "server/gate/call_gate.h"
#include "server/grpc/watchdog.h"

namespace tensord::server {

// Every method of tensord.v1 and inference, as a stream of bytes that leads to the gate. It borrows the first two
// arguments, and the last is as in RequestReader::Options.
std::unique_ptr<grpc::Service> MakeGatedService(CallGate& gate, Watchdog& watchdog,
                                                std::chrono::milliseconds longest_silence);

}  // namespace tensord::server
