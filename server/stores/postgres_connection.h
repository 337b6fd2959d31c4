#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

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
    core::Duration silence = core::Duration::max();  // After this long without a byte, it counts as unavailable.
  };

  // For each host, blocks while its name is looked up, and then for up to the URL's `connect_timeout`, or 5 s.
  explicit PostgresConnection(const std::string& url);

  // As in Transaction. Rows are taken as they arrive.
  void Query(const char* sql, SqlValues values, const Patience& patience, core::FunctionRef<void(const Row&)> take);
  void Execute(const char* sql, SqlValues values, const Patience& patience);
  // Waits for all that was executed. Outside BEGIN and COMMIT, that commits it.
  void Finish(const Patience& patience);

  bool broken() const { return broken_; }
  // For an idle connection, to which the database speaks only to end it.
  bool HasHungUp() const;

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  void Send(const char* sql, SqlValues values);
  // `take` gets the rows of the last statement.
  void Receive(const Patience& patience, core::FunctionRef<void(const Row&)> take);
  // Null at the end of a statement's results.
  Result NextResult(const Patience& patience);
  void Await(bool to_write, const Patience& patience) const;
  // For what a function of libpq returned.
  void Check(bool succeeded) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  std::unordered_map<const char*, std::string> statement_names_;
  int unanswered_ = 0;
  std::int64_t unanswered_bytes_ = 0;
  bool broken_ = false;
};

}  // namespace tensord::server
