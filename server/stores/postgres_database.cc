#include "server/stores/postgres_database.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

#include "core/base/error.h"
#include "server/stores/postgres_locks.h"
#include "server/stores/postgres_pool.h"
#include "server/stores/postgres_set_up.h"

namespace tensord::server {
namespace {

using namespace std::chrono_literals;
using Access = Database::Access;
using Patience = PostgresConnection::Patience;

constexpr core::Duration kLongestRollback = 1s;
constexpr core::Duration kLongestWaitAtStart = 5s;

class PooledTransaction final : public PostgresStatements {
 public:
  PooledTransaction(PostgresPool::Loan connection, Access access, const Patience& patience)
      : PostgresStatements(*connection, patience),
        loan_(std::move(connection)),
        is_working_(patience.is_working),
        open_(access != Access::kRead) {
    if (open_) Execute(access == Access::kSnapshot ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" : "BEGIN", {});
    if (access == Access::kWrite || access == Access::kLazyWrite) Execute(kEndIfStalled, {});
    if (access == Access::kLazyWrite) Execute("SET LOCAL synchronous_commit = off", {});
  }
  PooledTransaction(const PooledTransaction&) = delete;
  PooledTransaction& operator=(const PooledTransaction&) = delete;
  ~PooledTransaction() override {
    try {
      loan_->IgnoreRows();
      if (!loan_->broken()) End("ROLLBACK", {.cancellation = never_, .silence = kLongestRollback});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the connection is closed, to the same effect.
    }
  }

  // It cannot be cancelled, since a call that is cancelled promises to have changed nothing.
  void Commit() override { End("COMMIT", {.cancellation = never_, .is_working = is_working_}); }

 private:
  void End(const char* sql, const Patience& patience) {
    if (std::exchange(open_, false)) loan_->Query(sql, {}, patience, [](const Row&) {});
  }

  const core::Cancellation never_;
  PostgresPool::Loan loan_;
  std::function<bool(std::int64_t)> is_working_;
  bool open_;
};

// The steps of an attempt to connect. Copies share what they have found out about a pooler.
class Dialer {
 public:
  explicit Dialer(std::string url) : url_(std::move(url)) {}

  PostgresPool::Connector Connector() const {
    return [url = url_] { return std::make_unique<PostgresConnection>(url); };
  }

  void CheckPooler(PostgresConnection& connection) const {
    connection.Greet();
    if (!connection.is_pooled() || *in_session_mode_) return;
    RequireSessionMode(connection, url_);
    *in_session_mode_ = true;
  }

  void SetUp(PostgresConnection& connection) const {
    CheckPooler(connection);
    SetUpForStore(connection);
  }

  PostgresPool Pool(int size) const { return {size, Connector(), 10s, std::bind_front(&Dialer::SetUp, *this)}; }

 private:
  std::string url_;
  std::shared_ptr<std::atomic<bool>> in_session_mode_ = std::make_shared<std::atomic<bool>>(false);
};

// Each kind of access has a pool. A thread that holds a connection asks only `reads_` for another, so that none waits
// in a circle; and reads never queue behind writes.
class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const Dialer& dialer, int snapshots, int writes, int reads)
      : for_locks_(dialer.Pool(1)),
        snapshots_(dialer.Pool(snapshots)),
        writes_(dialer.Pool(writes)),
        reads_(dialer.Pool(reads)) {}

  bool shared() const override { return true; }

  std::unique_ptr<Transaction> Begin(Access access, const core::Cancellation& cancellation) override {
    if (access == Access::kRead) {
      return std::make_unique<PooledTransaction>(reads_.Borrow(cancellation), access, Patience{cancellation});
    }
    return Open((access == Access::kSnapshot ? snapshots_ : writes_).Borrow(cancellation), access, cancellation);
  }

  std::unique_ptr<Transaction> BeginFor(std::string_view tenant, const core::Cancellation& cancellation) override {
    return Open(writes_.Borrow(cancellation, std::string(tenant)), Access::kWrite, cancellation);
  }

  std::unique_ptr<WriterLock> LockWriters(std::int64_t session, const core::Cancellation& cancellation) override {
    return locks_.Take(session, cancellation);
  }

  // The room on the disk is for autovacuum to see to.
  void Shrink(const core::Cancellation& /*cancellation*/) override {}

 private:
  std::unique_ptr<Transaction> Open(PostgresPool::Loan connection, Access access,
                                    const core::Cancellation& cancellation) {
    const Patience patience{.cancellation = cancellation,
                            .is_working = std::bind_front(&PostgresDatabase::IsWorking, this)};
    return std::make_unique<PooledTransaction>(std::move(connection), access, patience);
  }

  // Whether the database says, on another connection, that this process of its own is at a statement.
  bool IsWorking(std::int64_t backend) {
    try {
      const core::Cancellation soon(core::Now() + 2s);
      return Begin(Access::kRead, soon)
          ->QueryInteger(
              "SELECT pid FROM pg_stat_activity WHERE pid = $1 AND wait_event_type IS DISTINCT FROM 'Client'",
              {backend})
          .has_value();
    } catch (const core::Error&) {
      return false;
    }
  }

  // It needs a thread of its own, since any other may be waiting for the room in a pooler that this makes.
  void CloseIdle(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, 100ms, [&] { return stop.stop_requested(); })) {
      for (PostgresPool* pool : {&for_locks_, &snapshots_, &writes_, &reads_}) pool->CloseIdle();
    }
  }

  PostgresPool for_locks_;
  PostgresPool snapshots_;
  PostgresPool writes_;
  PostgresPool reads_;
  PostgresLocks locks_{for_locks_};
  std::jthread closer_{std::bind_front(&PostgresDatabase::CloseIdle, this)};
};

}  // namespace

std::unique_ptr<Database> OpenPostgres(const std::string& url, int most_connections) {
  const Dialer dialer(url);
  try {
    PostgresPool(1, dialer.Connector(), kLongestWaitAtStart, std::bind_front(&Dialer::CheckPooler, dialer))
        .Borrow(core::Cancellation());
  } catch (const core::Error& error) {
    if (error.code() == core::Code::kFailedPrecondition) throw;
  }
  const int snapshots = std::max(most_connections / 6, 1);
  const int reads = std::max(most_connections / 4, 1);
  return std::make_unique<PostgresDatabase>(dialer, snapshots, most_connections - 1 - snapshots - reads, reads);
}

}  // namespace tensord::server
