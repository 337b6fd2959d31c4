// What operators do to the database: lose it, restore it, and move to it.

#include <gmock/gmock.h>

#include <filesystem>
#include <utility>

#include "tests/client/matchers.h"
#include "tests/replicas/replica.h"
#include "tests/support/postgres_server.h"

namespace tensord::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Database : public ::testing::Test {
 protected:
  ProcessResult Import(const std::string& folder) const {
    return RunCommand(ServerCommand({"--store=" + database_.url(), "--import-from=" + folder}));
  }

  PostgresServer database_;
  ScratchFolder folder_;
};

TEST_F(Database, MayGoAwayAndComeBack) {
  const Replica replica(database_.url());
  replica->CreateVariable("1", {.name = "w"});
  const Session ephemeral = replica.client.CreateSession({.ephemeral = true});
  ASSERT_TRUE(Eventually([&] { return replica.StatusOf("/readyz") == 200; }));
  database_.Crash();

  EXPECT_ERROR(replica->Eval("w"), UNAVAILABLE, "UNAVAILABLE: the PostgreSQL store is unavailable");
  EXPECT_ERROR(replica->Assign("w", "2"), UNAVAILABLE, "PostgreSQL");
  EXPECT_EQ(ephemeral.CreateVariable("3").Item<int>(), 3);
  EXPECT_EQ(replica.StatusOf("/readyz"), 200);
  EXPECT_GE(replica.server.Metric("tensord_store_failures_total"), 2);

  const Replica late(database_.url());
  EXPECT_ERROR(late->Eval("w"), UNAVAILABLE, "PostgreSQL");
  EXPECT_EQ(late.StatusOf("/healthz"), 200);
  EXPECT_EQ(late.StatusOf("/readyz"), 503);

  database_.Start();
  EXPECT_TRUE(Eventually([&] { return late.StatusOf("/readyz") == 200; }));
  EXPECT_TRUE(Eventually([&] { return ErrorOf([&] { replica->Assign("w", "w + 10"); }) == "no error"; }));
  EXPECT_EQ(late->Eval("w").Item<int>(), 11);
  EXPECT_THAT(replica.server.log() + late.server.log(), Not(HasSubstr(PostgresServer::kPassword)));
}

TEST_F(Database, ThatRefusesThePasswordKeepsAServerUnready) {
  const Replica replica(database_.url("mistaken"));
  EXPECT_ERROR(replica->GetConfig(), UNAVAILABLE, "password authentication failed");
  EXPECT_TRUE(Eventually([&] { return replica.server.log().find("authentication failed") != std::string::npos; }));
  EXPECT_EQ(replica.StatusOf("/readyz"), 503);
  EXPECT_THAT(replica.server.log(), Not(HasSubstr("mistaken")));
}

TEST(DatabaseUrl, ThatIsMalformedIsRefusedWithoutBeingShown) {
  for (const std::string rest : {"u:se%cret@127.0.0.1", "u:se@cret@127.0.0.1", "u:se/cret@127.0.0.1/d", "u:secret"}) {
    const ProcessResult result = RunCommand(ServerCommand({"--store=postgres://" + rest}));
    EXPECT_EQ(result.status, 2) << rest;
    EXPECT_THAT(result.err, ::testing::AllOf(HasSubstr("percent-encode"), Not(HasSubstr("cret"))));
  }
}

TEST(DatabaseUrl, ThatLibpqRejectsIsExplainedInItsWords) {
  const ReservedPort port;
  const std::string place = port.address() + "/d";
  for (const auto& [rest, words] : std::vector<std::pair<std::string, std::string>>{
           {"u:secret@" + place + "?sslmod=require", R"(invalid URI query parameter: "sslmod")"},
           {"u:secret@" + place + "?sslmode", "missing key/value separator"},
           {"u:secret@[" + place, R"(looking for matching "]")"},
           {"u:se%cret@" + place, "invalid percent-encoded token"},
           {"127.0.0.1:se%cret", "invalid percent-encoded token"},
           {"127.0.0.1:se/?cret@" + place, "missing key/value separator"},
           {place + "?password=se&cret=1", "invalid URI query parameter"},
           {"[" + place + "?password=secret", R"(looking for matching "]")"}}) {
    const ProcessResult result = RunCommand(ServerCommand({"--store=postgres://" + rest}));
    EXPECT_EQ(result.status, 2) << rest;
    EXPECT_THAT(result.err, ::testing::AllOf(HasSubstr(words), Not(HasSubstr("cret"))));
  }
}

TEST_F(Database, RestoredFromABackupIsWhatRunningReplicasServe) {
  const Replica a(database_.url());
  const Replica b(database_.url());
  a->CreateVariable("ones(100000)", {.name = "w"});
  a->CreateVariable("1", {.name = "v"});
  Session old = a.client.CreateSession({.name = "s"});
  old.CreateVariable("1", {.name = "old"});
  database_.Run("pg_dump", {"--format=custom", "--file=" + folder_ / "backup"});

  a->Assign("w", "w + 1");
  old.Delete();
  const Session anew = a.client.CreateSession({.name = "s"});
  anew.CreateVariable("2", {.name = "anew"});
  database_.Run("pg_restore", {"--clean", "--if-exists", "--single-transaction", folder_ / "backup"});

  b->Assign("v", "5");  // The session has now had as many commits as `a` remembers.
  EXPECT_EQ(a->Eval("w[0] + v").Item<int>(), 6);
  EXPECT_EQ(anew.Eval("old").Item<int>(), 1);
  EXPECT_ERROR(anew.Eval("anew"), NOT_FOUND, "'anew'");
  a->Assign("w", "w + 2");
  EXPECT_EQ(b.client.CreateSession().CreateVariable("7").Item<int>(), 7);
  EXPECT_EQ(b->Eval("w[-1]").Item<int>(), 3);
}

TEST_F(Database, TakesOverAnSqliteStoreOnce) {
  EXPECT_THAT(Import(folder_.path()).err, HasSubstr("there is no"));
  std::filesystem::copy("tests/data/stores/format-1", folder_.path());
  const Replica replica(database_.url());
  EXPECT_EQ(replica->GetConfig().floatx, DType::kFloat32);

  const ProcessResult imported = Import(folder_.path());
  ASSERT_EQ(imported.status, 0) << imported.err;
  EXPECT_THAT(imported.err, HasSubstr("imported 2 session(s)"));
  EXPECT_EQ(replica->GetConfig().floatx, DType::kFloat64);
  EXPECT_EQ(replica->GetUid("layer"), 3);
  EXPECT_EQ(replica->Eval("sum(chunked == arange(20000) % 10)").Item<int>(), 20000);
  EXPECT_EQ(replica.client.AttachSession("second").Eval("w").Item<double>(), 2.5);
  Checkpoint(replica->AsObject("copy")).Read("run/ckpt-1", {.storage = Storage::kSession});
  EXPECT_EQ(replica->Eval("copy['model']['bias'][1]").Item<int>(), 60);
  const Session third = replica.client.CreateSession();
  EXPECT_EQ(database_.Sql("SELECT sessions FROM tenants"), "3");

  const ProcessResult again = Import(folder_.path());
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.err, HasSubstr("already holds 3 session(s)"));
  EXPECT_EQ(replica->GetUid("layer"), 4);
}

}  // namespace
}  // namespace tensord::testing
