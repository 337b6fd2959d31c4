#include "server/stores/sql_store.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "core/base/cancellable_mutex.h"
#include "core/base/error.h"
#include "core/session/quota.h"
#include "core/session/records/kinds.h"
#include "server/stores/change_log.h"
#include "server/stores/failures.h"
#include "server/stores/migration.h"
#include "server/stores/sql_blobs.h"
#include "server/stores/sql_receipts.h"
#include "server/stores/sql_records.h"
#include "server/stores/sql_sessions.h"
#include "server/stores/sql_tenants.h"

namespace tensord::server {
namespace {

using Access = Database::Access;
using Blobs = std::vector<std::shared_ptr<const core::Blob>>;
using core::Cancellation;
using core::Duration;
using core::LifecycleRequest;
using core::StoredSession;
using std::int64_t;

// With all else of the session.
void DeleteSession(Transaction& transaction, const SessionRow& row) {
  DeleteSessionRow(transaction, row.session);
  DeleteReceipts(transaction, row.session.id);
  EraseAllRecords(transaction, row.session.id);
  const core::SessionInfo& info = row.session.info;
  if (row.damaged()) return RecountTenant(transaction, info.key.tenant);
  AddHoldings(transaction, info.key.tenant, core::Holdings() - info.summary.holdings());
}

[[noreturn]] void FailOvertaken() {
  throw core::Unavailable("the stored session changed during the call, which changed nothing; send it again");
}

class SqlStore final : public core::Store {
 public:
  // `owned` is `database`, or null.
  SqlStore(Database& database, std::unique_ptr<Database> owned, SqlStoreOptions options)
      : owned_(std::move(owned)), database_(database), options_(std::move(options)), blobs_(database) {}

  // Finishes a migration and mends the tenants' sums, before anything shows them.
  void Prepare(const Cancellation& cancellation) {
    if (prepared_) return;
    // While the database is away, callers fail here side by side, and not one after the other below.
    database_.Begin(Access::kRead, cancellation);
    const core::CancellableMutex::Lock lock(preparing_, cancellation);
    if (prepared_) return;
    try {
      ReleaseListedLeftovers(database_, *this, cancellation);
      RecountAllTenants(database_, cancellation);
    } catch (const core::Error& error) {
      // Sound sessions must still open, and a full disk must let sessions be deleted.
      if (error.code() != core::Code::kDataLoss && error.code() != core::Code::kResourceExhausted) throw;
    }
    prepared_ = true;
  }

  bool shared() const override { return database_.shared(); }

  std::optional<StoredSession> Create(const core::SessionInfo& info, std::optional<Duration> lease,
                                      const Cancellation& cancellation) override {
    const auto& [tenant, name] = info.key;
    const auto transaction = database_.BeginFor(tenant, cancellation);
    if (const std::optional<SessionRow> earlier = FindSessionRow(*transaction, info.key)) {
      if (!earlier->HasEnded(Time())) return std::nullopt;
      DeleteIfEnded(*transaction, earlier->session.id);
    }
    SessionRow row{.session = {info}};
    if (lease) row.lease_end = Time(*lease);
    const LifecycleRequest request{LifecycleRequest::Kind::kCreate, info.key, info.request_id};
    if (!InsertSessionRow(*transaction, row) || Recall(*transaction, request)) return std::nullopt;
    Remember(*transaction, request, info.summary.generation);
    AddHoldings(*transaction, tenant, {.sessions = 1});
    if (name != core::kDefaultSession) CheckRoom(*transaction, tenant, {.sessions = 1});
    transaction->Commit();
    return row.session;
  }

  void Renew(int64_t id, Duration lease, const Cancellation& cancellation) override {
    const auto transaction = database_.Begin(Access::kLazyWrite, cancellation);
    ExtendLease(*transaction, id, Time(lease));
    transaction->Commit();
  }

  void Delete(int64_t id, std::string_view request_id, const Cancellation& cancellation) override {
    const std::optional<SessionRow> seen = FindSessionRow(*database_.Begin(Access::kRead, cancellation), id);
    if (!seen) return;
    const core::SessionKey& key = seen->session.info.key;
    const auto transaction = database_.BeginFor(key.tenant, cancellation);
    if (const std::optional<SessionRow> row = TakeRow(*transaction, id)) DeleteSession(*transaction, *row);
    Remember(*transaction, {LifecycleRequest::Kind::kDelete, key, std::string(request_id)}, 0);
    transaction->Commit();
  }

  void DeleteExpired(core::FunctionRef<bool(const StoredSession&)> spare, const Cancellation& cancellation) override {
    const std::vector<SessionRow> ended = SomeEndedSessionRows(*database_.Begin(Access::kRead, cancellation), Time());
    for (const SessionRow& row : ended) {
      cancellation.Check();
      if (spare(row.session)) continue;
      const auto transaction = database_.Begin(Access::kLazyWrite, cancellation);
      DeleteIfEnded(*transaction, row.session.id);
      transaction->Commit();
    }
  }

  void Remember(const LifecycleRequest& request, std::uint64_t generation, const Cancellation& cancellation) override {
    const auto transaction = database_.Begin(Access::kLazyWrite, cancellation);
    Remember(*transaction, request, generation);
    transaction->Commit();
  }

  std::optional<std::uint64_t> Recall(const LifecycleRequest& request, const Cancellation& cancellation) override {
    return Recall(*database_.Begin(Access::kRead, cancellation), request);
  }

  std::optional<StoredSession> Find(const core::SessionKey& key, const Cancellation& cancellation) override {
    Prepare(cancellation);
    std::optional<SessionRow> row = FindSessionRow(*database_.Begin(Access::kRead, cancellation), key);
    return row && !row->HasEnded(Time()) ? std::optional(std::move(row->session)) : std::nullopt;
  }

  std::vector<StoredSession> List(const core::SessionKey& after, int64_t count,
                                  const Cancellation& cancellation) override {
    std::vector<StoredSession> sessions;
    for (core::SessionKey last = after; std::ssize(sessions) < count;) {
      const int64_t wanted = count - std::ssize(sessions);
      std::vector<SessionRow> page = ListSessionRows(*database_.Begin(Access::kRead, cancellation), last, wanted);
      for (SessionRow& row : page) {
        last = row.session.info.key;
        if (!row.HasEnded(Time())) sessions.push_back(std::move(row.session));
      }
      if (std::ssize(page) < wanted) break;
    }
    return sessions;
  }

  core::Holdings HoldingsOf(std::string_view tenant, const Cancellation& cancellation) override {
    Prepare(cancellation);
    return QueryHoldings(*database_.Begin(Access::kRead, cancellation), tenant);
  }

  bool Read(int64_t id, std::optional<int64_t> known_version, Reader& reader,
            const Cancellation& cancellation) override {
    const auto transaction = database_.Begin(Access::kSnapshot, cancellation);
    const std::optional<SessionRow> row = FindSessionRow(*transaction, id);
    if (!row || row->HasEnded(Time())) return false;
    if (row->damaged()) FailDamagedRow(*row);
    const auto take = [&](const core::Record& record) { reader.Take(record); };
    if (known_version == row->session.version) {
      reader.Begin(row->session, /*from_scratch=*/false);
    } else if (known_version && shared() && LogReachesBackTo(*transaction, *row, *known_version)) {
      reader.Begin(row->session, /*from_scratch=*/false);
      ReadRecordsSince(*transaction, id, *known_version, blobs_, take);
    } else {
      if (const Tally found = TallyRecords(*transaction, id, kEveryKind); found != row->tally) {
        FailStore(core::DataLoss(
            "its stored records are not those that were written ({} rows found, {} expected{}); restore from a backup, "
            "or clear or delete the session",
            found.rows, row->tally.rows, found.rows == row->tally.rows ? ", but another digest" : ""));
      }
      reader.Begin(row->session, /*from_scratch=*/true);
      ReadRecords(*transaction, id, kEveryKind, DamagedRecord::kFail, blobs_, take);
    }
    return true;
  }

  bool ReadLasting(int64_t id, bool salvage, Reader& reader, const Cancellation& cancellation) override {
    constexpr auto kLastKind = static_cast<int64_t>(core::kLastLastingKind);
    const auto transaction = database_.Begin(Access::kSnapshot, cancellation);
    const std::optional<SessionRow> row = FindSessionRow(*transaction, id);
    if (!row || row->HasEnded(Time())) return false;
    if (!salvage && (row->damaged() || TallyRecords(*transaction, id, kLastKind).digest != row->tally.lasting_digest)) {
      FailStore(
          core::DataLoss("its stored settings or files may be damaged; restore from a backup, or clear it again "
                         "to keep only those that are whole"));
    }
    reader.Begin(row->session, /*from_scratch=*/true);
    ReadRecords(*transaction, id, kLastKind, salvage ? DamagedRecord::kSkip : DamagedRecord::kFail, blobs_,
                [&](const core::Record& record) { reader.Take(record); });
    return true;
  }

  std::optional<core::Receipt> FindReceipt(int64_t id, std::string_view request_id,
                                           const Cancellation& cancellation) override {
    return ReadReceipt(*database_.Begin(Access::kRead, cancellation), id, request_id, Time());
  }

  std::unique_ptr<Lock> LockSession(int64_t id, const Cancellation& cancellation) override {
    return std::make_unique<SessionLock>(*this, id, cancellation);
  }

  std::unique_ptr<core::BlobWriter> NewBlob(const core::Resources& resources) override { return blobs_.New(resources); }

  void Sweep(const Cancellation& cancellation) override {
    // Room that has just been in use is likely to be wanted again.
    constexpr std::chrono::seconds kQuietBeforeShrinking{5};
    DeleteOverdueReceipts(database_, Time(), cancellation);
    if (shared()) {
      constexpr std::chrono::minutes kLogLifetime{10};
      const auto transaction = database_.Begin(Access::kLazyWrite, cancellation);
      TrimLog(*transaction, VersionAt(-kLogLifetime));
      transaction->Commit();
    }
    blobs_.Sweep(cancellation);
    if (core::Now() - blobs_.last_written() >= kQuietBeforeShrinking) database_.Shrink(cancellation);
  }

 private:
  // It takes a transaction only to commit, however long the work before that.
  class SessionLock final : public Lock {
   public:
    SessionLock(SqlStore& store, int64_t id, const Cancellation& cancellation)
        : store_(store), id_(id), lock_(store.database_.LockWriters(id, cancellation)) {
      if (!lock_) return;
      if (auto row = FindSessionRow(*store.database_.Begin(Access::kRead, cancellation), id)) {
        version_ = row->session.version;
        tenant_ = std::move(row->session.info.key.tenant);
      }
    }

    std::optional<int64_t> version() const override { return version_; }

    std::optional<int64_t> Apply(const core::Commit& commit, const core::Resources& resources) override {
      const std::unique_ptr<Database::WriterLock> lock = std::move(lock_);
      // A commit that was given up for lost may land late, and be that of this very request.
      if (version_ && *version_ != commit.base_version) FailOvertaken();
      Blobs blobs;
      for (const core::Record& record : commit.records) {
        for (const auto& blob : record.blobs) blobs.push_back(store_.blobs_.Import(blob, resources));
      }
      std::vector<Tally> replaced(commit.records.size());
      const std::unique_ptr<Transaction> transaction = store_.database_.BeginFor(tenant_, resources.cancellation);
      if (lock) lock->Confirm(*transaction);
      return store_.Apply(*transaction, id_, commit, blobs, replaced, resources.cancellation);
    }

   private:
    SqlStore& store_;
    int64_t id_;
    std::unique_ptr<Database::WriterLock> lock_;
    std::optional<int64_t> version_;
    std::string tenant_;
  };

  int64_t Time(Duration from_now = {}) const {
    return std::chrono::ceil<std::chrono::milliseconds>(options_.clock().time_since_epoch() + from_now).count();
  }

  // The versions of a shared store follow the time, so that none is given out again after a restore from a backup.
  int64_t VersionAt(Duration from_now) const {
    return (options_.clock().time_since_epoch() + from_now) / std::chrono::microseconds(1);
  }

  // For a transaction that goes on to change it.
  std::optional<SessionRow> TakeRow(Transaction& transaction, int64_t id) const {
    if (shared()) LockSessionRow(transaction, id);
    return FindSessionRow(transaction, id);
  }

  void DeleteIfEnded(Transaction& transaction, int64_t id) const {
    const std::optional<SessionRow> row = TakeRow(transaction, id);
    if (row && row->HasEnded(Time())) DeleteSession(transaction, *row);
  }

  void Remember(Transaction& transaction, const LifecycleRequest& request, std::uint64_t generation) const {
    if (request.id.empty()) return;
    KeepReceipt(transaction, kNoSession, request.Spelling(), {.answer = std::to_string(generation)},
                Time(core::Receipt::kLifetime));
  }

  std::optional<std::uint64_t> Recall(Transaction& transaction, const LifecycleRequest& request) const {
    if (request.id.empty()) return std::nullopt;
    const std::optional<core::Receipt> receipt = ReadReceipt(transaction, kNoSession, request.Spelling(), Time());
    if (!receipt) return std::nullopt;
    return std::strtoull(receipt->answer.value_or("").c_str(), nullptr, 10);
  }

  // `blobs` stand for those of the records, and are in this database. `replaced` has an empty tally for each record.
  std::optional<int64_t> Apply(Transaction& transaction, int64_t id, const core::Commit& commit, const Blobs& blobs,
                               std::span<Tally> replaced, const Cancellation& cancellation) {
    if (shared()) {
      LockSessionRow(transaction, id);
      for (const auto& blob : blobs) SqlBlobs::Secure(transaction, *blob);
    }
    if (commit.replaces_all) EraseAllRecords(transaction, id);
    Tally tally;
    std::span unwritten(blobs);
    for (std::size_t done = 0; const core::Record& record : commit.records) {
      cancellation.CheckAtTimes(done);
      tally += WriteRecord(transaction, id, record, unwritten.first(record.blobs.size()), replaced[done++]);
      unwritten = unwritten.subspan(record.blobs.size());
    }

    // Only now, so that one round trip brings this and all of `replaced`.
    const std::optional<SessionRow> before = FindSessionRow(transaction, id);
    if (!before) return std::nullopt;
    if (before->damaged() && !commit.replaces_all) FailDamagedRow(*before);
    if (!before->damaged() && before->session.version != commit.base_version) FailOvertaken();
    for (const Tally& gone : replaced) tally -= gone;
    if (!commit.replaces_all) tally += before->tally;

    SessionRow after = *before;
    after.session.version = std::max(commit.base_version + 1, shared() ? VersionAt({}) : 1);
    after.session.info.summary = commit.summary;
    after.tally = tally;
    if (shared()) LogChanges(transaction, *before, commit, replaced, after.session.version);
    if (commit.receipt) {
      KeepReceipt(transaction, id, commit.request_id, *commit.receipt, Time(core::Receipt::kLifetime));
    }
    Advance(transaction, *before, after);
    transaction.Commit();
    return after.session.version;
  }

  // Moves on the session's row, and its tenant's.
  void Advance(Transaction& transaction, const SessionRow& before, const SessionRow& after) const {
    const std::string& tenant = before.session.info.key.tenant;
    if (before.damaged()) {
      ReplaceSessionRow(transaction, after);
      return RecountTenant(transaction, tenant);
    }
    UpdateSessionRow(transaction, after);
    const core::Holdings growth = after.session.info.summary.holdings() - before.session.info.summary.holdings();
    AddHoldings(transaction, tenant, growth);
    CheckRoom(transaction, tenant, growth);
  }

  // Once `growth` has been added, which keeps others from adding more.
  void CheckRoom(Transaction& transaction, std::string_view tenant, const core::Holdings& growth) const {
    if (!shared() || growth == core::Holdings()) return;
    core::CheckRoom(QueryHoldings(transaction, tenant), growth, options_.most);
  }

  std::unique_ptr<Database> owned_;
  Database& database_;
  SqlStoreOptions options_;
  SqlBlobs blobs_;
  core::CancellableMutex preparing_;
  std::atomic<bool> prepared_ = false;
};

}  // namespace

std::unique_ptr<core::Store> MakeSqlStore(std::unique_ptr<Database> database, SqlStoreOptions options) {
  Database& borrowed = *database;
  auto store = std::make_unique<SqlStore>(borrowed, std::move(database), std::move(options));
  if (!store->shared()) store->Prepare(Cancellation());  // A shared one may be away.
  return store;
}

void PrepareSqlStore(Database& database) { SqlStore(database, nullptr, {}).Prepare(Cancellation()); }

}  // namespace tensord::server
