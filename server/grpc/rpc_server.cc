#include "server/grpc/rpc_server.h"

#include <absl/synchronization/mutex.h>
#include <fmt/core.h>
#include <grpc/grpc.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <limits>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "core/models/files/descriptor.h"
#include "server/access/tls.h"
#include "server/grpc/early_endings.h"
#include "server/grpc/gated_service.h"
#include "server/grpc/late_service.h"
#include "server/grpc/standard_services.h"
#include "server/monitoring/library_logs.h"

namespace tensord::server {
namespace {

// gRPC ends a thread that finishes a call while this many others are idle. With its default of two, a server with a
// few busy clients would start a thread for most calls.
constexpr int kMostIdleThreads = 32;
// For calls that are being refused, so that the gate gets to refuse them, with a hint, before gRPC does without one.
constexpr int kSpareThreads = 1024;
constexpr std::int64_t kSpareBuffers = std::int64_t{256} << 20;
constexpr int kLargestFrame = 1 << 20;
// Half of the 10 s that clients are promised, since pings can bunch up on their way.
constexpr int kLeastPingIntervalMs = 5000;
// For health watchers to be sent NOT_SERVING before their streams are ended.
constexpr std::chrono::milliseconds kNoticeTime{20};
// For the last responses to leave. gRPC would also wait until idle clients acknowledge the shutdown.
constexpr std::chrono::seconds kLingerTime{1};

// Health and reflection use none of these threads.
void BoundResources(const Options& options, grpc::ServerBuilder& builder) {
  const int calls = options.calls.server + options.streams.server + kSpareThreads;
  // Near this size gRPC resets streams at random, anyone's. It is a last resort, since each read is charged beforehand.
  const std::int64_t buffers = options.memory_limit + kSpareBuffers;
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(calls).Resize(buffers));
  // With probing, gRPC takes 4 MiB or more for each call that is not yet reading. Without, it takes 64 KiB, and a call
  // that reads has a window of 1 MiB more.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, kLargestFrame);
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

// gRPC replaces whatever socket it finds, which is right only for one that a dead server has left.
bool IsServed(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const core::Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
         (errno != ENOENT && errno != ECONNREFUSED);
}

std::runtime_error CannotListen(const Address& address) {
  return std::runtime_error(fmt::format("cannot serve gRPC on {}: {}; change --listen", address.ToString(),
                                        address.socket.empty()
                                            ? "the port is in use, or the address is not this machine's"
                                            : "the path is in use, or its folder is missing or cannot be written"));
}

}  // namespace

RpcServer::RpcServer(const Options& options, CallGate& gate, std::function<bool()> ready)
    : address_(options.listen),
      watchdog_(options.max_call_time),
      gated_service_(MakeGatedService(gate, watchdog_, options.keepalive_time)),
      standard_services_(StandardServices::Make(watchdog_, std::move(ready))) {
  if (!address_.socket.empty() && IsServed(address_.socket)) throw CannotListen(address_);
  // Debian's Abseil has it on, which puts one global lock behind each of gRPC's own.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  ForwardLibraryLogs();
  LetClientsEndTheirStreams();

  grpc::ServerBuilder builder;
  builder.AddListeningPort(options.listen.ToString(), MakeServerCredentials(options.access), &address_.port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Or a second server would silently share the port.
  BoundResources(options, builder);
  KeepAlive(options.keepalive_time, builder);
  builder.RegisterService(gated_service_.get());
  RegisterLate(builder, standard_services_);

  server_ = builder.BuildAndStart();
  if (!server_) throw CannotListen(options.listen);
}

RpcServer::~RpcServer() = default;

void RpcServer::Drain(std::chrono::milliseconds delay, std::chrono::milliseconds grace) {
  standard_services_->PublishHealth();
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
