#include "server/stores/postgres_pool.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "server/stores/failures.h"

namespace tensord::server {
namespace {

using namespace std::chrono_literals;

constexpr core::Duration kLongestIdle = 5s;
constexpr core::Duration kLongestIdleBehindPooler = 500ms;
constexpr core::Duration kLongestLifeBehindPooler = 2s;
constexpr core::Duration kPauseBetweenAttempts = 100ms;

bool HasHadItsTurn(const PostgresConnection& connection) {
  return connection.is_pooled() && connection.age() >= kLongestLifeBehindPooler;
}

}  // namespace

// An attempt that is getting on should be out of libpq and OpenSSL before the process exits. One that hangs is left.
PostgresPool::~PostgresPool() {
  if (attempt_.valid()) attempt_.wait_until(attempt_started_ + 1s);
}

PostgresPool::Loan PostgresPool::Borrow(const core::Cancellation& cancellation,
                                        const std::optional<std::string>& tenant) {
  std::unique_lock lock(mutex_);
  for (std::optional<core::TimePoint> own_attempt;; cancellation.Check()) {
    CollectAttempt();
    const bool may_borrow = lent_ < size_ && !(tenant && HasItsShare(*tenant));
    if (std::unique_ptr<PostgresConnection> connection = may_borrow ? TakeIdle() : nullptr) {
      ++lent_;
      if (tenant) ++lent_by_tenant_[*tenant];
      return {connection.release(),
              [this, tenant](auto* lent) { TakeBack(std::unique_ptr<PostgresConnection>(lent), tenant); }};
    }
    if (may_borrow) {
      // While those that it has keep coming back, a database that allows no more is not away.
      const bool serves = lent_ > 0 && core::Now() - last_served_ < kLongestIdle;
      if (!serves) CheckOutage(own_attempt);
      if (!attempt_.valid() && !IsPausing()) {
        StartAttempt();
        own_attempt = attempt_started_;
      }
    }
    // An attempt does not say when it ends.
    freed_.wait_for(lock, attempt_.valid() ? 1ms : core::Cancellation::kPollInterval);
  }
}

void PostgresPool::TakeBack(std::unique_ptr<PostgresConnection> connection, const std::optional<std::string>& tenant) {
  const bool is_sound = !connection->broken();
  if (!is_sound || HasHadItsTurn(*connection)) connection.reset();
  const std::lock_guard lock(mutex_);
  --lent_;
  if (tenant && --lent_by_tenant_[*tenant] == 0) lent_by_tenant_.erase(*tenant);
  if (is_sound) last_served_ = core::Now();
  freed_.notify_one();
  if (connection) idle_.push_back({std::move(connection), core::Now()});
}

void PostgresPool::CloseIdle() {
  const std::lock_guard lock(mutex_);
  CollectAttempt();
  std::erase_if(idle_, [](const Idle& idle) {
    const core::Duration unused = core::Now() - idle.since;
    return unused >= kLongestIdle || (unused >= kLongestIdleBehindPooler && idle.connection->is_pooled());
  });
}

bool PostgresPool::HasItsShare(const std::string& tenant) const {
  const auto lent = lent_by_tenant_.find(tenant);
  return lent != lent_by_tenant_.end() && lent->second >= size_ - std::max(size_ / 4, 1);
}

bool PostgresPool::IsPausing() const { return outage_ && core::Now() - attempt_ended_ < kPauseBetweenAttempts; }

std::unique_ptr<PostgresConnection> PostgresPool::TakeIdle() {
  while (!idle_.empty()) {
    std::unique_ptr<PostgresConnection> connection = std::move(idle_.back().connection);
    idle_.pop_back();
    if (!connection->HasHungUp()) return connection;
  }
  return nullptr;
}

void PostgresPool::StartAttempt() {
  attempt_connected_ = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<std::unique_ptr<PostgresConnection>()> connect(
      [open = connect_, set_up = set_up_, connected = attempt_connected_] {
        std::unique_ptr<PostgresConnection> connection = open();
        *connected = true;
        if (set_up) set_up(*connection);
        return connection;
      });
  auto attempt = connect.get_future();
  std::thread(std::move(connect)).detach();
  attempt_ = std::move(attempt);
  attempt_started_ = core::Now();
}

void PostgresPool::CollectAttempt() {
  if (!attempt_.valid() || attempt_.wait_for(0s) != std::future_status::ready) return;
  try {
    idle_.push_back({attempt_.get(), core::Now()});
    outage_.reset();
  } catch (const core::Error& error) {
    outage_ = error;
    attempt_ended_ = core::Now();
  }
}

void PostgresPool::CheckOutage(std::optional<core::TimePoint> own_attempt) const {
  const core::Duration elapsed = core::Now() - attempt_started_;
  if (attempt_.valid() && elapsed >= longest_attempt_) {
    FailStore(core::Unavailable(
        "the PostgreSQL store is unavailable: connecting has taken over {} s; {}", longest_attempt_ / 1s,
        *attempt_connected_ ? "it accepted the connection, so it is slow or being migrated, or a pooler's pool is full"
                            : "check that DNS answers for its host"));
  }
  const bool its_turn = attempt_.valid() ? own_attempt == attempt_started_ : !own_attempt && !IsPausing();
  if (outage_ && !its_turn) FailStore(*outage_);
}

}  // namespace tensord::server
