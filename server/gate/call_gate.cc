#include "server/gate/call_gate.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/base/borrower.h"
#include "server/base/seconds.h"
#include "server/gate/call_outcome.h"
#include "server/gate/message_meter.h"
#include "server/gate/transport.h"
#include "server/handlers/call.h"
#include "server/handlers/services.h"
#include "server/monitoring/log.h"
#include "server/monitoring/metrics.h"
#include "server/process/heap.h"

namespace tensord::server {
namespace {

void LogCall(const RpcInfo& rpc, const Transport& transport, std::string_view request_id,
             const std::optional<Caller>& caller, const Outcome& outcome, core::Duration elapsed) {
  const std::string peer = transport.Peer();
  const std::string error = outcome.status.error_message();
  const auto fields = std::to_array<LogField>({
      {"method", rpc.method},
      {"code", CodeName(outcome.status.error_code())},
      {"request_id", request_id},
      {"traceparent", transport.Traceparent()},
      {"tenant", caller ? SpellTenant(caller->tenant) : ""},
      {"peer", peer},
      {"seconds", Seconds(elapsed)},
      {"error", outcome.cause.empty() ? error : outcome.cause},
  });
  LogLine(outcome.level, outcome.status.ok() ? "call succeeded" : "call failed", fields);
}

}  // namespace

CallGate::CallGate(const GateLimits& limits, const Authenticator& authenticator, core::SessionTable& sessions,
                   const ModelFolder& models, Metrics& metrics, std::function<bool()> ready)
    : authenticator_(authenticator),
      sessions_(sessions),
      models_(models),
      metrics_(metrics),
      ready_(std::move(ready)),
      max_message_size_(limits.max_message_size),
      calls_(Admission::Kind::kCalls, limits.calls),
      streams_(Admission::Kind::kStreams, limits.streams) {}

grpc::Status CallGate::Serve(const Method& method, Transport& transport) {
  RpcMetrics& series = metrics_.rpc(method.rpc.method);
  series.RecordStart();
  const core::TimePoint start = core::Now();
  const core::TimePoint deadline = transport.Deadline(start);

  std::optional<Caller> caller;
  Outcome outcome;
  try {
    caller = transport.Identify(authenticator_);
    Run(method, transport, *caller, deadline);
  } catch (...) {
    outcome = OutcomeOfCurrentException(deadline);
  }

  const std::string request_id = transport.Conclude(outcome.retry_after);
  const core::Duration elapsed = core::Now() - start;
  // Refusals come in floods, so the log gets one a second.
  if (outcome.refusal && start >= next_logged_refusal_.load()) {
    next_logged_refusal_ = start + std::chrono::seconds(1);
    outcome.level = std::max(outcome.level, LogLevel::kInfo);
  }
  if (IsLogged(outcome.level)) LogCall(method.rpc, transport, request_id, caller, outcome, elapsed);
  if (outcome.refusal) metrics_.RecordRefusal(*outcome.refusal);
  series.RecordEnd(outcome.status.error_code(), elapsed);
  TendThreadCache();
  return outcome.status;
}

void CallGate::Run(const Method& method, Transport& transport, const Caller& caller, core::TimePoint deadline) {
  const core::Cancellation cancellation(deadline, [&] { return transport.IsAbandoned(); });
  const core::Borrower borrower(memory_queue_, cancellation);
  MessageMeter meter([&]() -> core::MemoryBudget& { return sessions_.TenantMemory(caller.tenant); }, max_message_size_,
                     cancellation);
  const auto check_caller = [&] {
    if (transport.Identify(authenticator_) == caller) return;
    throw core::Error(core::Code::kUnauthenticated, "the token's tenant or role has changed; open the stream again");
  };
  const std::unique_ptr<Exchange> exchange = transport.Open(method.rpc, meter, check_caller);
  const Call call(sessions_, caller, cancellation, *exchange,
                  {.folder = &models_, .session = transport.Session(), .ready = ready_()});

  if (method.writes == Writes::kAlways) call.CheckMayWrite();
  transport.FailIfStopping();
  const Admission::Place place(method.rpc.client_streams || method.rpc.server_streams ? streams_ : calls_,
                               caller.tenant);
  try {
    cancellation.Check();
    method.run(call, *exchange);
  } catch (const core::Error& error) {
    if (error.code() == core::Code::kCancelled) transport.FailIfCutShort();
    throw;
  }
}

}  // namespace tensord::server
