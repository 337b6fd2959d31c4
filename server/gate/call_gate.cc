#include "server/gate/call_gate.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "server/access/authenticator.h"
#include "server/base/seconds.h"
#include "server/config/options.h"
#include "server/gate/call_outcome.h"
#include "server/grpc/call_metadata.h"
#include "server/grpc/grpc_exchange.h"
#include "server/handlers/call.h"
#include "server/handlers/services.h"
#include "server/monitoring/log.h"
#include "server/monitoring/metrics.h"

namespace tensord::server {
namespace {

core::TimePoint DeadlineOf(const grpc::ServerContext& context, core::TimePoint now) {
  const auto deadline = context.deadline();
  if (deadline == std::chrono::system_clock::time_point::max()) return core::TimePoint::max();
  return now + std::min<core::Duration>(deadline - std::chrono::system_clock::now(), core::TimePoint::max() - now);
}

Caller Identify(const Authenticator& authenticator, const grpc::ServerContext& context) {
  return ActingCaller(authenticator.Authenticate(context), context);
}

void LogCall(const RpcInfo& rpc, const grpc::ServerContext& context, std::string_view request_id,
             const std::optional<Caller>& caller, const Outcome& outcome, core::Duration elapsed) {
  const std::string peer = context.peer();
  const std::string error = outcome.status.error_message();
  const auto fields = std::to_array<LogField>({
      {"method", rpc.method},
      {"code", CodeName(outcome.status.error_code())},
      {"request_id", request_id},
      {"traceparent", TraceparentOf(context)},
      {"tenant", caller ? SpellTenant(caller->tenant) : ""},
      {"peer", peer},
      {"seconds", Seconds(elapsed)},
      {"error", outcome.cause.empty() ? error : outcome.cause},
  });
  LogLine(outcome.level, outcome.status.ok() ? "call succeeded" : "call failed", fields);
}

}  // namespace

CallGate::CallGate(const Options& options, const Authenticator& authenticator, core::SessionTable& sessions,
                   const ModelFolder& models, Metrics& metrics, std::function<bool()> ready)
    : authenticator_(authenticator),
      sessions_(sessions),
      models_(models),
      metrics_(metrics),
      ready_(std::move(ready)),
      max_message_size_(options.max_message_size),
      calls_(Admission::Kind::kCalls, options.calls),
      streams_(Admission::Kind::kStreams, options.streams) {}

grpc::Status CallGate::Serve(const Method& method, const Transport& transport) {
  grpc::ServerContext& context = transport.context;
  RpcMetrics& series = metrics_.rpc(method.rpc.method);
  series.RecordStart();
  const core::TimePoint start = core::Now();
  const core::TimePoint deadline = DeadlineOf(context, start);

  std::optional<Caller> caller;
  Outcome outcome;
  try {
    caller = Identify(authenticator_, context);
    Run(method, transport, *caller, deadline);
  } catch (...) {
    outcome = OutcomeOfCurrentException(deadline);
  }

  // Both are trailers, since a client retries by itself only if the server has sent no headers.
  const std::string request_id = RequestIdOf(context);
  context.AddTrailingMetadata(kRequestIdKey, request_id);
  if (outcome.retry_after) {
    context.AddTrailingMetadata("grpc-retry-pushback-ms", std::to_string(outcome.retry_after->count()));
  }

  const core::Duration elapsed = core::Now() - start;
  // Refusals come in floods, so the log gets one a second.
  if (outcome.refusal && start >= next_logged_refusal_.load()) {
    next_logged_refusal_ = start + std::chrono::seconds(1);
    outcome.level = std::max(outcome.level, LogLevel::kInfo);
  }
  if (IsLogged(outcome.level)) LogCall(method.rpc, context, request_id, caller, outcome, elapsed);
  if (outcome.refusal) metrics_.RecordRefusal(*outcome.refusal);
  series.RecordEnd(outcome.status.error_code(), elapsed);
  return outcome.status;
}

void CallGate::Run(const Method& method, const Transport& transport, const Caller& caller, core::TimePoint deadline) {
  const Watchdog::Watch& watch = transport.watch;
  const core::Cancellation cancellation(deadline, [&] { return watch.overdue() || transport.context.IsCancelled(); });
  MessageMeter meter([&]() -> core::MemoryBudget& { return sessions_.TenantMemory(caller.tenant); }, max_message_size_,
                     cancellation);
  const auto check_caller = [&] {
    if (Identify(authenticator_, transport.context) == caller) return;
    throw core::Error(core::Code::kUnauthenticated, "the token's tenant or role has changed; open the stream again");
  };
  GrpcExchange exchange(method.rpc, transport, meter, check_caller);
  const Call call(sessions_, caller, cancellation, exchange,
                  {.folder = &models_, .session = SessionOf(transport.context), .ready = ready_()});

  if (method.writes == Writes::kAlways) call.CheckMayWrite();
  if (watch.stopping()) watch.Fail();
  const Admission::Place place(method.rpc.client_streams || method.rpc.server_streams ? streams_ : calls_,
                               caller.tenant);
  try {
    cancellation.Check();
    method.run(call, exchange);
  } catch (const core::Error& error) {
    if (error.code() == core::Code::kCancelled && watch.overdue()) watch.Fail();
    throw;
  }
}

}  // namespace tensord::server
