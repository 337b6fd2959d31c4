#include "server/grpc/standard_streams.h"

#include <fmt/core.h>
#include <grpc/grpc.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

namespace tensord::server {
namespace {

using grpc::experimental::InterceptionHookPoints;
using grpc::experimental::Interceptor;
using grpc::experimental::ServerRpcInfo;

struct StreamKind {
  std::string_view name;
  int most;
  Watchdog::Activity activity;
  std::atomic<int> open = 0;
};

// Lives as long as its stream.
class StreamWatcher final : public Interceptor {
 public:
  StreamWatcher(Watchdog& watchdog, grpc::ServerContextBase& context, StreamKind& kind)
      : watchdog_(watchdog), context_(context), kind_(kind), one_too_many_(++kind.open > kind.most) {}
  ~StreamWatcher() override { --kind_.open; }

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) Open();
    if (watch_) watch_->Restart();
    batch->Proceed();
  }

 private:
  void Open() {
    watch_.emplace(watchdog_, context_.c_call());
    watch_->Switch(kind_.activity);
    if (!one_too_many_) return;
    const std::string message =
        fmt::format("the server has its limit of {} {} open; retry later", kind_.most, kind_.name);
    grpc_call_cancel_with_status(context_.c_call(), GRPC_STATUS_RESOURCE_EXHAUSTED, message.c_str(), nullptr);
  }

  Watchdog& watchdog_;
  grpc::ServerContextBase& context_;
  StreamKind& kind_;
  bool one_too_many_;
  std::optional<Watchdog::Watch> watch_;
};

class StreamWatcherFactory final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit StreamWatcherFactory(Watchdog& watchdog) : watchdog_(watchdog) {}

  // gRPC owns the result.
  Interceptor* CreateServerInterceptor(ServerRpcInfo* info) override {
    const std::string_view method = info->method() != nullptr ? info->method() : "";
    const bool reflection = method.starts_with("/grpc.reflection.");
    if (!reflection && method != "/grpc.health.v1.Health/Watch") return nullptr;
    return new StreamWatcher(watchdog_, *info->server_context(), reflection ? reflections_ : health_watches_);
  }

 private:
  Watchdog& watchdog_;
  StreamKind reflections_{"reflection streams", kMostReflectionStreams, Watchdog::Activity::kIdle};
  StreamKind health_watches_{"health watches", 4096, Watchdog::Activity::kSubscribed};
};

}  // namespace

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> WatchStandardStreams(Watchdog& watchdog) {
  return std::make_unique<StreamWatcherFactory>(watchdog);
}

}  // namespace tensord::server
