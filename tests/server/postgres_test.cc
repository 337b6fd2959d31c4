// What only a shared store can show: two servers on one database.

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <thread>

#include "core/base/error.h"
#include "server/stores/postgres_database.h"
#include "server/stores/postgres_pool.h"
#include "server/stores/schema.h"
#include "tests/server/store_fixture.h"
#include "tests/support/postgres_server.h"

namespace tensord::testing {
namespace {

using namespace std::chrono_literals;
using core::Code;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

class PostgresStore : public ::testing::Test {
 protected:
  StoreFixture::Opener Opener() const {
    return [this] { return server::OpenPostgres(database_.url(), 8); };
  }

  // As if the database had been up for long, and no server had touched a blob since. It must precede any connection.
  void PretendLongUptime() {
    database_.Sql(
        "CREATE FUNCTION public.pg_postmaster_start_time() RETURNS TIMESTAMPTZ RETURN '2000-01-01'::TIMESTAMPTZ;"
        "ALTER DATABASE postgres SET search_path = public, pg_catalog");
  }
  void AgeBlobs() { database_.Sql("UPDATE loose_blobs SET touched = now() - interval '1 hour'"); }
  std::string ChunkCount() { return database_.Sql("SELECT count(*) FROM chunks"); }

  PostgresServer database_;
  StoreFixture a_{Opener()};
  StoreFixture b_{Opener()};
};

TEST_F(PostgresStore, GivesOnlyWhatChangedForAsLongAsItsLogCan) {
  const auto id = a_.Create("s");
  a_.Put(id, {{.kind = 1, .key = "same"}, {.kind = 1, .key = "gone"}, {.kind = 2, .key = "twice", .message = "0"}});
  const auto known = a_.VersionOf(id);
  a_.Put(id, {{.kind = 2, .key = "twice", .message = "1"}, {.kind = 1, .key = "gone", .erased = true}});
  a_.Put(id, {});
  a_.Put(id, {{.kind = 2, .key = "twice", .message = "2", .blobs = {a_.BlobOf("x"), a_.BlobOf("y")}}});
  b_->Sweep(b_.never);
  EXPECT_THAT(b_.Read(id, known), ElementsAre(Pair("1/gone", "erased"), Pair("2/twice", "2|x|y"), Pair("changes", "")));
  EXPECT_THAT(b_.Read(id, a_.VersionOf(id)), ElementsAre(Pair("changes", "")));

  b_.now += 11min;
  b_->Sweep(b_.never);
  EXPECT_EQ(database_.Sql("SELECT count(*) FROM changes"), "0");
  EXPECT_THAT(b_.Read(id, known), ElementsAre(Pair("1/same", ""), Pair("2/twice", "2|x|y")));

  const auto before_clear = a_.VersionOf(id);
  a_.Put(id, {{.kind = 3}});
  a_.Commit(id, {.replaces_all = true, .records = {{.kind = 4}}});
  EXPECT_THAT(b_.Read(id, before_clear), ElementsAre(Pair("4/", "")));
}

TEST_F(PostgresStore, ALockHoldsOffOnlyTheWritersOfItsSession) {
  const auto id = a_.Create("s");
  const auto other = b_.Create("other");
  const auto lock = a_->LockSession(id, a_.never);
  for (int i = 0; i < 6; ++i) {  // More than there are connections for it.
    const core::Cancellation soon(core::Now() + 50ms);
    EXPECT_THAT([&] { b_->LockSession(id, soon); }, ThrowsError(Code::kDeadlineExceeded, ""));
  }
  EXPECT_THAT(b_.Read(id), IsEmpty());
  b_.Put(other, {{.kind = 1}});

  auto waiter = std::async(std::launch::async, [&] { return b_->LockSession(id, b_.never)->version(); });
  const auto version = lock->Apply({.records = {{.kind = 1}}}, a_.resources);
  EXPECT_EQ(waiter.get(), version);
}

TEST_F(PostgresStore, AServerThatLostItsLockCannotCommit) {
  const auto id = a_.Create("s");
  const auto lock = a_->LockSession(id, a_.never);
  database_.Sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory'");
  EXPECT_THAT([&] { lock->Apply({.records = {{.kind = 1}}}, a_.resources); }, ThrowsError(Code::kUnavailable, ""));
  EXPECT_THAT(a_.Read(id), IsEmpty());
  a_.Put(id, {{.kind = 2}});
}

TEST_F(PostgresStore, SparesTheBlobsThatAnotherServerHolds) {
  PretendLongUptime();
  const auto id = a_.Create("s");
  auto blob = a_.BlobOf("bytes");
  b_->Sweep(b_.never);
  a_.Put(id, {{.kind = 1, .key = "a", .blobs = {blob}}, {.kind = 1, .key = "b", .blobs = {blob}}});
  a_.Put(id, {{.kind = 1, .key = "a", .erased = true}});
  AgeBlobs();
  a_.Put(id, {{.kind = 1, .key = "b", .erased = true}});
  b_->Sweep(b_.never);
  EXPECT_EQ(a_.BytesOf(*blob), "bytes") << "losing a use starts the grace again";

  AgeBlobs();
  ASSERT_TRUE(Eventually([&] {
    a_->Sweep(a_.never);
    return database_.Sql("SELECT touched > now() - interval '1 minute' FROM loose_blobs") == "t";
  }));
  b_->Sweep(b_.never);
  EXPECT_EQ(a_.BytesOf(*blob), "bytes");

  blob.reset();
  AgeBlobs();
  a_->Sweep(a_.never);
  EXPECT_EQ(ChunkCount(), "0");
  EXPECT_EQ(database_.Sql("SELECT count(*) FROM loose_blobs"), "0");
}

TEST_F(PostgresStore, RefusesToCommitABlobThatIsNoLongerWhole) {
  const auto id = a_.Create("s");
  const auto blob = a_.BlobOf(Noise(3'000'000));
  AgeBlobs();
  b_->Sweep(b_.never);
  EXPECT_EQ(ChunkCount(), "3") << "a database that has just started gives its servers time";
  database_.Sql("DELETE FROM chunks WHERE number = 1");
  EXPECT_THAT([&] { a_.Put(id, {{.kind = 1, .blobs = {blob}}}); }, ThrowsError(Code::kUnavailable, "send it again"));
  EXPECT_THAT([&] { a_.BytesOf(*blob); }, ThrowsError(Code::kUnavailable, "send it again"));
  EXPECT_THAT(b_.Read(id), IsEmpty());
}

TEST_F(PostgresStore, TellsDamageFromAFullDiskAndANewerFormat) {
  const auto id = a_.Create("s");
  a_.Put(id, {{.kind = 1, .blobs = {a_.BlobOf("bytes")}}});
  database_.Sql("UPDATE chunks SET data = 'other'");
  EXPECT_THAT([&] { a_.Read(id); }, ThrowsError(Code::kDataLoss, "chunk 0"));

  database_.Sql(
      "CREATE FUNCTION fail() RETURNS TRIGGER LANGUAGE plpgsql AS "
      "$$ BEGIN RAISE USING ERRCODE = encode(NEW.key, 'escape'); END $$;"
      "CREATE TRIGGER fail BEFORE INSERT ON records FOR EACH ROW EXECUTE FUNCTION fail()");
  const auto raising = [&](const char* state) { return [&, state] { a_.Put(id, {{.kind = 1, .key = state}}); }; };
  EXPECT_THAT(raising("53100"), ThrowsError(Code::kResourceExhausted, "is full"));
  EXPECT_THAT(raising("XX001"), ThrowsError(Code::kDataLoss, "is damaged"));
  EXPECT_THAT(raising("58030"), ThrowsError(Code::kUnavailable, "58030"));

  database_.Sql("UPDATE tensord_format SET version = 99, written_by = '7.0.0'");
  EXPECT_THAT([&] { b_.Read(id); }, ThrowsError(Code::kFailedPrecondition, "store format 99, from tensord 7.0.0"));
}

TEST_F(PostgresStore, MigratesAnEarlierFormat) {
  const auto id = a_.Create("s", 1h);
  a_.Commit(id, {.records = {{.kind = 1, .key = "w", .message = "kept", .blobs = {a_.BlobOf("bytes")}}},
                 .request_id = "r",
                 .receipt = core::Receipt{"Eval", "1"}});
  const StoreFixture::Contents before = a_.Read(id);
  a_.Close();
  database_.Sql(
      "UPDATE tensord_format SET version = 1, written_by = '0.0.1'; DROP TABLE roster, applied_requests, leftovers;"
      "ALTER TABLE sessions DROP row_count, DROP digest, DROP lasting_digest, DROP checksum;"
      "ALTER TABLE sessions RENAME lease_end TO expires; ALTER TABLE changes DROP digest_before;"
      "ALTER TABLE receipts DROP checksum, DROP answer_checksum; UPDATE chunks SET checksum = checksum & 4294967295");
  EXPECT_EQ(b_.Read(id), before);
  EXPECT_EQ(b_->FindReceipt(id, "r", b_.never).value().answer, "1");
  EXPECT_EQ(database_.Sql("SELECT version FROM tensord_format WHERE written_by != '0.0.1'"),
            std::to_string(server::kStoreFormat));
}

TEST_F(PostgresStore, SweepsAReceiptWithItsSecondRow) {
  a_.Commit(a_.Create("s"), {.request_id = "r", .receipt = core::Receipt{}});
  b_.now += core::Receipt::kLifetime + 1s;
  b_->Sweep(b_.never);
  EXPECT_EQ(database_.Sql("SELECT (SELECT count(*) FROM receipts) + count(*) FROM applied_requests"), "0");
}

TEST_F(PostgresStore, AWaitingServerGetsTheLockBeforeItsHolderHasItAgain) {
  const auto id = a_.Create("s");
  auto lock = a_->LockSession(id, a_.never);
  auto waiter = std::async(std::launch::async, [&] {
    return b_->LockSession(id, b_.never)->Apply({.records = {{.kind = 1}}}, b_.resources);
  });
  const std::string session_locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1";
  EXPECT_TRUE(Eventually([&] { return database_.Sql(session_locks) == "2"; }));
  lock.reset();
  const auto seen = a_->LockSession(id, a_.never)->version();
  EXPECT_EQ(seen, waiter.get());
}

TEST_F(PostgresStore, ATenantWhoseCommitsAreStuckLeavesConnectionsToOthers) {
  std::vector<std::int64_t> ids;
  for (int i = 0; i < 8; ++i) ids.push_back(a_.Create(std::to_string(i)));
  std::vector<std::future<void>> commits;
  const OpenTransaction blocker(database_, "SELECT FROM tenants FOR UPDATE");
  for (const std::int64_t id : ids) {
    commits.push_back(std::async(std::launch::async, [&, id] {
      EXPECT_TRUE(a_->LockSession(id, a_.never)->Apply({.summary = {.names = 1}}, a_.resources));
    }));
  }
  ASSERT_TRUE(Eventually([&] { return database_.CountWaitingForLocks() >= 3; }));
  const core::Cancellation in_time(core::Now() + kPatience / 2);
  const std::int64_t other = a_->Create({.key = {"other", "s"}}, {}, in_time).value().id;
  EXPECT_TRUE(a_->LockSession(other, in_time)->Apply({.summary = {.names = 1}}, {a_.memory, in_time}));
  EXPECT_EQ(database_.CountWaitingForLocks(), 3);
}

TEST_F(PostgresStore, WaitsForTheDiskWhateverTheDatabasePrefers) {
  database_.Sql("ALTER DATABASE postgres SET synchronous_commit = off");
  const auto database = Opener()();
  const auto is_synchronous = [&](server::Database::Access access) {
    return database->Begin(access, a_.never)
        ->QueryInteger("SELECT (current_setting('synchronous_commit') = 'on')::INT", {});
  };
  EXPECT_EQ(is_synchronous(server::Database::Access::kLazyWrite), 0);
  EXPECT_EQ(is_synchronous(server::Database::Access::kWrite), 1);
}

// Connects only once `thawed` is ready, as when DNS is frozen.
server::PostgresPool::Connector AfterThaw(const std::shared_future<void>& thawed, const std::string& url,
                                          std::atomic<int>& attempts) {
  return [thawed, url, &attempts] {
    ++attempts;
    thawed.get();
    return std::make_unique<server::PostgresConnection>(url);
  };
}

TEST_F(PostgresStore, AnAttemptToConnectThatHangsHoldsNobodyAndServesTheNext) {
  std::promise<void> thaw;
  const std::shared_future<void> thawed = thaw.get_future();
  std::atomic<int> attempts = 0;
  server::PostgresPool patient(2, AfterThaw(thawed, database_.url(), attempts), 1h);
  server::PostgresPool hasty(2, AfterThaw(thawed, database_.url(), attempts), 20ms);
  for (int i = 0; i < 3; ++i) {
    const core::Cancellation soon(core::Now() + 20ms);
    EXPECT_THAT([&] { patient.Borrow(soon); }, ThrowsError(Code::kDeadlineExceeded, ""));
    EXPECT_THAT([&] { hasty.Borrow(a_.never); }, ThrowsError(Code::kUnavailable, "check that DNS answers"));
  }
  ASSERT_TRUE(Eventually([&] { return attempts >= 2; }));

  thaw.set_value();
  const auto first = patient.Borrow(a_.never);
  EXPECT_EQ(attempts, 2) << "one for each pool";
  const auto second = patient.Borrow(a_.never);
  const core::Cancellation soon(core::Now() + 20ms);
  EXPECT_THAT([&] { patient.Borrow(soon); }, ThrowsError(Code::kDeadlineExceeded, ""));
  EXPECT_EQ(attempts, 3) << "the pool is full";
}

}  // namespace
}  // namespace tensord::testing
