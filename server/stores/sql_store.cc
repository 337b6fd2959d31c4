#include "server/stores/sql_store.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/session/quota.h"
#include "server/stores/change_log.h"
#include "server/stores/sql_blobs.h"
#include "server/stores/sql_receipts.h"
#include "server/stores/sql_records.h"

namespace tensord::server {
namespace {

using Access = Database::Access;
using Blobs = std::vector<std::shared_ptr<const core::Blob>>;
using core::Cancellation;
using core::Duration;
using core::StoredSession;
using std::int64_t;

#define TENSORD_SESSIONS                                                                                              \
  "SELECT id, version, tenant, name, request_id, idle_timeout, generation, names, variables, variable_bytes, files, " \
  "file_bytes, stored_bytes FROM sessions "
// $1 is the time.
#define TENSORD_LIVE_SESSIONS TENSORD_SESSIONS "WHERE (expires IS NULL OR expires > $1) "

std::vector<StoredSession> QuerySessions(Transaction& transaction, const char* sql, SqlValues values) {
  std::vector<StoredSession> sessions;
  transaction.Query(sql, values, [&](const Row& row) {
    core::SessionInfo info{.key = {std::string(row.Bytes(2)), std::string(row.Bytes(3))},
                           .request_id = std::string(row.Bytes(4)),
                           .summary = {static_cast<std::uint64_t>(row.Integer(6)), row.Integer(7), row.Integer(8),
                                       row.Integer(9), row.Integer(10), row.Integer(11), row.Integer(12)}};
    if (!row.IsNull(5)) info.options.idle_timeout = std::chrono::nanoseconds(row.Integer(5));
    sessions.push_back({std::move(info), row.Integer(0), row.Integer(1)});
  });
  return sessions;
}

core::Holdings QueryHoldings(Transaction& transaction, std::string_view tenant) {
  core::Holdings holdings;
  transaction.Query("SELECT sessions, names, stored_bytes FROM tenants WHERE tenant = $1", {tenant},
                    [&](const Row& row) { holdings = {row.Integer(0), row.Integer(1), row.Integer(2)}; });
  return holdings;
}

void AddHoldings(Transaction& transaction, std::string_view tenant, const core::Holdings& change) {
  if (change == core::Holdings()) return;
  transaction.Execute(
      "INSERT INTO tenants VALUES ($1, $2, $3, $4) ON CONFLICT (tenant) DO UPDATE SET "
      "sessions = tenants.sessions + $2, names = tenants.names + $3, stored_bytes = tenants.stored_bytes + $4",
      {tenant, change.sessions, change.names, change.bytes});
}

#define TENSORD_DELETE_SESSION(condition) \
  "DELETE FROM sessions WHERE " condition " RETURNING id, tenant, names, stored_bytes"

// Deletes all else of the session, if any, whose row `sql` deletes.
void DeleteSession(Transaction& transaction, const char* sql, SqlValues values) {
  std::optional<int64_t> id;
  std::string tenant;
  core::Holdings change;
  transaction.Query(sql, values, [&](const Row& row) {
    id = row.Integer(0);
    tenant = row.Bytes(1);
    change = {-1, -row.Integer(2), -row.Integer(3)};
  });
  if (!id) return;
  transaction.Execute("DELETE FROM receipts WHERE session = $1", {*id});
  EraseAllRecords(transaction, *id);
  AddHoldings(transaction, tenant, change);
}

class SqlStore final : public core::Store {
 public:
  SqlStore(std::unique_ptr<Database> database, SqlStoreOptions options)
      : database_(std::move(database)), options_(std::move(options)), blobs_(*database_) {}

  bool shared() const override { return database_->shared(); }

  std::optional<StoredSession> Create(const core::SessionInfo& info, std::optional<Duration> lease,
                                      const Cancellation& cancellation) override {
    const auto& [tenant, name] = info.key;
    const auto transaction = database_->Begin(Access::kWrite, cancellation);
    DeleteSession(*transaction, TENSORD_DELETE_SESSION("tenant = $1 AND name = $2 AND expires <= $3"),
                  {tenant, name, Time()});
    const std::optional<Duration>& timeout = info.options.idle_timeout;
    const std::optional<int64_t> id = transaction->QueryInteger(
        "INSERT INTO sessions (tenant, name, request_id, idle_timeout, expires, generation) "
        "VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING id",
        {tenant, name, info.request_id, timeout ? SqlValue(std::chrono::nanoseconds(*timeout).count()) : SqlValue(),
         lease ? SqlValue(Time(*lease)) : SqlValue(), static_cast<int64_t>(info.summary.generation)});
    if (id) AddHoldings(*transaction, tenant, {.sessions = 1});
    if (id && name != core::kDefaultSession) CheckRoom(*transaction, tenant, {.sessions = 1});
    transaction->Commit();
    return id ? std::optional(StoredSession{info, *id}) : std::nullopt;
  }

  void Renew(int64_t id, Duration lease, const Cancellation& cancellation) override {
    const auto transaction = database_->Begin(Access::kLazyWrite, cancellation);
    transaction->Execute("UPDATE sessions SET expires = $2 WHERE id = $1 AND expires < $2", {id, Time(lease)});
    transaction->Commit();
  }

  void Delete(int64_t id, const Cancellation& cancellation) override {
    const auto transaction = database_->Begin(Access::kWrite, cancellation);
    DeleteSession(*transaction, TENSORD_DELETE_SESSION("id = $1"), {id});
    transaction->Commit();
  }

  void DeleteExpired(core::FunctionRef<bool(const StoredSession&)> spare, const Cancellation& cancellation) override {
    const std::vector<StoredSession> expired = QuerySessions(
        *database_->Begin(Access::kRead, cancellation), TENSORD_SESSIONS "WHERE expires <= $1 LIMIT 1000", {Time()});
    for (const StoredSession& session : expired) {
      cancellation.Check();
      if (spare(session)) continue;
      const auto transaction = database_->Begin(Access::kLazyWrite, cancellation);
      DeleteSession(*transaction, TENSORD_DELETE_SESSION("id = $1 AND expires <= $2"), {session.id, Time()});
      transaction->Commit();
    }
  }

  std::optional<StoredSession> Find(const core::SessionKey& key, const Cancellation& cancellation) override {
    auto found = QuerySessions(*database_->Begin(Access::kRead, cancellation),
                               TENSORD_LIVE_SESSIONS "AND tenant = $2 AND name = $3", {Time(), key.tenant, key.name});
    return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  }

  std::vector<StoredSession> List(const core::SessionKey& after, int64_t count,
                                  const Cancellation& cancellation) override {
    return QuerySessions(*database_->Begin(Access::kRead, cancellation),
                         TENSORD_LIVE_SESSIONS "AND tenant = $2 AND name > $3 ORDER BY name LIMIT $4",
                         {Time(), after.tenant, after.name, count});
  }

  core::Holdings HoldingsOf(std::string_view tenant, const Cancellation& cancellation) override {
    return QueryHoldings(*database_->Begin(Access::kRead, cancellation), tenant);
  }

  bool Read(int64_t id, std::optional<int64_t> known_version, Reader& reader,
            const Cancellation& cancellation) override {
    const auto transaction = database_->Begin(Access::kSnapshot, cancellation);
    const auto found = QuerySessions(*transaction, TENSORD_LIVE_SESSIONS "AND id = $2", {Time(), id});
    if (found.empty()) return false;
    const bool changed = known_version != found[0].version;
    const bool logged = changed && known_version && shared() && LogReachesBackTo(*transaction, id, *known_version);
    reader.Begin(found[0], changed && !logged);
    const auto take = [&](const core::Record& record) { reader.Take(record); };
    if (logged) {
      ReadRecordsSince(*transaction, id, *known_version, blobs_, take);
    } else if (changed) {
      ReadRecords(*transaction, id, blobs_, take);
    }
    return true;
  }

  std::optional<core::Receipt> FindReceipt(int64_t id, std::string_view request_id,
                                           const Cancellation& cancellation) override {
    return ReadReceipt(*database_->Begin(Access::kRead, cancellation), id, request_id, Time());
  }

  std::unique_ptr<Lock> LockSession(int64_t id, const Cancellation& cancellation) override {
    return std::make_unique<SessionLock>(*this, id, cancellation);
  }

  std::unique_ptr<core::BlobWriter> NewBlob(const core::Resources& resources) override { return blobs_.New(resources); }

  void Sweep(const Cancellation& cancellation) override {
    // Room that has just been in use is likely to be wanted again.
    constexpr std::chrono::seconds kQuietBeforeShrinking{5};
    DeleteOverdueReceipts(*database_, Time(), cancellation);
    if (shared()) {
      constexpr std::chrono::minutes kLogLifetime{10};
      const auto transaction = database_->Begin(Access::kLazyWrite, cancellation);
      TrimLog(*transaction, VersionAt(-kLogLifetime));
      transaction->Commit();
    }
    blobs_.Sweep(cancellation);
    if (core::Now() - blobs_.last_written() >= kQuietBeforeShrinking) database_->Shrink(cancellation);
  }

 private:
  // In a shared database it is a transaction, which also makes the commit. So a server that has lost it cannot commit.
  class SessionLock final : public Lock {
   public:
    SessionLock(SqlStore& store, int64_t id, const Cancellation& cancellation) : store_(store), id_(id) {
      if (!store.shared()) return;
      transaction_ = store.database_->Begin(Access::kLongWrite, cancellation);
      transaction_->Execute("SELECT pg_advisory_xact_lock($1)", {id});
      version_ = transaction_->QueryInteger("SELECT version FROM sessions WHERE id = $1", {id});
    }

    std::optional<int64_t> version() const override { return version_; }

    std::optional<int64_t> Apply(const core::Commit& commit, const core::Resources& resources) override {
      Blobs blobs;
      for (const core::Record& record : commit.records) {
        for (const auto& blob : record.blobs) blobs.push_back(store_.blobs_.Import(blob, resources));
      }
      const std::unique_ptr<Transaction> transaction =
          transaction_ ? std::move(transaction_) : store_.database_->Begin(Access::kWrite, resources.cancellation);
      return store_.Apply(*transaction, id_, commit, blobs, resources.cancellation);
    }

   private:
    SqlStore& store_;
    int64_t id_;
    std::unique_ptr<Transaction> transaction_;
    std::optional<int64_t> version_;
  };

  int64_t Time(Duration from_now = {}) const {
    return std::chrono::ceil<std::chrono::milliseconds>(options_.clock().time_since_epoch() + from_now).count();
  }

  // The versions of a shared store follow the time, so that none is given out again after a restore from a backup.
  int64_t VersionAt(Duration from_now) const {
    return (options_.clock().time_since_epoch() + from_now) / std::chrono::microseconds(1);
  }

  // `blobs` stand for those of the records, and are in this database.
  std::optional<int64_t> Apply(Transaction& transaction, int64_t id, const core::Commit& commit, const Blobs& blobs,
                               const Cancellation& cancellation) {
    const int64_t version = std::max(commit.base_version + 1, shared() ? VersionAt({}) : 0);
    const std::optional<Before> before = Advance(transaction, id, commit, version);
    if (!before) return std::nullopt;
    if (shared()) {
      for (const auto& blob : blobs) SqlBlobs::Secure(transaction, *blob);
      LogChanges(transaction, id, commit, version);
    }
    if (commit.replaces_all) EraseAllRecords(transaction, id);
    std::span unwritten(blobs);
    for (std::size_t done = 0; const core::Record& record : commit.records) {
      cancellation.CheckAtTimes(done++);
      WriteRecord(transaction, id, record, unwritten.first(record.blobs.size()));
      unwritten = unwritten.subspan(record.blobs.size());
    }
    if (commit.receipt) {
      KeepReceipt(transaction, id, commit.request_id, *commit.receipt, Time(core::Receipt::kLifetime));
    }
    const core::Holdings growth = commit.summary.holdings() - before->holdings;
    AddHoldings(transaction, before->tenant, growth);
    CheckRoom(transaction, before->tenant, growth);
    transaction.Commit();
    return version;
  }

  // Once `growth` has been added, which keeps others from adding more.
  void CheckRoom(Transaction& transaction, std::string_view tenant, const core::Holdings& growth) const {
    if (!shared() || growth == core::Holdings()) return;
    core::CheckRoom(QueryHoldings(transaction, tenant), growth, options_.most);
  }

  struct Before {
    std::string tenant;
    core::Holdings holdings;
  };

  // Moves the session's row on to `version`. Gives nothing if it is gone.
  static std::optional<Before> Advance(Transaction& transaction, int64_t id, const core::Commit& commit,
                                       int64_t version) {
    std::optional<Before> before;
    const auto take = [&](const Row& row) {
      if (row.Integer(0) != commit.base_version) {
        throw core::Unavailable("the stored session changed during the call, which changed nothing; send it again");
      }
      before = {std::string(row.Bytes(1)), {1, row.Integer(2), row.Integer(3)}};
    };
    // As an update, it holds off whoever would delete the session.
    transaction.Query(
        "UPDATE sessions SET version = version WHERE id = $1 RETURNING version, tenant, names, stored_bytes", {id},
        take);
    const core::Summary& summary = commit.summary;
    transaction.Execute(
        "UPDATE sessions SET generation = $2, names = $3, variables = $4, variable_bytes = $5, files = $6, "
        "file_bytes = $7, stored_bytes = $8, version = $9 WHERE id = $1",
        {id, static_cast<int64_t>(summary.generation), summary.names, summary.variables, summary.variable_bytes,
         summary.files, summary.file_bytes, summary.stored_bytes, version});
    return before;
  }

  std::unique_ptr<Database> database_;
  SqlStoreOptions options_;
  SqlBlobs blobs_;
};

}  // namespace

std::unique_ptr<core::Store> MakeSqlStore(std::unique_ptr<Database> database, SqlStoreOptions options) {
  return std::make_unique<SqlStore>(std::move(database), std::move(options));
}

}  // namespace tensord::server
