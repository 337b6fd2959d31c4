#include "server/stores/postgres_database.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <functional>
#include <utility>

#include "server/stores/postgres_pool.h"
#include "server/stores/schema.h"

namespace tensord::server {
namespace {

using namespace std::chrono_literals;
using Access = Database::Access;
using Patience = PostgresConnection::Patience;

constexpr core::Duration kLongestRead = 10s;
constexpr core::Duration kLongestCommit = 2min;
constexpr core::Duration kLongestRollback = 1s;

// The first four let the database notice a server that has gone, and free its locks. The next three fix each statement
// on its index, however small its table was when it was prepared.
constexpr const char* kSettings = R"sql(
SELECT set_config('tcp_keepalives_idle', '5', false),
       set_config('tcp_keepalives_interval', '5', false),
       set_config('tcp_keepalives_count', '3', false),
       set_config('client_connection_check_interval', '1s', false),
       set_config('plan_cache_mode', 'force_generic_plan', false),
       set_config('enable_seqscan', 'off', false),
       set_config('jit', 'off', false),
       set_config('default_transaction_isolation', 'read committed', false),
       set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false))sql";

// Being one statement, it cannot keep its lock if the server that sent it stalls. It is never freed, since an
// attempt to connect may outlast `main`.
const char* SetUpStatement() {
  static const auto* const statement =
      new std::string(fmt::format(R"sql(
DO $set_up$ BEGIN
  PERFORM pg_advisory_xact_lock({}, 0);
  IF NOT EXISTS (SELECT FROM pg_tables WHERE tablename = 'tensord_format' AND schemaname = ANY (current_schemas(false)))
  THEN {}
  ELSIF (SELECT version FROM tensord_format) BETWEEN 1 AND {} THEN {}
  END IF;
END $set_up$)sql",
                                  kSetUpLock, PostgresSchemaScript(), kStoreFormat - 1, MigrationScript()));
  return statement->c_str();
}

// Each statement commits by itself.
class Statements : public Transaction {
 public:
  Statements(PostgresConnection& connection, const Patience& patience) : connection_(connection), patience_(patience) {}

  void Query(const char* sql, SqlValues values, core::FunctionRef<void(const Row&)> take) final {
    connection_.Query(sql, values, patience_, take);
  }
  void Execute(const char* sql, SqlValues values) final { connection_.Execute(sql, values, patience_); }
  void Commit() override { connection_.Finish(patience_); }

 private:
  PostgresConnection& connection_;
  Patience patience_;
};

class PooledTransaction final : public Statements {
 public:
  PooledTransaction(PostgresPool::Loan connection, Access access, const core::Cancellation& cancellation)
      : Statements(*connection, {cancellation, access == Access::kRead ? kLongestRead : core::Duration::max()}),
        loan_(std::move(connection)),
        open_(access != Access::kRead) {
    if (open_) Execute(access == Access::kSnapshot ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" : "BEGIN", {});
    if (access == Access::kLazyWrite) Execute("SET LOCAL synchronous_commit = off", {});
  }
  PooledTransaction(const PooledTransaction&) = delete;
  PooledTransaction& operator=(const PooledTransaction&) = delete;
  ~PooledTransaction() override {
    try {
      if (!loan_->broken()) End("ROLLBACK", kLongestRollback);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the connection is closed, to the same effect.
    }
  }

  void Commit() override { End("COMMIT", kLongestCommit); }

 private:
  // It cannot be cancelled, since a call that is cancelled promises to have changed nothing.
  void End(const char* sql, core::Duration limit) {
    if (!std::exchange(open_, false)) return;
    const core::Cancellation never;
    loan_->Query(sql, {}, {never, limit}, [](const Row&) {});
  }

  PostgresPool::Loan loan_;
  bool open_;
};

std::unique_ptr<PostgresConnection> Connect(const std::string& url) {
  const core::Cancellation never;
  auto connection = std::make_unique<PostgresConnection>(url);
  Statements statements(*connection, {never, kLongestRead});
  for (const char* sql : {kSettings, SetUpStatement()}) {
    statements.Execute(sql, {});
    statements.Commit();
  }
  CheckFormat(statements, "the PostgreSQL database");
  return connection;
}

// Each kind of access has a pool. A thread that holds a connection asks only a later pool for another, so that none
// waits in a circle; and reads never queue behind writes that wait for a lock.
class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const PostgresPool::Connector& connect, int connections, int sixth)
      : long_writes_(connections - 3 * sixth, connect),
        snapshots_(sixth, connect),
        writes_(sixth, connect),
        reads_(sixth, connect) {}

  bool shared() const override { return true; }

  std::unique_ptr<Transaction> Begin(Access access, const core::Cancellation& cancellation) override {
    return std::make_unique<PooledTransaction>(PoolFor(access).Borrow(cancellation), access, cancellation);
  }

  // The room on the disk is for autovacuum to see to.
  void Shrink(const core::Cancellation& /*cancellation*/) override {
    for (PostgresPool* pool : {&long_writes_, &snapshots_, &writes_, &reads_}) pool->CloseIdle();
  }

 private:
  PostgresPool& PoolFor(Access access) {
    if (access == Access::kLongWrite) return long_writes_;
    if (access == Access::kSnapshot) return snapshots_;
    return access == Access::kRead ? reads_ : writes_;
  }

  PostgresPool long_writes_;
  PostgresPool snapshots_;
  PostgresPool writes_;
  PostgresPool reads_;
};

}  // namespace

std::unique_ptr<Database> OpenPostgres(const std::string& url, int most_connections) {
  return std::make_unique<PostgresDatabase>(std::bind_front(Connect, url), most_connections,
                                            std::max(most_connections / 6, 1));
}

}  // namespace tensord::server
