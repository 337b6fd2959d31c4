#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/cancellation.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "server/stores/postgres_connection.h"

namespace tensord::server {

// Up to a fixed number of connections, made one at a time as they are needed. Any thread may use it.
//
// Nothing can interrupt the lookup of a host's name, so each attempt to connect has a thread of its own. It goes on
// when its caller gives up, for the good of the next.
class PostgresPool {
 public:
  // It may still be running when the pool is gone, or as the process exits.
  using Connector = std::function<std::unique_ptr<PostgresConnection>()>;
  // Destroying it gives the connection back, which must be broken or outside a transaction.
  using Loan = std::unique_ptr<PostgresConnection, std::function<void(PostgresConnection*)>>;

  // The database counts as away once an attempt has failed, or has taken `longest_attempt`.
  PostgresPool(int size, Connector connect, core::Duration longest_attempt = std::chrono::seconds(10))
      : size_(size), connect_(std::move(connect)), longest_attempt_(longest_attempt) {}
  ~PostgresPool();

  // Waits while all are in use. While the database is away, one caller at a time waits for an attempt to reach it, and
  // the others fail at once with the last error.
  Loan Borrow(const core::Cancellation& cancellation);
  // Closes the connections that have not been borrowed for a minute.
  void CloseIdle();

 private:
  struct Idle {
    std::unique_ptr<PostgresConnection> connection;
    core::TimePoint since;
  };

  void TakeBack(std::unique_ptr<PostgresConnection> connection);

  // These need `mutex_`.
  std::unique_ptr<PostgresConnection> TakeIdle();
  void StartAttempt();
  // If the attempt has ended, puts what came of it in `idle_` or `outage_`.
  void CollectAttempt();
  // Throws if the database is away, unless it is this caller's turn to find out whether it still is. `own_attempt`
  // is when the caller started one, if it has.
  void CheckOutage(std::optional<core::TimePoint> own_attempt) const;

  const int size_;
  const Connector connect_;
  const core::Duration longest_attempt_;
  std::mutex mutex_;
  std::condition_variable freed_;
  int lent_ = 0;
  std::deque<Idle> idle_;  // The longest idle first.
  std::future<std::unique_ptr<PostgresConnection>> attempt_;
  core::TimePoint attempt_started_;
  std::optional<core::Error> outage_;
};

}  // namespace tensord::server
