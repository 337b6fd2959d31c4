#include "server/grpc/rpc_server.h"

#include <fmt/core.h>
#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <future>
#include <limits>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "server/access/tls.h"
#include "server/base/rpc_catalog.h"
#include "server/grpc/gated_service.h"
#include "server/grpc/standard_streams.h"
#include "server/monitoring/library_logs.h"

namespace tensord::server {
namespace {

// gRPC ends a thread that finishes a call while this many others are idle. With its default of two, a server with a
// few busy clients would start a thread for most calls.
constexpr int kMostIdleThreads = 32;
// For calls that are being refused, so that the gate gets to refuse them, with a hint, before gRPC does without one.
constexpr int kSpareThreads = 1024;
// Half of the 10 s that clients are promised, since pings can bunch up on their way.
constexpr int kLeastPingIntervalMs = 5000;
// For health watchers to be sent NOT_SERVING before their streams are ended.
constexpr std::chrono::milliseconds kNoticeTime{20};
// For the last responses to leave. gRPC would also wait until idle clients acknowledge the shutdown.
constexpr std::chrono::seconds kLingerTime{1};

// Health checks use none of these threads, and gRPC's memory holds only messages that are still arriving.
void BoundResources(const Options& options, grpc::ServerBuilder& builder) {
  const int calls = options.calls.server + options.streams.server + kMostReflectionStreams + kSpareThreads;
  constexpr std::int64_t kLeastBuffers = std::int64_t{64} << 20;
  const std::int64_t buffers =
      std::max(options.memory_limit / 4, 2 * std::int64_t{options.max_message_size}) + kLeastBuffers;
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(calls).Resize(buffers));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, calls);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMostIdleThreads);
  // MessageMeter does both. gRPC checks a size only after it has received, and inflated, the whole message.
  builder.SetMaxReceiveMessageSize(std::numeric_limits<int>::max());
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
}

void KeepAlive(std::chrono::milliseconds time, grpc::ServerBuilder& builder) {
  const auto milliseconds = static_cast<int>(std::min<std::int64_t>(time.count(), std::numeric_limits<int>::max()));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, milliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, milliseconds);
  builder.AddChannelArgument("grpc.http2.ping_timeout_ms", milliseconds);  // Newer versions of gRPC go by this one.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kLeastPingIntervalMs);
}

}  // namespace

RpcServer::RpcServer(const Options& options, CallGate& gate)
    : address_(options.listen), watchdog_(options.max_call_time), services_(MakeGatedServices(gate, watchdog_)) {
  ForwardLibraryLogs();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  grpc::ServerBuilder builder;
  builder.AddListeningPort(options.listen.ToString(), MakeServerCredentials(options.access), &address_.port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Or a second server would silently share the port.
  BoundResources(options, builder);
  KeepAlive(options.keepalive_time, builder);
  for (const auto& service : services_) builder.RegisterService(service.get());
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> interceptors;
  interceptors.push_back(WatchStandardStreams(watchdog_));
  builder.experimental().SetInterceptorCreators(std::move(interceptors));

  server_ = builder.BuildAndStart();
  if (!server_) {
    throw std::runtime_error(fmt::format(
        "cannot serve gRPC on {}: the port is in use, or the address is not this machine's; change --listen",
        options.listen.ToString()));
  }
  for (const RpcInfo& rpc : ListRpcs()) {
    server_->GetHealthCheckService()->SetServingStatus(std::string(rpc.service), true);
  }
}

RpcServer::~RpcServer() = default;

void RpcServer::Drain(std::chrono::milliseconds delay, std::chrono::milliseconds grace) {
  server_->GetHealthCheckService()->Shutdown();
  std::this_thread::sleep_for(std::max(delay, kNoticeTime));
  watchdog_.BeginShutdown();
  const core::TimePoint deadline = core::Now() + grace;
  const std::future<void> stopped =
      std::async(std::launch::async, [&] { server_->Shutdown(std::chrono::system_clock::now() + grace); });
  watchdog_.AwaitCalls(deadline);
  if (stopped.wait_until(std::min(deadline, core::Now() + kLingerTime)) == std::future_status::timeout) {
    grpc_server_cancel_all_calls(server_->c_server());
  }
}

}  // namespace tensord::server
