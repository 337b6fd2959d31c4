#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "core/base/cancellation.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "server/stores/postgres_connection.h"

namespace tensord::server {

// Up to a fixed number of connections, made as they are needed. Any thread may use it.
class PostgresPool {
 public:
  using Connector = std::function<std::unique_ptr<PostgresConnection>(const core::Cancellation&)>;
  // Destroying it gives the connection back, which must be broken or outside a transaction.
  using Loan = std::unique_ptr<PostgresConnection, std::function<void(PostgresConnection*)>>;

  PostgresPool(int size, Connector connect) : free_places_(size), connect_(std::move(connect)) {}

  // Waits while all are in use. While the database is away, one caller at a time tries to reach it, and the others
  // fail at once with the last error.
  Loan Borrow(const core::Cancellation& cancellation);
  // Closes the connections that have not been borrowed for a minute.
  void CloseIdle();

 private:
  struct Idle {
    std::unique_ptr<PostgresConnection> connection;
    core::TimePoint since;
  };

  // Null if there is a place, but no connection for it.
  std::unique_ptr<PostgresConnection> TakePlace(const core::Cancellation& cancellation);
  void FreePlace(std::unique_ptr<PostgresConnection> connection);
  std::unique_ptr<PostgresConnection> Connect(const core::Cancellation& cancellation);

  std::mutex mutex_;
  std::condition_variable freed_;
  int free_places_;
  std::deque<Idle> idle_;  // The longest idle first.
  std::optional<core::Error> outage_;
  core::TimePoint next_attempt_;
  Connector connect_;
};

}  // namespace tensord::server
