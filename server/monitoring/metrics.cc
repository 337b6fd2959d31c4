#include "server/monitoring/metrics.h"

#include <prometheus/gauge.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <chrono>
#include <vector>

#include "server/base/seconds.h"
#include "server/monitoring/process_usage.h"

namespace tensord::server {
namespace {

using prometheus::MetricType;

// By canonical number, as Go spells them.
constexpr std::array kCodeNames{
    "OK",       "Canceled",       "Unknown",          "InvalidArgument",   "DeadlineExceeded",
    "NotFound", "AlreadyExists",  "PermissionDenied", "ResourceExhausted", "FailedPrecondition",
    "Aborted",  "OutOfRange",     "Unimplemented",    "Internal",          "Unavailable",
    "DataLoss", "Unauthenticated"};
constexpr int kOk = 0;

// By RefusalReason.
constexpr std::array kRefusalNames{"unauthenticated", "permission_denied", "calls",          "tenant_calls", "streams",
                                   "tenant_streams",  "message_size",      "message_memory", "shutdown"};
static_assert(kRefusalNames.size() == static_cast<std::size_t>(RefusalReason::kShutdown) + 1);

const char* TypeOf(const RpcInfo& rpc) {
  if (rpc.client_streams) return rpc.server_streams ? "bidi_stream" : "client_stream";
  return rpc.server_streams ? "server_stream" : "unary";
}

template <class Field>
struct Series {
  const char* name;
  MetricType type;
  Field value;
  const char* help;
};

constexpr auto kUsageSeries = std::to_array<Series<std::int64_t Usage::*>>({
    {"tensord_sessions", MetricType::Gauge, &Usage::sessions, "Sessions in this server's memory."},
    {"tensord_variables", MetricType::Gauge, &Usage::variables, "Variables in the sessions in memory."},
    {"tensord_variable_bytes", MetricType::Gauge, &Usage::variable_bytes, "Bytes that variables hold."},
    {"tensord_memory_used_bytes", MetricType::Gauge, &Usage::memory_used, "Bytes charged to the memory limit."},
    {"tensord_memory_limit_bytes", MetricType::Gauge, &Usage::memory_limit, "The value of --memory-limit."},
    {"tensord_compute_threads", MetricType::Gauge, &Usage::threads, "The value of --threads."},
    {"tensord_queued_calls", MetricType::Gauge, &Usage::queued_calls,
     "Calls waiting for memory, or for a thread to compute on."},
    {"tensord_calls_in_flight", MetricType::Gauge, &Usage::calls, "Unary calls that are running or queued."},
    {"tensord_calls_limit", MetricType::Gauge, &Usage::calls_limit, "The value of --max-calls."},
    {"tensord_streams_in_flight", MetricType::Gauge, &Usage::streams, "Streaming calls that are open."},
    {"tensord_streams_limit", MetricType::Gauge, &Usage::streams_limit, "The value of --max-streams."},
    {"tensord_plan_cache_entries", MetricType::Gauge, &Usage::plans, "Compiled plans in the cache."},
    {"tensord_plan_cache_hits_total", MetricType::Counter, &Usage::plan_hits, "Evaluations that found their plan."},
    {"tensord_plan_cache_misses_total", MetricType::Counter, &Usage::plan_misses, "Evaluations that compiled a plan."},
    {"tensord_plan_cache_evictions_total", MetricType::Counter, &Usage::plan_evictions, "Plans dropped to make room."},
    {"tensord_store_failures_total", MetricType::Counter, &Usage::store_failures,
     "Operations on the store that failed because it was unreachable, full or damaged."},
    {"tensord_model_versions", MetricType::Gauge, &Usage::model_versions, "Versions served from --model-dir."},
    {"tensord_model_bytes", MetricType::Gauge, &Usage::model_bytes, "Bytes that the models of --model-dir hold."},
    {"tensord_model_broken_files", MetricType::Gauge, &Usage::broken_model_files,
     "Files now in --model-dir that could not be loaded."},
    {"tensord_model_loads_total", MetricType::Counter, &Usage::model_loads, "Files loaded from --model-dir."},
    {"tensord_model_load_failures_total", MetricType::Counter, &Usage::model_load_failures,
     "Files of --model-dir that failed to load, each counted once until it changes."},
});

// Under the names that Prometheus's own client libraries give them.
constexpr auto kProcessSeries = std::to_array<Series<double ProcessUsage::*>>({
    {"process_cpu_seconds_total", MetricType::Counter, &ProcessUsage::cpu_seconds, "User and system CPU time."},
    {"process_resident_memory_bytes", MetricType::Gauge, &ProcessUsage::resident_bytes, "Resident memory."},
    {"process_virtual_memory_bytes", MetricType::Gauge, &ProcessUsage::virtual_bytes, "Virtual memory."},
    {"process_open_fds", MetricType::Gauge, &ProcessUsage::open_descriptors, "Open file descriptors."},
    {"process_max_fds", MetricType::Gauge, &ProcessUsage::most_descriptors, "The limit on open file descriptors."},
    {"process_start_time_seconds", MetricType::Gauge, &ProcessUsage::start_time, "When it started, since 1970."},
});

prometheus::MetricFamily Sample(const auto& series, const auto& usage) {
  prometheus::ClientMetric sample;
  (series.type == MetricType::Counter ? sample.counter.value : sample.gauge.value) =
      static_cast<double>(usage.*series.value);
  return {.name = series.name, .help = series.help, .type = series.type, .metric = {sample}};
}

// The registry merges families of one name, so each of these may be called once for each series.

prometheus::Family<prometheus::Counter>& Counters(prometheus::Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

prometheus::Histogram& Latency(prometheus::Registry& registry, const char* name, const char* help,
                               const prometheus::Labels& labels = {}) {
  const prometheus::Histogram::BucketBoundaries seconds{
      50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60};
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add(labels, seconds);
}

}  // namespace

std::string_view CodeName(int code) { return kCodeNames.at(code); }

RpcMetrics::RpcMetrics(prometheus::Registry& registry, const RpcInfo& rpc)
    : labels_{{"grpc_service", std::string(rpc.service)},
              {"grpc_method", std::string(rpc.method)},
              {"grpc_type", TypeOf(rpc)}},
      started_(Counters(registry, "grpc_server_started_total", "RPCs started on the server.").Add(labels_)),
      seconds_(Latency(registry, "grpc_server_handling_seconds", "Time from a call's headers to its status.", labels_)),
      handled_(Counters(registry, "grpc_server_handled_total", "RPCs completed on the server, by status code.")),
      handled_ok_(Handled(kOk)) {}

void RpcMetrics::RecordEnd(int code, core::Duration elapsed) {
  seconds_.Observe(Seconds(elapsed));
  (code == kOk ? handled_ok_ : Handled(code)).Increment();
}

prometheus::Counter& RpcMetrics::Handled(int code) {
  prometheus::Labels labels = labels_;
  labels.emplace("grpc_code", CodeName(code));
  return handled_.Add(labels);
}

Metrics::Metrics(std::span<const RpcInfo> rpcs)
    : queue_seconds_(
          Latency(registry_, "tensord_queue_seconds", "Time that evaluations waited for memory or a thread.")),
      compute_seconds_(Latency(registry_, "tensord_compute_seconds", "Time that evaluations spent computing.")) {
  for (const RpcInfo& info : rpcs) rpcs_.try_emplace(info.method, registry_, info);
  auto& refused = Counters(registry_, "tensord_refused_calls_total", "Calls turned away, by reason.");
  for (const char* reason : kRefusalNames) refused_.push_back(&refused.Add({{"reason", reason}}));
  prometheus::BuildGauge()
      .Name("tensord_build_info")
      .Help("Always 1; the label gives the server's version.")
      .Register(registry_)
      .Add({{"version", TENSORD_VERSION}})
      .Set(1);
}

void Metrics::RecordEvaluation(core::Duration queued, core::Duration computed) {
  queue_seconds_.Observe(Seconds(queued));
  compute_seconds_.Observe(Seconds(computed));
}

std::string Metrics::Render(const Usage& usage) const {
  std::vector<prometheus::MetricFamily> families = registry_.Collect();
  for (const auto& series : kUsageSeries) families.push_back(Sample(series, usage));
  const ProcessUsage process = ReadProcessUsage();
  for (const auto& series : kProcessSeries) families.push_back(Sample(series, process));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace tensord::server
