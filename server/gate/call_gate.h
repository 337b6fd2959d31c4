#pragma once

#include <atomic>
#include <functional>

#include "core/base/clock.h"
#include "core/base/memory_queue.h"
#include "server/access/caller.h"
#include "server/gate/admission.h"

namespace grpc {
class Status;
}  // namespace grpc

namespace tensord::core {
class SessionTable;
}  // namespace tensord::core

namespace tensord::server {

class Authenticator;
class Metrics;
class ModelFolder;
class Transport;
struct Method;

struct GateLimits {
  int max_message_size;
  PlaceLimits calls;
  PlaceLimits streams;
};

// What every RPC passes through on its way to core, so that a handler only decodes, calls and encodes.
// Any thread may call any method.
class CallGate {
 public:
  // Borrows all but the first and the last. `ready` is only reported: calls are served whatever it says.
  CallGate(const GateLimits& limits, const Authenticator& authenticator, core::SessionTable& sessions,
           const ModelFolder& models, Metrics& metrics, std::function<bool()> ready);

  // Identifies the caller, checks its role and admits the call, all before a byte of the request is read. Then runs
  // the handler, turns whatever it throws into a status, and counts and logs the call.
  grpc::Status Serve(const Method& method, Transport& transport);

  const Admission& calls() const { return calls_; }
  const Admission& streams() const { return streams_; }
  const core::MemoryQueue& memory_queue() const { return memory_queue_; }

 private:
  void Run(const Method& method, Transport& transport, const Caller& caller, core::TimePoint deadline);

  const Authenticator& authenticator_;
  core::SessionTable& sessions_;
  const ModelFolder& models_;
  Metrics& metrics_;
  const std::function<bool()> ready_;
  const int max_message_size_;
  Admission calls_;
  Admission streams_;
  core::MemoryQueue memory_queue_;
  std::atomic<core::TimePoint> next_logged_refusal_;
};

}  // namespace tensord::server
