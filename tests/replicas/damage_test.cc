// Rows that PostgreSQL has lost or changed, or that an imported store had.

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/client/matchers.h"
#include "tests/replicas/replica.h"
#include "tests/support/postgres_server.h"

namespace tensord::testing {
namespace {

class DamagedDatabase : public ::testing::Test {
 protected:
  // Gives a new session as `behind_` sees it. That replica has loaded it, and then missed three commits.
  Session MakeAndFallBehind() {
    Session session = ahead_.client.CreateSession();
    session.Detach();
    session.CreateVariable("1", {.name = "small"});
    session.CreateVariable("ones(20000)", {.name = "large"});
    session.CreateVariable("1", {.name = "gone"});
    Session seen = behind_.client.AttachSession(session.name());
    seen.Eval("small");
    session.Assign("small", "2");
    session.Assign("large", "large + 2");
    session.Release({"gone"});
    id_ = database_.Sql("SELECT max(id) FROM sessions");
    return seen;
  }

  // Deletes that row among the session's in `table`, and says whether there was one.
  bool DeleteRow(const std::string& table, const std::string& column, int row) {
    return !database_
                .Sql("DELETE FROM " + table + " WHERE ctid = (SELECT ctid FROM " + table + " WHERE " + column + " = " +
                     id_ + " ORDER BY ctid OFFSET " + std::to_string(row) + " LIMIT 1) RETURNING 1")
                .empty();
  }

  static std::string Check(const Session& session) {
    return ErrorOf([&] {
      EXPECT_EQ(session.Eval("small * 10 + large[-1]").Item<int>(), 23);
      EXPECT_EQ(session.Describe().tensors.size(), 2);
    });
  }

  PostgresServer database_;
  Replica ahead_{database_.url()};
  Replica behind_{database_.url()};
  Replica fresh_{database_.url()};
  std::string id_;
};

TEST_F(DamagedDatabase, ALostRowOfTheChangeLogCostsOnlyAFullLoad) {
  int row = 0;
  for (Session seen = MakeAndFallBehind(); DeleteRow("changes", "session", row); seen = MakeAndFallBehind()) {
    EXPECT_EQ(Check(seen), "no error") << row;
    ++row;
  }
  EXPECT_GT(row, 10);
}

TEST_F(DamagedDatabase, ALostRecordIsNotTakenForOneThatWasErased) {
  int noticed_in_catching_up = 0;
  for (const std::string table : {"records", "blob_uses"}) {
    int row = 0;
    for (Session seen = MakeAndFallBehind(); DeleteRow(table, "session", row++); seen = MakeAndFallBehind()) {
      if (const std::string error = Check(seen); error != "no error") {
        EXPECT_THAT(error, IsError("DATA_LOSS", seen.name()));
        ++noticed_in_catching_up;
      }
      EXPECT_ERROR(fresh_.client.AttachSession(seen.name()).GetUid(), DATA_LOSS, "rows found");
    }
  }
  EXPECT_EQ(noticed_in_catching_up, 3) << "both values, and the blob of one";
}

TEST_F(DamagedDatabase, ASessionWhoseRowIsLostOrChangedServesNothingUntilItIsCleared) {
  for (const char* damage : {"DELETE FROM sessions", "UPDATE sessions SET lease_end = 1, names = 99"}) {
    ahead_->CreateVariable("1", {.name = "w"});
    database_.Sql(damage);
    for (const Replica* replica : {&ahead_, &fresh_}) {
      EXPECT_ERROR((*replica)->Eval("w"), DATA_LOSS, "'default'");
      EXPECT_ERROR((*replica)->GetUid(), DATA_LOSS, "'default'");
    }
    fresh_->Clear();
    EXPECT_ERROR(ahead_->Eval("w"), NOT_FOUND, "'w'");
    EXPECT_EQ(database_.Sql("SELECT sessions, names FROM tenants"), "1|0");
  }
}

TEST_F(DamagedDatabase, AnImportCarriesTheEvidenceOfDamage) {
  const ScratchFolder folder;
  std::filesystem::copy("tests/data/stores/format-3", folder.path());
  const ProcessResult damaged =
      RunCommand({"sqlite3", folder / "tensord.sqlite", "DELETE FROM records WHERE session = 1 AND kind = 41"});
  ASSERT_EQ(damaged.status, 0) << damaged.err;
  ASSERT_EQ(RunCommand(ServerCommand({"--store=" + database_.url(), "--import-from=" + folder.path().string()})).status,
            0);
  EXPECT_ERROR(fresh_->GetUid("layer"), DATA_LOSS, "rows found");
  EXPECT_EQ(fresh_.client.AttachSession("second").Eval("w").Item<double>(), 2.5);
}

}  // namespace
}  // namespace tensord::testing
