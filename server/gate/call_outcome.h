#pragma once

#include <grpcpp/support/status.h>

#include <chrono>
#include <optional>
#include <string>

#include "core/base/clock.h"
#include "server/base/refusal.h"
#include "server/monitoring/log.h"

namespace tensord::server {

// What the client, the metrics and the log are each told of how a call ended. By default, it succeeded.
struct Outcome {
  grpc::Status status;
  std::optional<RefusalReason> refusal;
  std::optional<std::chrono::milliseconds> retry_after;
  LogLevel level = LogLevel::kDebug;  // Higher if the fault is the server's.
  std::string cause;                  // For the log alone.
};

// For a call that ends with the exception that is being handled. `deadline` is its client's.
Outcome OutcomeOfCurrentException(core::TimePoint deadline);

}  // namespace tensord::server
