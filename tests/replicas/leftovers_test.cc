// A migration removes what dead clients left under hidden names, and nothing that a user's name leads to.

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/replicas/replica.h"
#include "tests/support/postgres_server.h"

namespace tensord::testing {
namespace {

class Leftovers : public ::testing::Test {
 protected:
  Leftovers() { std::filesystem::copy("tests/data/stores/leftovers", folder_.path()); }

  static void ExpectOnlyWhatUsersNamed(const Client& client) {
    const std::vector<SessionInfo> listed = client.ListSessions();  // As stored, since none is loaded yet.
    EXPECT_EQ(listed.at(1).name_count + listed.at(1).variable_bytes, 0);
    const Session session = client.DefaultSession();
    const SessionDescription described = session.Describe();
    EXPECT_EQ(listed.at(0).variable_bytes, described.info.variable_bytes);
    EXPECT_EQ(described.info.name_count, 7);
    EXPECT_EQ(described.info.variable_count, 6);
    EXPECT_THAT(described.objects, ::testing::ElementsAre("holder", "model", "waiting"));
    EXPECT_EQ(session.Eval("y[1] + f()[0] + holder['kept'][0] + _tensord_mine").Item<int>(), 22 + 200 + 7 + 3);
    session.AsObject("waiting").AddVariable("kernel", {.shape = Shape{2}});
    EXPECT_EQ(session.Eval("waiting['kernel'][0] + model['kernel'][1]").Item<int>(), 5 + 6) << "a restore still waits";
  }

  static constexpr const char* kSumsAreRight =
      "SELECT count(*) FROM tenants WHERE (names, stored_bytes) = (SELECT sum(names), sum(stored_bytes) FROM sessions) "
      "AND stored_bytes < 80000";
  static constexpr const char* kLargeChunks = "SELECT count(*) FROM chunks WHERE length(data) = 80000";

  ScratchFolder folder_;
};

TEST_F(Leftovers, GoWhenAnSqliteStoreIsOpened) {
  const auto sql = [&](const char* query) { return RunCommand({"sqlite3", folder_ / "tensord.sqlite", query}).out; };
  ASSERT_EQ(sql(kLargeChunks), "1\n");
  const ServerProcess server({"--data-dir=" + folder_.path().string()});
  ExpectOnlyWhatUsersNamed(Client(server.address()));
  EXPECT_EQ(sql(kSumsAreRight), "1\n");
  EXPECT_TRUE(Eventually([&] { return sql(kLargeChunks) == "0\n"; }));
}

TEST_F(Leftovers, GoWhenItIsImported) {
  const PostgresServer database;
  const ProcessResult imported =
      RunCommand(ServerCommand({"--store=" + database.url(), "--import-from=" + folder_.path().string()}));
  ASSERT_EQ(imported.status, 0) << imported.err;
  EXPECT_EQ(database.Sql(kSumsAreRight), "1");
  EXPECT_EQ(database.Sql(std::string(kLargeChunks) + " AND blob NOT IN (SELECT blob FROM loose_blobs)"), "0");
  ExpectOnlyWhatUsersNamed(Replica(database.url()).client);
}

}  // namespace
}  // namespace tensord::testing
