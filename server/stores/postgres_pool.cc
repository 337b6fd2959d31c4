#include "server/stores/postgres_pool.h"

#include <chrono>
#include <thread>
#include <utility>

#include "server/stores/failures.h"

namespace tensord::server {
namespace {

using namespace std::chrono_literals;

constexpr core::Duration kLongestIdle = 1min;
constexpr core::Duration kPauseBetweenAttempts = 100ms;

}  // namespace

// An attempt that is getting on should be out of libpq and OpenSSL before the process exits. One that hangs is left.
PostgresPool::~PostgresPool() {
  if (attempt_.valid()) attempt_.wait_until(attempt_started_ + 1s);
}

PostgresPool::Loan PostgresPool::Borrow(const core::Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  for (std::optional<core::TimePoint> own_attempt;; cancellation.Check()) {
    CollectAttempt();
    if (std::unique_ptr<PostgresConnection> connection = TakeIdle()) {
      ++lent_;
      return {connection.release(), [this](auto* lent) { TakeBack(std::unique_ptr<PostgresConnection>(lent)); }};
    }
    if (lent_ < size_) {
      CheckOutage(own_attempt);
      if (!attempt_.valid()) {
        StartAttempt();
        own_attempt = attempt_started_;
      }
    }
    freed_.wait_for(lock, core::Cancellation::kPollInterval);
  }
}

void PostgresPool::TakeBack(std::unique_ptr<PostgresConnection> connection) {
  if (connection->broken()) connection.reset();
  const std::lock_guard lock(mutex_);
  --lent_;
  freed_.notify_one();
  if (connection) idle_.push_back({std::move(connection), core::Now()});
}

void PostgresPool::CloseIdle() {
  const std::lock_guard lock(mutex_);
  CollectAttempt();
  while (!idle_.empty() && core::Now() - idle_.front().since >= kLongestIdle) idle_.pop_front();
}

std::unique_ptr<PostgresConnection> PostgresPool::TakeIdle() {
  while (!idle_.empty()) {
    std::unique_ptr<PostgresConnection> connection = std::move(idle_.back().connection);
    idle_.pop_back();
    if (!connection->HasHungUp()) return connection;
  }
  return nullptr;
}

void PostgresPool::StartAttempt() {
  std::packaged_task connect(connect_);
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
  }
}

void PostgresPool::CheckOutage(std::optional<core::TimePoint> own_attempt) const {
  const core::Duration elapsed = core::Now() - attempt_started_;
  if (attempt_.valid() && elapsed >= longest_attempt_) {
    FailStore(core::Unavailable(
        "the PostgreSQL store is unavailable: connecting has taken over {} s; check that DNS answers for its host",
        longest_attempt_ / 1s));
  }
  const bool its_turn =
      attempt_.valid() ? own_attempt == attempt_started_ : !own_attempt && elapsed >= kPauseBetweenAttempts;
  if (outage_ && !its_turn) FailStore(*outage_);
}

}  // namespace tensord::server
