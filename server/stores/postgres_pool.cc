#include "server/stores/postgres_pool.h"

#include <chrono>
#include <utility>

#include "server/stores/failures.h"

namespace tensord::server {
namespace {

using namespace std::chrono_literals;

constexpr core::Duration kLongestIdle = 1min;
constexpr core::Duration kPauseBetweenAttempts = 100ms;
constexpr core::Duration kUsualLongestAttempt = 5s;

}  // namespace

PostgresPool::Loan PostgresPool::Borrow(const core::Cancellation& cancellation) {
  std::unique_ptr<PostgresConnection> connection = TakePlace(cancellation);
  try {
    if (!connection) connection = Connect(cancellation);
  } catch (...) {
    FreePlace(nullptr);
    throw;
  }
  return {connection.release(), [this](auto* lent) { FreePlace(std::unique_ptr<PostgresConnection>(lent)); }};
}

std::unique_ptr<PostgresConnection> PostgresPool::TakePlace(const core::Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  while (!freed_.wait_for(lock, core::Cancellation::kPollInterval, [&] { return free_places_ > 0; })) {
    cancellation.Check();
  }
  --free_places_;
  while (!idle_.empty()) {
    std::unique_ptr<PostgresConnection> connection = std::move(idle_.back().connection);
    idle_.pop_back();
    if (!connection->HasHungUp()) return connection;
  }
  return nullptr;
}

void PostgresPool::FreePlace(std::unique_ptr<PostgresConnection> connection) {
  if (connection && connection->broken()) connection.reset();
  const std::lock_guard lock(mutex_);
  ++free_places_;
  freed_.notify_one();
  if (connection) idle_.push_back({std::move(connection), core::Now()});
}

void PostgresPool::CloseIdle() {
  const std::lock_guard lock(mutex_);
  while (!idle_.empty() && core::Now() - idle_.front().since >= kLongestIdle) idle_.pop_front();
}

std::unique_ptr<PostgresConnection> PostgresPool::Connect(const core::Cancellation& cancellation) {
  if (const std::lock_guard lock(mutex_); outage_) {
    if (core::Now() < next_attempt_) FailStore(*outage_);
    next_attempt_ = core::Now() + kUsualLongestAttempt;
  }
  try {
    std::unique_ptr<PostgresConnection> connection = connect_(cancellation);
    const std::lock_guard lock(mutex_);
    outage_.reset();
    return connection;
  } catch (const core::Error& error) {
    const std::lock_guard lock(mutex_);
    if (error.code() != core::Code::kCancelled && error.code() != core::Code::kDeadlineExceeded) outage_ = error;
    next_attempt_ = core::Now() + kPauseBetweenAttempts;
    throw;
  }
}

}  // namespace tensord::server
