// Replicas behind a real PgBouncer.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <thread>

#include "tests/client/matchers.h"
#include "tests/replicas/replica.h"
#include "tests/support/postgres_server.h"

namespace tensord::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Pooler, AtItsDefaultsLetsThreeBusyReplicasWrite) {
  constexpr int kWritersPerReplica = 12;
  const PostgresServer database;
  const PgBouncer pooler(database);
  const std::array<Replica, 3> replicas{Replica(pooler.url()), Replica(pooler.url()), Replica(pooler.url())};
  std::vector<Session> sessions;
  for (int i = 0; i < 3 * kWritersPerReplica; ++i) {
    sessions.push_back(replicas[i / kWritersPerReplica].client.CreateSession());
  }
  std::vector<std::atomic<int>> writes(sessions.size());
  std::vector<std::jthread> writers;
  const auto start_writers = [&](int count) {
    while (std::ssize(writers) < count) {
      writers.emplace_back([&, i = writers.size()](const std::stop_token& stop) {
        while (!stop.stop_requested() && !HasFailure()) {
          EXPECT_EQ(ErrorOf([&] { EXPECT_EQ(sessions[i].GetUid(), ++writes[i]); }), "no error");
        }
      });
    }
  };

  {
    // The first two take the whole pool, and never stop wanting it.
    const OpenTransaction blocker(database, "LOCK records");
    start_writers(2 * kWritersPerReplica);
    const std::string in_use = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'tensord'";
    ASSERT_TRUE(Eventually([&] { return database.Sql(in_use) == "20"; }));
  }
  start_writers(3 * kWritersPerReplica);
  EXPECT_TRUE(
      Eventually([&] { return HasFailure() || std::ranges::all_of(writes, [](int done) { return done > 3; }); }));
  for (std::jthread& writer : writers) writer.request_stop();
}

TEST(Pooler, ThatIsFullIsNamedAsTheCause) {
  constexpr int kPool = 4;
  const PostgresServer database;
  const PgBouncer pooler(database, "default_pool_size = " + std::to_string(kPool));
  const Replica replica(pooler.url());
  EXPECT_EQ(replica->GetUid(), 1);
  {
    std::list<Subprocess> others;
    for (int i = 0; i < kPool; ++i) {
      others.emplace_back(database.Command("psql", {"--dbname=" + pooler.url(), "--command=SELECT pg_sleep(600)"}));
    }
    const std::string sleepers = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    ASSERT_TRUE(Eventually([&] { return database.Sql("SELECT count(*) " + sleepers) == std::to_string(kPool); }))
        << "the replica gives its connections back";
    EXPECT_THAT(ErrorOf([&] { replica->GetUid(); }),
                ::testing::AllOf(IsError("UNAVAILABLE", "pool is full"), Not(HasSubstr("DNS"))));
  }
  EXPECT_TRUE(Eventually([&] { return ErrorOf([&] { EXPECT_EQ(replica->GetUid(), 2); }) == "no error"; }));
}

TEST(Pooler, InAnotherModeIsRefusedAtStart) {
  const PostgresServer database;
  for (const char* settings : {"pool_mode = transaction", "pool_mode = statement",
                               "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2"}) {
    const PgBouncer pooler(database, settings);
    const ProcessResult result = RunCommand(ServerCommand({"--store=" + pooler.url()}));
    EXPECT_EQ(result.status, 1) << settings;
    EXPECT_THAT(result.err, HasSubstr("pool_mode = session"));
  }
}

}  // namespace
}  // namespace tensord::testing
