#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/clock.h"
#include "server/stores/database.h"

struct pg_conn;
struct pg_result;

namespace tensord::server {

// One connection to PostgreSQL, with its prepared statements. Statements go out without waiting for the answers to
// earlier ones, and values travel in binary both ways. One thread at a time uses it.
//
// Once a method has thrown, for whatever reason, the connection is fit only to be closed, which rolls back.
class PostgresConnection {
 public:
  // When to stop waiting for the database.
  struct Patience {
    const core::Cancellation& cancellation;
    core::Duration silence = std::chrono::seconds(10);  // After this long with no sign of life, it is unavailable.
    // A byte is such a sign, and so is a yes from this, which is asked at times and is given the backend().
    std::function<bool(std::int64_t)> is_working;
    std::string_view advice;  // The end of the message.
  };
  using Taker = std::function<void(const Row&)>;

  // For each host, blocks while its name is looked up, and then for up to the URL's `connect_timeout`, or 5 s.
  explicit PostgresConnection(const std::string& url);

  // Asks which process of the database serves it, which sets the next three. It prepares no statement, so it works
  // through any pooler, and it is what waits if that has no connection to spare.
  std::int64_t Greet();
  std::int64_t backend() const { return backend_; }
  bool is_pooled() const;
  core::Duration age() const { return core::Now() - greeted_; }

  // As Query and QueryLater in Transaction. Rows are taken as they arrive.
  void Query(const char* sql, SqlValues values, const Patience& patience, core::FunctionRef<void(const Row&)> take);
  void Execute(const char* sql, SqlValues values, const Patience& patience, Taker take = {});
  // Those of all that was executed so far.
  void IgnoreRows();
  // Waits for all that was executed. Outside BEGIN and COMMIT, that commits it.
  void Finish(const Patience& patience);

  bool broken() const { return broken_; }
  void Abandon() { broken_ = true; }
  // For an idle connection, to which the database speaks only to end it.
  bool HasHungUp() const;

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  void Send(const char* sql, SqlValues values, Taker take);
  // Null at the end of a statement's results.
  Result NextResult(const Patience& patience);
  void Await(bool to_write, const Patience& patience) const;
  // For what a function of libpq returned.
  void Check(bool succeeded) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  core::TimePoint greeted_;
  std::int64_t backend_ = 0;
  std::map<std::string, std::string, std::less<>> statement_names_;
  std::vector<Taker> unanswered_;
  std::int64_t unanswered_bytes_ = 0;
  bool broken_ = false;
};

// Follows the BEGIN of a write, so that a server which freezes in it does not keep its rows locked.
inline constexpr const char* kEndIfStalled = "SET LOCAL idle_in_transaction_session_timeout = '20s'";

// A connection as a Transaction, in which statements commit by themselves unless one of them is a BEGIN.
class PostgresStatements : public Transaction {
 public:
  // Borrows `connection`.
  PostgresStatements(PostgresConnection& connection, PostgresConnection::Patience patience)
      : connection_(connection), patience_(std::move(patience)) {}

  void Query(const char* sql, SqlValues values, core::FunctionRef<void(const Row&)> take) final {
    connection_.Query(sql, values, patience_, take);
  }
  void Execute(const char* sql, SqlValues values) final { connection_.Execute(sql, values, patience_); }
  void QueryLater(const char* sql, SqlValues values, const PostgresConnection::Taker& take) final {
    connection_.Execute(sql, values, patience_, take);
  }
  void Commit() override { connection_.Finish(patience_); }

 private:
  PostgresConnection& connection_;
  PostgresConnection::Patience patience_;
};

}  // namespace tensord::server
