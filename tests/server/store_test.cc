// What core::Store promises, whatever database is behind it.

#include <gmock/gmock.h>

#include <atomic>
#include <span>
#include <thread>

#include <ostream>
#include "core/base/error.h"
#include "server/stores/postgres_database.h"
#include "server/stores/sqlite_database.h"
#include "tests/server/store_fixture.h"
#include "tests/support/postgres_server.h"
#include "tests/support/scratch_folder.h"

namespace tensord::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

constexpr std::size_t kMiB = 1 << 20;

struct Backend {
  // CTest puts this in the names of the tests.
  friend void PrintTo(const Backend& backend, std::ostream* out) { *out << backend.name; }

  const char* name;
  StoreFixture::Opener (*make)();  // Makes an empty database, and gives the way to open it.
};

StoreFixture::Opener Sqlite() {
  return [folder = std::make_shared<ScratchFolder>()] { return server::OpenSqlite(folder->path()); };
}

StoreFixture::Opener Postgres() {
  return [database = std::make_shared<PostgresServer>()] {
    return server::OpenPostgres(database->url(), server::kFewestPostgresConnections);
  };
}

class AnyStore : public ::testing::TestWithParam<Backend> {
 protected:
  std::vector<std::string> Names(const core::SessionKey& after, int count) {
    std::vector<std::string> names;
    for (const auto& session : store_->List(after, count, store_.never)) names.push_back(session.info.key.name);
    return names;
  }

  StoreFixture store_{GetParam().make()};
};

INSTANTIATE_TEST_SUITE_P(, AnyStore, ::testing::Values(Backend{"Sqlite", Sqlite}, Backend{"Postgres", Postgres}));

TEST_P(AnyStore, KeepsWhatASessionWasCreatedWith) {
  const core::SessionInfo info{{"tenant", "s"}, {.idle_timeout = 90s}, "request", {.generation = UINT64_MAX - 1}};
  const auto created = store_->Create(info, 100s, store_.never);
  EXPECT_FALSE(store_->Create(info, 100s, store_.never));
  store_.Reopen();
  const core::StoredSession found = store_->Find(info.key, store_.never).value();
  EXPECT_EQ(found.id, created->id);
  EXPECT_EQ(found.version, 0);
  EXPECT_EQ(found.info.request_id, "request");
  EXPECT_EQ(found.info.options.idle_timeout, 90s);
  EXPECT_EQ(found.info.summary, info.summary);
  EXPECT_FALSE(store_->Find({"other", "s"}, store_.never));
}

TEST_P(AnyStore, ListsOneTenantInBytewiseOrder) {
  for (const std::string name : {"b", "B", "a-", "a", "_"}) store_.Create(name);
  store_->Create({.key = {"other", "c"}}, {}, store_.never);
  EXPECT_THAT(Names({}, 10), ElementsAre("B", "_", "a", "a-", "b"));
  EXPECT_THAT(Names({.name = "_"}, 2), ElementsAre("a", "a-"));
  EXPECT_THAT(Names({.tenant = "other"}, 10), ElementsAre("c"));
}

TEST_P(AnyStore, PutsReplacesAndErasesRecords) {
  using namespace std::string_literals;
  const auto id = store_.Create("s");
  const std::string data = "\0\xff"s;
  store_.Put(id, {{.kind = 2, .key = "a", .message = "one"}, {.kind = 1, .key = ""}, {.kind = 2, .key = "b\0c"s}});
  const core::Summary summary{1, 2, 3, 4, 5, 6, 7};
  store_.Commit(id, {.records = {{.kind = 2, .key = "a", .message = "two", .data = std::as_bytes(std::span(data))},
                                 {.kind = 2, .key = "b\0c"s, .erased = true},
                                 {.kind = 2, .key = "never there", .erased = true}},
                     .summary = summary});
  store_.Reopen();
  EXPECT_THAT(store_.Read(id), ElementsAre(Pair("1/", ""), Pair("2/a", "two|" + data)));
  const core::StoredSession found = store_->Find({.name = "s"}, store_.never).value();
  EXPECT_EQ(found.version, store_.VersionOf(id));
  EXPECT_EQ(found.info.summary, summary);

  store_.Commit(id, {.replaces_all = true, .records = {{.kind = 3, .key = "new"}}});
  EXPECT_THAT(store_.Read(id), ElementsAre(Pair("3/new", "")));
}

TEST_P(AnyStore, RefusesACommitOnAnOldVersion) {
  const auto id = store_.Create("s");
  store_.Put(id, {{.kind = 1, .key = "first"}});
  const core::Commit stale{.base_version = 0, .records = {{.kind = 1, .key = "second"}}};
  EXPECT_THROW(store_->LockSession(id, store_.never)->Apply(stale, store_.resources), core::Error);
  EXPECT_THAT(store_.Read(id), ElementsAre(Pair("1/first", "")));
}

TEST_P(AnyStore, ACommitCancelledHalfwayLeavesNothing) {
  const auto id = store_.Create("s");
  core::Commit commit{.request_id = "r", .receipt = core::Receipt{}};
  for (int i = 0; i < 1000; ++i) commit.records.push_back({.kind = 1, .key = std::to_string(i)});
  const auto lock = store_->LockSession(id, store_.never);
  const core::Cancellation overdue(core::Now());
  EXPECT_THROW(lock->Apply(commit, {store_.memory, overdue}), core::Error);
  EXPECT_THAT(store_.Read(id), IsEmpty());
  EXPECT_FALSE(store_->FindReceipt(id, "r", store_.never));
}

TEST_P(AnyStore, ASessionMadeAnewHasNothingOfTheOldOne) {
  const auto old_id = store_.Create("s");
  store_.Commit(old_id, {.records = {{.kind = 1}}, .request_id = "r", .receipt = core::Receipt{}});
  store_->Delete(old_id, "", store_.never);
  const auto new_id = store_.Create("s");
  EXPECT_GT(new_id, old_id);
  EXPECT_THAT(store_.Read(new_id), IsEmpty());
  EXPECT_FALSE(store_->FindReceipt(new_id, "r", store_.never));
  EXPECT_THROW(store_.Read(old_id), std::runtime_error);
  EXPECT_FALSE(store_->LockSession(old_id, store_.never)->Apply({.base_version = 1}, store_.resources));
}

TEST_P(AnyStore, ASessionGoesWhenItsLeaseEnds) {
  const auto id = store_.Create("s", 10s);
  store_.now += 9s;
  store_->Renew(id, 10s, store_.never);
  store_->Renew(id, 1s, store_.never);
  store_.now += 9s;
  store_->DeleteExpired([](const auto&) { return false; }, store_.never);
  EXPECT_THAT(Names({}, 10), ElementsAre("s"));
  store_.now += 2s;
  store_->DeleteExpired([](const auto&) { return true; }, store_.never);
  store_->Renew(id, 1s, store_.never);
  EXPECT_THAT(Names({}, 10), ElementsAre("s"));
  store_.now += 2s;
  EXPECT_FALSE(store_->Find({.name = "s"}, store_.never));
  EXPECT_THAT(Names({}, 10), IsEmpty());
  EXPECT_GT(store_.Create("s"), id);
}

TEST_P(AnyStore, AddsUpWhatEachTenantHolds) {
  const auto a = store_.Create("a");
  const auto b = store_.Create("b");
  const auto brief = store_.Create("brief", 1s);
  store_->Create({.key = {"other", "a"}}, {}, store_.never);
  for (const auto id : {a, a, b, brief}) store_.Commit(id, {.summary = {.names = 3, .stored_bytes = 100}});
  store_.Commit(b, {.summary = {.names = 1, .stored_bytes = 10}});
  EXPECT_EQ(store_->HoldingsOf("", store_.never), (core::Holdings{3, 7, 210}));
  store_->Delete(a, "", store_.never);
  store_.now += 2s;
  store_->DeleteExpired([](const auto&) { return false; }, store_.never);
  EXPECT_EQ(store_->HoldingsOf("", store_.never), (core::Holdings{1, 1, 10}));
  EXPECT_EQ(store_->HoldingsOf("other", store_.never), (core::Holdings{1, 0, 0}));
  EXPECT_EQ(store_->HoldingsOf("nobody", store_.never), core::Holdings());
}

TEST_P(AnyStore, KeepsAReceiptForItsLifetime) {
  const auto id = store_.Create("s");
  store_.Commit(id, {.request_id = "empty", .receipt = core::Receipt{"Assign", ""}});
  store_.Commit(id, {.request_id = "large", .receipt = core::Receipt{"Eval"}});
  store_.Reopen();
  store_.now += core::Receipt::kLifetime - 1s;
  store_->Sweep(store_.never);
  EXPECT_EQ(store_->FindReceipt(id, "empty", store_.never).value().answer, "");
  EXPECT_EQ(store_->FindReceipt(id, "large", store_.never).value().answer, std::nullopt);
  EXPECT_EQ(store_->FindReceipt(id, "large", store_.never).value().method, "Eval");
  store_.now += 2s;
  EXPECT_FALSE(store_->FindReceipt(id, "empty", store_.never));
  store_.Commit(id, {.request_id = "empty", .receipt = core::Receipt{"Again"}});
  store_->Sweep(store_.never);
  EXPECT_EQ(store_->FindReceipt(id, "empty", store_.never).value().method, "Again");
}

TEST_P(AnyStore, KeepsOnlyTheNewestLongAnswers) {
  const auto id = store_.Create("s");
  store_.Commit(id, {.request_id = "short", .receipt = core::Receipt{"Eval", "1"}});
  for (int i = 0; i <= 256; ++i) {
    store_.now += 1ms;
    store_.Commit(id, {.request_id = std::to_string(i), .receipt = core::Receipt{"Eval", Noise(2000)}});
  }
  EXPECT_EQ(store_->FindReceipt(id, "0", store_.never).value().answer, std::nullopt);
  EXPECT_EQ(store_->FindReceipt(id, "1", store_.never).value().answer, Noise(2000));
  EXPECT_EQ(store_->FindReceipt(id, "short", store_.never).value().answer, "1");
}

TEST_P(AnyStore, KeepsBlobsOfAnySizeHoweverTheyAreWritten) {
  const auto id = store_.Create("s");
  for (const std::size_t size : {std::size_t{0}, std::size_t{1}, kMiB - 1, kMiB, kMiB + 1, 3 * kMiB + 7}) {
    const std::string bytes = Noise(size);
    const auto all = std::as_bytes(std::span(bytes));
    const auto in_parts = store_->NewBlob(store_.resources);
    const auto in_memory = core::WriteBlobToMemory(store_.resources);
    for (const auto part : {all.first(size / 5), all.subspan(size / 5)}) {
      in_parts->Append(part);
      in_memory->Append(part);
    }
    store_.Put(id, {{.kind = 1, .blobs = {store_.BlobOf(bytes), in_parts->Finish(), in_memory->Finish()}}});
    store_->Sweep(store_.never);
    EXPECT_TRUE(store_.Read(id).at("1/") == fmt::format("|{0}|{0}|{0}", bytes)) << size;
  }
}

TEST_P(AnyStore, ABlobLastsWhileItIsHeldOrUsed) {
  const auto id = store_.Create("s");
  auto blob = store_.BlobOf("bytes");
  store_->Sweep(store_.never);
  store_.Put(id, {{.kind = 1, .key = "a", .blobs = {blob}}});
  store_.Put(id, {{.kind = 1, .key = "a", .erased = true}});
  store_->Sweep(store_.never);
  EXPECT_EQ(store_.BytesOf(*blob), "bytes");

  store_.Put(id, {{.kind = 1, .key = "b", .blobs = {blob}}, {.kind = 1, .key = "c", .blobs = {blob}}});
  store_.Commit(id, {.replaces_all = true,
                     .records = {{.kind = 1, .key = "b", .blobs = {blob}}, {.kind = 1, .key = "c", .blobs = {blob}}}});
  blob.reset();
  store_.Put(id, {{.kind = 1, .key = "b", .erased = true}});
  store_.Reopen();
  store_.now += 24h;
  store_->Sweep(store_.never);
  EXPECT_THAT(store_.Read(id), ElementsAre(Pair("1/c", "|bytes")));
}

TEST_P(AnyStore, AReaderSeesWholeCommitsOnly) {
  const auto id = store_.Create("s");
  const auto put_pair = [&](int value) {
    const std::string text = std::to_string(value);
    store_.Put(id, {{.kind = 1, .key = "a", .message = text}, {.kind = 1, .key = "b", .message = text}});
  };
  put_pair(0);
  std::atomic<bool> done = false;
  const std::jthread writer([&] {
    for (int value = 1; value <= 200; ++value) put_pair(value);
    done = true;
  });
  while (!done) {
    const StoreFixture::Contents contents = store_.Read(id);
    ASSERT_EQ(contents.at("1/a"), contents.at("1/b"));
  }
}

}  // namespace
}  // namespace tensord::testing
