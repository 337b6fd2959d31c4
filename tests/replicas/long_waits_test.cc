// A write that takes long, and a database that does.

#include <gmock/gmock.h>

#include <future>
#include <optional>

#include "tests/client/matchers.h"
#include "tests/client/models.h"
#include "tests/replicas/replica.h"
#include "tests/support/postgres_server.h"

namespace tensord::testing {
namespace {

using namespace std::chrono_literals;

TEST(LongEpoch, HoldsBackNeitherVacuumNorOtherSessions) {
  struct Enough {};
  const PostgresServer database;
  const Replica replica(database.url(), {"--store-connections=4"});
  const Session writer = replica.client.CreateSession();
  const auto look_around = [&](const FitProgress& progress) {
    EXPECT_FALSE(progress.committed);
    EXPECT_EQ(writer.GetUid(), 1);
    const std::string since = "'" + database.Sql("SELECT now()") + "'";
    EXPECT_TRUE(Eventually(
        [&] { return database.Sql("SELECT count(*) FROM pg_stat_activity WHERE xact_start < " + since) == "0"; }));
    EXPECT_EQ(database.Sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1"), "1");
    throw Enough();
  };
  const Dataset endless{.x = {"ones((20000000, 1))"}, .y = {"ones((20000000, 1))"}};
  EXPECT_THROW(Summing(replica.session).Fit(endless, {.batch_size = 1, .shuffle = false, .progress = look_around}),
               Enough);
}

// One replica is in the middle of a write and another of a load, and both wait for a table.
class WaitingOnTheDatabase : public ::testing::Test {
 protected:
  WaitingOnTheDatabase() {
    writer_->CreateVariable("1", {.name = "w"});
    blocker_.emplace(database_, "LOCK records");
    write_ = std::async(std::launch::async, [&] { return ErrorOf([&] { writer_->Assign("w", "w + 1"); }); });
    load_ = std::async(std::launch::async, [&] { return ErrorOf([&] { reader_->Eval("w"); }); });
    EXPECT_TRUE(Eventually([&] { return database_.CountWaitingForLocks() == 2; }));
  }

  PostgresServer database_;
  Replica writer_{database_.url()};
  Replica reader_{database_.url()};
  std::future<std::string> write_;
  std::future<std::string> load_;
  std::optional<OpenTransaction> blocker_;
};

TEST_F(WaitingOnTheDatabase, GoesOnWhileThatIsAlive) {
  EXPECT_EQ(write_.wait_for(12s), std::future_status::timeout) << "longer than a frozen one is given";
  blocker_.reset();
  EXPECT_EQ(write_.get(), "no error");
  EXPECT_EQ(load_.get(), "no error");
}

TEST_F(WaitingOnTheDatabase, EndsAsUnavailableIfThatFreezes) {
  database_.Freeze();
  EXPECT_ERROR(writer_->GetUid(), UNAVAILABLE, "PostgreSQL");
  EXPECT_THAT(write_.get(), IsError("UNAVAILABLE", "has not answered"));
  EXPECT_THAT(load_.get(), IsError("UNAVAILABLE", "has not answered"));

  database_.Thaw();
  blocker_.reset();
  EXPECT_TRUE(Eventually([&] { return ErrorOf([&] { writer_->Assign("w", "w + 10"); }) == "no error"; }));
  EXPECT_TRUE(
      Eventually([&] { return ErrorOf([&] { EXPECT_EQ(reader_->Eval("w").Item<int>(), 11); }) == "no error"; }));
}

}  // namespace
}  // namespace tensord::testing
