#pragma once

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/histogram.h>
#include <prometheus/labels.h>
#include <prometheus/registry.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/clock.h"
#include "server/base/refusal.h"
#include "server/base/rpc_catalog.h"

namespace tensord::server {

// What other parts count for themselves, read when a scrape asks.
struct Usage {
  std::int64_t sessions = 0;
  std::int64_t variables = 0;
  std::int64_t variable_bytes = 0;
  std::int64_t memory_used = 0;
  std::int64_t memory_limit = 0;
  std::int64_t threads = 0;
  std::int64_t queued_calls = 0;
  std::int64_t calls = 0;
  std::int64_t calls_limit = 0;
  std::int64_t streams = 0;
  std::int64_t streams_limit = 0;
  std::int64_t plans = 0;
  std::int64_t plan_hits = 0;
  std::int64_t plan_misses = 0;
  std::int64_t plan_evictions = 0;
  std::int64_t store_failures = 0;
  std::int64_t model_versions = 0;
  std::int64_t model_bytes = 0;
  std::int64_t broken_model_files = 0;
  std::int64_t model_loads = 0;
  std::int64_t model_load_failures = 0;
};

// A canonical status code as metrics and the log spell it: "OK", "InvalidArgument".
std::string_view CodeName(int code);

// One RPC's series, under the names and labels of go-grpc-prometheus, which gRPC dashboards expect.
class RpcMetrics {
 public:
  RpcMetrics(prometheus::Registry& registry, const RpcInfo& rpc);

  void RecordStart() { started_.Increment(); }
  // `code` is a canonical status code.
  void RecordEnd(int code, core::Duration elapsed);

 private:
  prometheus::Counter& Handled(int code);

  prometheus::Labels labels_;
  prometheus::Counter& started_;
  prometheus::Histogram& seconds_;
  prometheus::Family<prometheus::Counter>& handled_;
  prometheus::Counter& handled_ok_;
};

// Everything that /metrics shows. Any thread may call any method.
class Metrics {
 public:
  explicit Metrics(std::span<const RpcInfo> rpcs);

  // `method` must be among the RPCs given to the constructor.
  RpcMetrics& rpc(std::string_view method) { return rpcs_.at(method); }

  void RecordEvaluation(core::Duration queued, core::Duration computed);
  void RecordRefusal(RefusalReason reason) { refused_[static_cast<std::size_t>(reason)]->Increment(); }

  // In Prometheus's text format.
  std::string Render(const Usage& usage) const;

 private:
  prometheus::Registry registry_;
  std::unordered_map<std::string_view, RpcMetrics> rpcs_;
  prometheus::Histogram& queue_seconds_;
  prometheus::Histogram& compute_seconds_;
  std::vector<prometheus::Counter*> refused_;  // By RefusalReason.
};

}  // namespace tensord::server
