#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <variant>
#include <vector>

#include "core/base/clock.h"
#include "core/base/memory_budget.h"
#include "core/base/text.h"
#include "core/models/files/archive.h"
#include "core/runtime/engine.h"
#include "core/session/session_table.h"
#include "core/tensor/buffer.h"
#include "server/access/authenticator.h"
#include "server/base/rpc_catalog.h"
#include "server/config/options.h"
#include "server/config/store_choice.h"
#include "server/gate/call_gate.h"
#include "server/grpc/rpc_server.h"
#include "server/monitoring/log.h"
#include "server/monitoring/metrics.h"
#include "server/monitoring/status_pages.h"
#include "server/process/descriptors.h"
#include "server/process/heap.h"
#include "server/process/periodic_task.h"
#include "server/process/private_socket.h"
#include "server/process/stop_signals.h"
#include "server/serving/model_folder.h"
#include "server/stores/failures.h"

namespace tensord::server {
namespace {

Usage ReadUsage(const Options& options, const core::Engine& engine, const core::SessionTable& sessions,
                const ModelFolder& folder, const CallGate& gate) {
  const auto totals = sessions.totals();
  const auto plans = engine.plans().stats();
  const auto models = folder.stats();
  return {.sessions = totals.sessions,
          .variables = totals.variables,
          .variable_bytes = totals.variable_bytes,
          .memory_used = engine.memory().used(),
          .memory_limit = engine.memory().limit(),
          .threads = options.threads,
          .queued_calls = engine.waiting() + gate.memory_queue().waiting(),
          .calls = gate.calls().taken(),
          .calls_limit = options.calls.server,
          .streams = gate.streams().taken(),
          .streams_limit = options.streams.server,
          .plans = plans.size,
          .plan_hits = plans.hits,
          .plan_misses = plans.misses,
          .plan_evictions = plans.evictions,
          .store_failures = StoreFailures(),
          .model_versions = models.versions,
          .model_bytes = models.bytes,
          .broken_model_files = models.broken_files,
          .model_loads = models.loads,
          .model_load_failures = models.load_failures};
}

core::TenantLimits LimitsOfATenant(const Options& options) {
  return {.memory = options.tenant_memory_limit.value_or(options.access.authenticates() ? options.memory_limit / 2
                                                                                        : INT64_MAX),
          .session_memory = options.session_memory_limit.value_or(INT64_MAX),
          .holdings = options.most_holdings};
}

// Each chore has a thread, so that a slow store holds up no other. Sets `store_reached` once the store answers.
std::vector<std::jthread> StartHousekeeping(core::SessionTable& sessions, core::Store* store,
                                            std::atomic<bool>& store_reached) {
  constexpr std::chrono::milliseconds kPeriod{200};
  std::vector<std::jthread> threads;
  threads.push_back(RunPeriodically("trimming the heap", kPeriod, [&, policy = TrimPolicy()](const auto&) mutable {
    if (policy.ShouldTrim(sessions.memory().used(), core::Now())) KeepAtMost(0);
  }));
  threads.push_back(
      RunPeriodically("tending sessions", kPeriod, std::bind_front(&core::SessionTable::Tend, &sessions)));
  if (store != nullptr) {
    threads.push_back(RunPeriodically("sweeping the store", kPeriod, [store, &store_reached](const auto& cancellation) {
      if (!store_reached) store->HoldingsOf("", cancellation);
      store_reached = true;
      store->Sweep(cancellation);
    }));
  }
  return threads;
}

// Each part borrows those made before it, and so is destroyed before them.
void Run(Options options) {
  SetLogLevel(options.log_level);
  SetLogFormat(options.log_format);
  if (!options.import_from.empty()) return ImportIntoStore(options);

  StopSignals stop_signals;
  std::signal(SIGPIPE, SIG_IGN);  // A reader of the log that goes away must not take the server with it.
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the size of files is a full disk like any other.
  GuardDescriptors();
  KeepFreedMemory();
  std::optional<PrivateSocket> private_socket;
  if (options.is_private) options.listen = private_socket.emplace().address();

  Authenticator authenticator(options.access);
  const std::jthread token_watcher = RunPeriodically("reloading the tokens", std::chrono::milliseconds(250),
                                                     [&](const auto&) { authenticator.Reload(); });

  Metrics metrics(ListRpcs());
  core::MemoryBudget memory(options.memory_limit);
  memory.WatchGrowth([&memory] { KeepAtMost(memory.room()); });
  core::Engine engine(memory, {.threads = options.threads,
                               .kernels = options.kernels,
                               .most_plans = options.max_plans,
                               .limits = options.graph_limits,
                               .on_evaluated = std::bind_front(&Metrics::RecordEvaluation, &metrics)});
  const std::unique_ptr<core::Store> store = OpenStore(options);
  core::SessionTable sessions(
      engine, {.store = store.get(), .unload_after = options.unload_after, .limits = LimitsOfATenant(options)});
  memory.ReclaimWith([&sessions](const core::MemoryBudget& budget, int64_t bytes) {
    return sessions.UnloadIdle(budget, bytes) || core::Buffer::ReclaimDerived(budget);
  });
  Log(LogLevel::kInfo, "tensord {}: {}, memory limit {}", TENSORD_VERSION, engine.Description(),
      core::FormatBytes(memory.limit()));
  // A wrong address or password must stop a rollout. A later outage must not take every replica out of service.
  std::atomic<bool> store_reached = !store || !store->shared();
  const std::vector<std::jthread> housekeepers = StartHousekeeping(sessions, store.get(), store_reached);

  ModelFolder models(options.model_dir, engine);
  std::atomic<bool> ready = false;
  const auto is_ready = [&] { return ready && store_reached; };
  CallGate gate({options.max_message_size, options.calls, options.streams}, authenticator, sessions, models, metrics,
                is_ready);
  std::optional<StatusPages> pages;
  if (options.metrics_listen) {
    const auto render = [&] { return metrics.Render(ReadUsage(options, engine, sessions, models, gate)); };
    pages.emplace(*options.metrics_listen, StatusPages::Sources{.metrics = render, .ready = is_ready});
    Log(LogLevel::kInfo, "serving metrics on {}", pages->address().ToString());
  }

  models.Load();
  const std::jthread model_watcher =
      RunPeriodically("polling the models", options.model_poll_interval, std::bind_front(&ModelFolder::Poll, &models));

  RpcServer rpc_server(options, gate, is_ready);
  ready = true;
  Log(LogLevel::kInfo, "serving gRPC on {}", rpc_server.address().ToString());
  if (private_socket) {
    private_socket->Announce();
    private_socket->EndWithOwner();
  }

  const std::string_view signal = stop_signals.Wait();
  ready = false;
  Log(LogLevel::kInfo, "got {}; draining for up to {} ms", signal,
      (options.shutdown_delay + options.shutdown_grace).count());
  rpc_server.Drain(options.shutdown_delay, options.shutdown_grace);
  Log(LogLevel::kInfo, "stopped");
}

}  // namespace
}  // namespace tensord::server

int main(int argc, char** argv) {
  tensord::core::RunModelFileHelperIfAsked(argc, argv);
  namespace server = tensord::server;
  try {
    const auto parsed = server::ParseOptions(argc, argv);
    if (const auto* exit = std::get_if<server::Exit>(&parsed)) return exit->status;
    server::Run(std::get<server::Options>(parsed));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    server::LogLine(server::LogLevel::kError, error.what());
    return EXIT_FAILURE;
  }
}
