#include "server/grpc/watchdog.h"

#include <grpc/grpc.h>

#include <utility>
#include <vector>

#include "server/base/refusal.h"
#include "server/base/seconds.h"
#include "server/process/periodic_task.h"

namespace tensord::server {
namespace {

constexpr std::chrono::milliseconds kPatrolPeriod{50};
// The hint also tells a client that the call did not start.
constexpr std::chrono::milliseconds kRetryAfterShutdown{100};

}  // namespace

Watchdog::Watch::Watch(Watchdog& watchdog, grpc_call* call) : watchdog_(watchdog), call_(call) {
  Restart();
  const std::scoped_lock lock(watchdog_.mutex_);
  position_ = watchdog_.watches_.insert(watchdog_.watches_.end(), this);
}

Watchdog::Watch::~Watch() {
  const std::scoped_lock lock(watchdog_.mutex_);
  watchdog_.watches_.erase(position_);
  if (watchdog_.watches_.empty()) watchdog_.none_open_.notify_all();
}

bool Watchdog::Watch::Switch(Activity activity) {
  Activity current = activity_;
  return current != Activity::kEnded && activity_.compare_exchange_strong(current, activity);
}

void Watchdog::Watch::Fail() const {
  core::Error error = Ending();
  if (error.code() == core::Code::kUnavailable) {
    throw Refusal(RefusalReason::kShutdown, std::move(error), kRetryAfterShutdown);
  }
  throw core::Error(std::move(error));
}

core::Error Watchdog::Watch::Ending() const {
  if (stopping() && !overdue()) return core::Unavailable("the server is shutting down; connect again");
  return {core::Code::kDeadlineExceeded,
          fmt::format("the call ran, or waited for its client, past the server's limit of {} s; "
                      "split the work into shorter calls, close idle streams, or raise --max-call-time",
                      Seconds(watchdog_.max_call_time_))};
}

bool Watchdog::Watch::TryToEnd() {
  using enum Activity;
  Activity seen = activity_;
  const bool timed_out = (seen == kTransferring || seen == kIdle) && overdue();
  const bool dismissed = (seen == kIdle || seen == kSubscribed) && stopping();
  return (timed_out || dismissed) && activity_.compare_exchange_strong(seen, kEnded);
}

Watchdog::Watchdog(std::chrono::milliseconds max_call_time)
    : max_call_time_(max_call_time),
      patrol_(RunPeriodically("watching calls", kPatrolPeriod, [this](const auto&) { Patrol(); })) {}

void Watchdog::AwaitCalls(core::TimePoint deadline) {
  std::unique_lock lock(mutex_);
  none_open_.wait_until(lock, deadline, [this] { return watches_.empty(); });
}

void Watchdog::Patrol() {
  std::vector<std::pair<grpc_call*, core::Error>> endings;
  {
    const std::scoped_lock lock(mutex_);
    for (Watch* watch : watches_) {
      if (!watch->TryToEnd()) continue;
      endings.emplace_back(watch->call_, watch->Ending());
      grpc_call_ref(watch->call_);
    }
  }
  // Outside the lock, since cancelling may destroy a watch. Only gRPC's C API lets a cancellation carry a status.
  for (const auto& [call, error] : endings) {
    grpc_call_cancel_with_status(call, static_cast<grpc_status_code>(error.code()), error.what(), nullptr);
    grpc_call_unref(call);
  }
}

}  // namespace tensord::server
