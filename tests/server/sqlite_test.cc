// What only the SQLite store can show: its files.

#include <gmock/gmock.h>

#include <filesystem>

#include "core/base/error.h"
#include "server/stores/schema.h"
#include "server/stores/sqlite_connection.h"
#include "server/stores/sqlite_database.h"
#include "tests/server/power_cut.h"
#include "tests/server/store_fixture.h"
#include "tests/support/scratch_folder.h"

namespace tensord::testing {
namespace {

namespace fs = std::filesystem;

StoreFixture::Opener In(const ScratchFolder& folder) {
  return [&] { return server::OpenSqlite(folder.path()); };
}

class SqliteStore : public ::testing::Test {
 protected:
  server::SqliteConnection Outsider() const { return server::SqliteConnection(folder_ / "tensord.sqlite"); }

  ScratchFolder folder_;
  StoreFixture store_{In(folder_)};
};

TEST(SqlitePowerCut, LosesNothingThatWasCommitted) {
  const ScratchFolder live;
  const ScratchFolder survivors;
  const PowerCutRecorder recorder(survivors.path());
  StoreFixture store(In(live));
  const auto id = store.Create("s");
  for (unsigned step = 0; step < 12; ++step) {
    core::Record record{.kind = 1, .key = std::to_string(step % 5), .message = std::to_string(step)};
    if (step % 2 == 1) record.blobs = {store.BlobOf(Noise(step * 150'000, step))};
    store.Put(id, {record});
    store->Sweep(store.never);

    const ScratchFolder after_the_cut;
    fs::copy(survivors.path(), after_the_cut.path());
    ASSERT_TRUE(StoreFixture(In(after_the_cut)).Read(id) == store.Read(id)) << step;
  }
}

TEST_F(SqliteStore, RefusesASecondOwner) {
  EXPECT_THAT(In(folder_), ThrowsError(core::Code::kFailedPrecondition, "in use by another tensord"));
}

TEST_F(SqliteStore, RefusesANewerFormatByName) {
  store_.Close();
  Outsider().Execute("UPDATE tensord_format SET version = 99, written_by = '7.0.0'");
  EXPECT_THAT(In(folder_), ThrowsError(core::Code::kFailedPrecondition, "store format 99, from tensord 7.0.0"));
}

TEST(SqliteStoreOfAnEarlierFormat, IsMigratedUnlessItIsOnlyRead) {
  const ScratchFolder folder;
  fs::copy("tests/data/stores/format-1", folder.path());
  const auto format = [&] {
    return server::SqliteConnection(folder / "tensord.sqlite").QueryInteger("SELECT version FROM tensord_format");
  };
  server::OpenSqlite(folder.path(), server::EarlierFormat::kKeep);
  EXPECT_EQ(format(), 1);
  server::OpenSqlite(folder.path());
  EXPECT_EQ(format(), server::kStoreFormat);
}

TEST_F(SqliteStore, SweepsAReceiptWithItsSecondRow) {
  store_.Commit(store_.Create("s"), {.request_id = "r", .receipt = core::Receipt{}});
  store_.now += core::Receipt::kLifetime + std::chrono::seconds(1);
  store_->Sweep(store_.never);
  EXPECT_EQ(Outsider().QueryInteger("SELECT (SELECT count(*) FROM receipts) + count(*) FROM applied_requests"), 0);
}

TEST_F(SqliteStore, NoticesADamagedRecordOrChunk) {
  const auto small = store_.Create("small");
  const auto large = store_.Create("large");
  store_.Put(small, {{.kind = 1, .key = "w", .message = "right"}});
  store_.Put(large, {{.kind = 1, .blobs = {store_.BlobOf(Noise(3'000'000))}}});
  Outsider().ExecuteScript(
      "UPDATE records SET message = 'wrong' WHERE message = CAST('right' AS BLOB);"
      "UPDATE chunks SET data = zeroblob(length(data)) WHERE number = 1");
  EXPECT_THAT([&] { store_.Read(small); }, ThrowsError(core::Code::kDataLoss, "'w'"));
  EXPECT_THAT([&] { store_.Read(large); }, ThrowsError(core::Code::kDataLoss, "chunk 1"));
}

TEST_F(SqliteStore, GivesBackTheRoomOfWhatIsDeletedOrAbandoned) {
  constexpr std::uintmax_t kMiB = 1 << 20;
  const std::string bytes = Noise(12 * kMiB);
  const auto id = store_.Create("s");
  store_.Put(id, {{.kind = 1, .blobs = {store_.BlobOf(bytes), store_.BlobOf(bytes), store_.BlobOf(bytes)}}});
  store_->NewBlob(store_.resources)->Append(std::as_bytes(std::span(bytes)));
  EXPECT_GT(fs::file_size(folder_ / "tensord.sqlite"), 48 * kMiB);
  store_->Delete(id, "", store_.never);
  store_.Reopen();
  store_->Sweep(store_.never);
  EXPECT_EQ(Outsider().QueryInteger("SELECT count(*) FROM chunks"), 0);
  EXPECT_LT(fs::file_size(folder_ / "tensord.sqlite"), 18 * kMiB);
}

}  // namespace
}  // namespace tensord::testing
