#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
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
//
// A pooler in session mode has only so many connections for all servers, and gives one to another only once it is
// closed. So behind a pooler, even a connection that is always in demand is closed after a short while.
class PostgresPool {
 public:
  // The two steps of an attempt. They may still be running when the pool is gone, or as the process exits.
  using Connector = std::function<std::unique_ptr<PostgresConnection>()>;
  using SetUp = std::function<void(PostgresConnection&)>;
  // Destroying it gives the connection back, which must be broken or outside a transaction.
  using Loan = std::unique_ptr<PostgresConnection, std::function<void(PostgresConnection*)>>;

  // The database counts as away once an attempt has failed, or has taken `longest_attempt`.
  PostgresPool(int size, Connector connect, core::Duration longest_attempt = std::chrono::seconds(10),
               SetUp set_up = {})
      : size_(size), connect_(std::move(connect)), set_up_(std::move(set_up)), longest_attempt_(longest_attempt) {}
  ~PostgresPool();

  // Waits while all are in use. While the database is away, one caller at a time waits for an attempt to reach it, and
  // the others fail at once with the last error. A tenant must leave a quarter of the connections to others.
  Loan Borrow(const core::Cancellation& cancellation, const std::optional<std::string>& tenant = {});
  // Closes the connections that have not been borrowed for a few seconds. Call it several times a second.
  void CloseIdle();

 private:
  struct Idle {
    std::unique_ptr<PostgresConnection> connection;
    core::TimePoint since;
  };

  void TakeBack(std::unique_ptr<PostgresConnection> connection, const std::optional<std::string>& tenant);

  // These need `mutex_`.
  bool HasItsShare(const std::string& tenant) const;
  std::unique_ptr<PostgresConnection> TakeIdle();
  // After an attempt that failed, so that all who queued for it fail too.
  bool IsPausing() const;
  void StartAttempt();
  // If the attempt has ended, puts what came of it in `idle_` or `outage_`.
  void CollectAttempt();
  // Throws if the database is away, unless it is this caller's turn to find out whether it still is. `own_attempt`
  // is when the caller started one, if it has.
  void CheckOutage(std::optional<core::TimePoint> own_attempt) const;

  const int size_;
  const Connector connect_;
  const SetUp set_up_;
  const core::Duration longest_attempt_;
  std::mutex mutex_;
  std::condition_variable freed_;
  int lent_ = 0;
  std::map<std::string, int> lent_by_tenant_;
  core::TimePoint last_served_;  // When a connection last came back sound.
  std::deque<Idle> idle_;        // The longest idle first.
  std::future<std::unique_ptr<PostgresConnection>> attempt_;
  std::shared_ptr<std::atomic<bool>> attempt_connected_;
  core::TimePoint attempt_started_;
  core::TimePoint attempt_ended_;
  std::optional<core::Error> outage_;
};

}  // namespace tensord::server
