#pragma once

#include <grpcpp/support/server_interceptor.h>

#include <memory>

#include "server/grpc/watchdog.h"

namespace tensord::server {

// Each holds a thread, and anyone may open one.
inline constexpr int kMostReflectionStreams = 64;

// Health watches and reflection are gRPC's own, and do not pass through the gate. This puts them under `watchdog`,
// which must outlive the server.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> WatchStandardStreams(Watchdog& watchdog);

}  // namespace tensord::server
