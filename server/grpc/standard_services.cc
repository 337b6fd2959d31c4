#include "server/grpc/standard_services.h"

#include <fmt/core.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>

#include <chrono>
#include <cstddef>
#include <iterator>
#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "core/base/text.h"
#include "grpc/health/v1/health.pb.h"
#include "server/base/rpc_catalog.h"
#include "server/grpc/open_call.h"
#include "server/grpc/reflection.h"
#include "server/process/periodic_task.h"

namespace tensord::server {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

constexpr std::chrono::milliseconds kHealthPeriod{50};

class Health {
 public:
  explicit Health(std::function<bool()> ready) : ready_(std::move(ready)) {
    for (const RpcInfo& rpc : ListRpcs()) services_.emplace(rpc.service);
  }

  HealthCheckResponse Of(const std::string& service) const {
    HealthCheckResponse response;
    response.set_status(!services_.contains(service) ? HealthCheckResponse::SERVICE_UNKNOWN
                        : ready_()                   ? HealthCheckResponse::SERVING
                                                     : HealthCheckResponse::NOT_SERVING);
    return response;
  }

 private:
  std::function<bool()> ready_;
  std::set<std::string> services_{std::string()};  // The empty name is the whole server's.
};

// Which call is ended when there is one too many.
enum class Loser : bool { kNewest, kOldest };

// The open calls of one kind, of which there may be only so many.
template <class Call>
class Roster {
 public:
  // Make it a call's last member, since other threads reach the call for as long as it exists.
  class Entry {
   public:
    Entry(Roster& roster, Call& call) : roster_(roster) {
      const std::scoped_lock lock(roster_.mutex_);
      std::list<Call*>& calls = roster_.calls_;
      position_ = calls.insert(calls.end(), &call);
      if (calls.size() <= roster_.most_) return;
      // The older ones that are past the limit have been aborted already.
      const auto past = static_cast<std::ptrdiff_t>(calls.size() - roster_.most_ - 1);
      const Call* loser = roster_.loser_ == Loser::kNewest ? &call : *std::next(calls.begin(), past);
      loser->Abort({grpc::RESOURCE_EXHAUSTED,
                    fmt::format("the server has its limit of {} {} open; retry later", roster_.most_, roster_.name_)});
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      const std::scoped_lock lock(roster_.mutex_);
      roster_.calls_.erase(position_);
    }

   private:
    Roster& roster_;
    typename std::list<Call*>::iterator position_;
  };

  Roster(std::size_t most, std::string_view name, Loser loser) : most_(most), name_(name), loser_(loser) {}

  void ForEach(void (Call::*action)()) {
    const std::scoped_lock lock(mutex_);
    for (Call* call : calls_) (call->*action)();
  }

 private:
  const std::size_t most_;
  const std::string_view name_;
  const Loser loser_;
  std::mutex mutex_;
  std::list<Call*> calls_;
};

class HealthCheck final : public OpenCall {
 public:
  HealthCheck(grpc::CallbackServerContext& context, Watchdog& watchdog, const Health& health, Roster<OpenCall>& roster)
      : OpenCall(context, watchdog), health_(health), entry_(roster, *this) {
    Receive(request_);
  }

 private:
  void OnRequest() override {
    const HealthCheckResponse response = health_.Of(request_.service());
    if (response.status() != HealthCheckResponse::SERVICE_UNKNOWN) return Send(response);
    End({grpc::NOT_FOUND, fmt::format("the server has no service {}; leave the name empty to ask about all of it",
                                      core::Quoted(request_.service()))});
  }
  void OnWriteDone(bool /*ok*/) override { End(grpc::Status::OK); }

  const Health& health_;
  HealthCheckRequest request_;
  Roster<OpenCall>::Entry entry_;
};

class HealthWatch final : public OpenCall {
 public:
  HealthWatch(grpc::CallbackServerContext& context, Watchdog& watchdog, const Health& health,
              Roster<HealthWatch>& roster)
      : OpenCall(context, watchdog), health_(health), entry_(roster, *this) {
    Receive(request_);
  }

  // Sends the status if it has changed.
  void Publish() {
    const std::scoped_lock lock(publishing_);
    if (!service_ || sending_) return;
    const HealthCheckResponse response = health_.Of(*service_);
    if (std::exchange(published_, response.status()) == response.status()) return;
    sending_ = true;
    Send(response);
  }

 private:
  void OnRequest() override {
    if (service_) return End({grpc::INVALID_ARGUMENT, "a health watch takes one request; open one for each service"});
    {
      const std::scoped_lock lock(publishing_);
      service_ = request_.service();
    }
    watch().Switch(Watchdog::Activity::kSubscribed);
    Publish();
    Receive(request_);  // Or whatever else the client sent would stay in memory.
  }
  void OnNoRequest() override {
    if (!service_) OpenCall::OnNoRequest();
  }
  void OnWriteDone(bool ok) override {
    if (!ok) return End(grpc::Status::CANCELLED);
    {
      const std::scoped_lock lock(publishing_);
      sending_ = false;
    }
    Publish();
  }

  const Health& health_;
  HealthCheckRequest request_;
  std::mutex publishing_;
  std::optional<std::string> service_;
  HealthCheckResponse::ServingStatus published_ = HealthCheckResponse::UNKNOWN;
  bool sending_ = false;
  Roster<HealthWatch>::Entry entry_;
};

class ReflectionStream final : public OpenCall {
 public:
  ReflectionStream(grpc::CallbackServerContext& context, Watchdog& watchdog, Roster<OpenCall>& roster)
      : OpenCall(context, watchdog), entry_(roster, *this) {
    Receive(request_);
  }

 private:
  void OnRequest() override { Send(Reflect(request_)); }
  void OnNoRequest() override { End(grpc::Status::OK); }
  void OnWriteDone(bool ok) override { ok ? Receive(request_) : End(grpc::Status::CANCELLED); }

  grpc::reflection::v1::ServerReflectionRequest request_;
  Roster<OpenCall>::Entry entry_;
};

class Services final : public StandardServices {
 public:
  Services(Watchdog& watchdog, std::function<bool()> ready) : health_(std::move(ready)) {
    Add("/grpc.health.v1.Health/Check",
        [&](auto* context) { return new HealthCheck(*context, watchdog, health_, checks_); });
    Add("/grpc.health.v1.Health/Watch",
        [&](auto* context) { return new HealthWatch(*context, watchdog, health_, watches_); });
    for (const char* path : {"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
                             "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"}) {
      Add(path, [&](auto* context) { return new ReflectionStream(*context, watchdog, reflections_); });
    }
  }

  void PublishHealth() override { watches_.ForEach(&HealthWatch::Publish); }

 private:
  // The classes of grpc::internal that this uses are those that generated services use.
  void Add(const char* path, std::function<OpenCall*(grpc::CallbackServerContext*)> open) {
    using Handler = grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>;
    auto* method = new grpc::internal::RpcServiceMethod(path, grpc::internal::RpcMethod::BIDI_STREAMING,
                                                        new Handler(std::move(open)));
    method->SetServerApiType(grpc::internal::RpcServiceMethod::ApiType::RAW_CALL_BACK);
    AddMethod(method);
  }

  const Health health_;
  // A check that is meant takes no time, so those that are kept open cannot keep it out.
  Roster<OpenCall> checks_{1024, "health checks", Loser::kOldest};
  Roster<HealthWatch> watches_{4096, "health watches", Loser::kNewest};
  Roster<OpenCall> reflections_{64, "reflection streams", Loser::kNewest};
  std::jthread publisher_ =
      RunPeriodically("publishing health", kHealthPeriod, [this](const auto&) { Services::PublishHealth(); });
};

}  // namespace

std::shared_ptr<StandardServices> StandardServices::Make(Watchdog& watchdog, std::function<bool()> ready) {
  return std::make_shared<Services>(watchdog, std::move(ready));
}

}  // namespace tensord::server
