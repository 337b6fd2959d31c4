// Any replica serves any durable session as a single server would.

#include <gmock/gmock.h>

#include <future>
#include <numeric>
#include <set>
#include <thread>

#include "tests/access/secrets.h"
#include "tests/client/matchers.h"
#include "tests/replicas/replica.h"
#include "tests/support/postgres_server.h"

namespace tensord::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> SessionNames(const Replica& replica) {
  std::vector<std::string> names;
  for (const SessionInfo& session : replica.client.ListSessions()) names.push_back(session.name);
  return names;
}

class Replicas : public ::testing::Test {
 protected:
  PostgresServer database_;
  Replica a_{database_.url()};
  Replica b_{database_.url(), {"--store-connections=4"}};
};

TEST_F(Replicas, ShareATracedModel) {
  const Dataset data{.x = {"ones((1, 2))"}, .y = {"[[0.0]]"}};
  b_->CreateVariable("0", {.name = "n"});
  EXPECT_EQ(a_->LoadModel("tests/data/traced/format-1.tensord", {.name = "m"}).TrainOnBatch(data).at("loss"), 12.25);
  EXPECT_EQ(b_->LookupModel("m").Evaluate(data).at("mae"), 0.875);
  EXPECT_EQ(Replica(database_.url())->Eval("m([[1, 1]])").Item<float>(), 0.875);
  a_->Release({"m"});
  EXPECT_EQ(b_->Eval("n").Item<int>(), 0);
  EXPECT_ERROR(b_->LookupModel("m"), NOT_FOUND, "'m'");
}

TEST_F(Replicas, SeeEachOthersWritesAtOnce) {
  a_->CreateVariable("0", {.name = "n"});
  b_->Define("n * 2", "twice");
  for (int i = 1; i <= 50; ++i) {
    (i % 3 == 0 ? a_ : b_)->Assign("n", std::to_string(i));
    ASSERT_EQ((i % 3 == 0 ? b_ : a_)->Eval("twice").Item<int>(), 2 * i);
  }
  a_->Release({"n"});
  a_->UpdateConfig({.epsilon = 0.5});
  EXPECT_ERROR(b_->Eval("n"), NOT_FOUND, "'n'");
  EXPECT_EQ(b_->Eval("twice").Item<int>(), 100);
  EXPECT_EQ(b_->GetConfig().epsilon, 0.5);
}

TEST_F(Replicas, LoseNoUpdateAndRepeatNoUid) {
  constexpr int kWriters = 8;
  constexpr int kRounds = 25;
  a_->CreateVariable("zeros(20000, 'int32')", {.name = "n"});  // Large enough to be a blob.
  std::vector<std::future<std::vector<std::int64_t>>> writers;
  for (int i = 0; i < kWriters; ++i) {
    writers.push_back(std::async(std::launch::async, [&replica = i % 2 == 0 ? a_ : b_] {
      std::vector<std::int64_t> uids;
      for (int round = 0; round < kRounds; ++round) {
        const int before = replica->EvalAll({"n[0]"}, {}, {{"n", "n + 1"}})[0].Item<int>();
        EXPECT_GT(replica->Eval("min(n)").Item<int>(), before);
        uids.push_back(replica->GetUid("layer"));
      }
      return uids;
    }));
  }
  std::set<std::int64_t> uids;
  for (auto& writer : writers) std::ranges::copy(writer.get(), std::inserter(uids, uids.end()));
  EXPECT_EQ(uids.size(), kWriters * kRounds);
  EXPECT_EQ(*uids.rbegin(), kWriters * kRounds);
  EXPECT_EQ(b_->Eval("max(n)").Item<int>(), kWriters * kRounds);
  EXPECT_EQ(a_.server.Metric("tensord_store_failures_total") + b_.server.Metric("tensord_store_failures_total"), 0);
}

TEST_F(Replicas, TellASessionMadeAnewOrClearedFromTheOldOne) {
  Session first = a_.client.CreateSession({.name = "s"});
  const Session seen = b_.client.AttachSession("s");
  const Tensor old = seen.CreateVariable("1", {.name = "w"});
  EXPECT_ERROR(b_.client.CreateSession({.name = "s"}), ALREADY_EXISTS, "'s'");
  first.Delete();
  const Session second = a_.client.CreateSession({.name = "s"});
  second.CreateVariable("2", {.name = "w"});
  EXPECT_ERROR(seen.Eval(old), FAILED_PRECONDITION, "stale");
  const Tensor current = seen.Lookup("w");
  EXPECT_EQ(current.Item<int>(), 2);

  second.Clear();
  second.CreateVariable("3", {.name = "v"});
  EXPECT_ERROR(seen.Eval(current), FAILED_PRECONDITION, "stale");
  EXPECT_ERROR(seen.Eval("w"), NOT_FOUND, "'w'");
  EXPECT_EQ(seen.Eval("v").Item<int>(), 3);
  second.GetUid();
  seen.Clear();
  EXPECT_THAT(second.Describe().tensors, IsEmpty());
}

TEST_F(Replicas, FreeTheMemoryOfWhatAnotherDeleted) {
  Session session = a_.client.CreateSession({.name = "s"});
  b_.client.AttachSession("s").CreateVariable("ones(100)");
  EXPECT_EQ(b_.server.Metric("tensord_variables"), 1);
  session.Delete();
  EXPECT_TRUE(Eventually([&] { return b_.server.Metric("tensord_variables") == 0; }));
  EXPECT_ERROR(b_.client.AttachSession("s").GetUid(), NOT_FOUND, "no session 's'");
}

TEST_F(Replicas, ExpireASessionOnlyOnceNoneUsesIt) {
  const Session session = a_.client.CreateSession({.name = "s", .idle_timeout = 1s});
  session.CreateVariable("1", {.name = "w"});
  for (const auto end = std::chrono::steady_clock::now() + 4s; std::chrono::steady_clock::now() < end;) {
    b_.client.AttachSession("s").GetConfig();
    std::this_thread::sleep_for(50ms);
  }
  EXPECT_EQ(session.Eval("w").Item<int>(), 1);
  EXPECT_TRUE(Eventually([&] { return SessionNames(b_).size() == 1; }));
  EXPECT_ERROR(session.Eval("w"), NOT_FOUND, "expired");
}

TEST_F(Replicas, KeepEphemeralSessionsToThemselves) {
  const Session ephemeral = a_.client.CreateSession({.name = "e", .ephemeral = true});
  ephemeral.CreateVariable("1", {.name = "w"});
  EXPECT_ERROR(b_.client.AttachSession("e").Eval("w"), NOT_FOUND, "ephemeral and belong to another server");
  const Session durable = b_.client.CreateSession({.name = "d"});
  EXPECT_ERROR(a_.client.CreateSession({.name = "d", .ephemeral = true}), ALREADY_EXISTS, "'d'");
  EXPECT_THAT(SessionNames(a_), ElementsAre("d", "default", "e"));
  EXPECT_THAT(SessionNames(b_), ElementsAre("d", "default"));

  const Session namesake = b_.client.CreateSession({.name = "e"});
  namesake.CreateVariable("2", {.name = "w"});
  EXPECT_EQ(ephemeral.Eval("w").Item<int>(), 1);
  EXPECT_THAT(SessionNames(a_), ElementsAre("d", "default", "e"));
  a_.client.AttachSession("e").Delete();
  EXPECT_EQ(a_.client.AttachSession("e").Eval("w").Item<int>(), 2);
}

TEST_F(Replicas, ShareLargeTensorsFilesAndCheckpoints) {
  std::vector<std::int32_t> numbers(3'000'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Array large({std::ssize(numbers)}, numbers);
  b_->GetConfig();  // So that it has to catch up.
  a_->CreateVariable(large, {.name = "w"});
  EXPECT_TRUE(b_->Eval("w") == large);

  const Secrets files;
  a_->UploadFile(files.Write("sent", std::string(large.bytes())), "f");
  b_->DownloadFile("f", files / "received");
  EXPECT_TRUE(ReadWholeFile(files / "received") == large.bytes());

  b_->CreateObject({{"w", "w"}}, "model");
  Checkpoint(a_->AsObject("model")).Write("saved", {.storage = Storage::kSession});
  b_->Assign("w", "w * 0");
  Checkpoint(b_->AsObject("model")).Read("saved", {.storage = Storage::kSession}).AssertConsumed();
  EXPECT_TRUE(a_->Eval("w") == large);

  Checkpoint(a_->CreateObject({}, "later")).Read("saved", {.storage = Storage::kSession});
  a_->DeleteFiles({"saved.index", "saved.data-00000-of-00001"});
  b_->AsObject("later").AddVariable("w", {.shape = large.shape(), .dtype = DType::kInt32});
  EXPECT_TRUE(a_->Eval("later['w']") == large);
}

TEST_F(Replicas, CatchUpWithASessionThatFillsMostOfTheirMemory) {
  const Replica small(database_.url(), {"--session-memory-limit=12MiB"});
  a_->CreateVariable("ones(2000000)", {.name = "w"});
  EXPECT_EQ(small->Eval("w[-1]").Item<int>(), 1);
  a_->Assign("w", "w + 1");
  EXPECT_EQ(small->Eval("w[-1]").Item<int>(), 2);
  a_->Assign("w", "w + 1");
  database_.Sql("DELETE FROM changes");
  EXPECT_EQ(small->Eval("w[-1]").Item<int>(), 3);
}

TEST(ReplicasStartedTogether, SetUpOneSchemaAndShareATenantsLimits) {
  const PostgresServer database;
  const std::vector<std::string> flags{"--max-tenant-sessions=4", "--max-tenant-names=5"};
  const std::array<Replica, 3> replicas{Replica(database.url(), flags), Replica(database.url(), flags),
                                        Replica(database.url(), flags)};
  std::atomic<int> sessions = 0;
  std::atomic<int> names = 0;
  const auto count = [](std::atomic<int>& successes, const std::function<void()>& action) {
    const std::string error = ErrorOf(action);
    if (!error.starts_with("RESOURCE_EXHAUSTED")) {
      EXPECT_EQ(error, "no error");
      ++successes;
    }
  };
  std::vector<std::jthread> callers;
  for (const Replica& replica : replicas) {
    callers.emplace_back([&] {
      std::vector<std::string> own{"default"};
      for (int i = 0; i < 4; ++i) {
        count(sessions, [&] {
          Session session = replica.client.CreateSession();
          session.Detach();
          own.push_back(session.name());
        });
      }
      for (int i = 0; i < 6; ++i) count(names, [&] { replica.client.AttachSession(own.back()).CreateVariable("1"); });
    });
  }
  callers.clear();
  EXPECT_EQ(sessions, 3);
  EXPECT_EQ(names, 5);
  EXPECT_EQ(database.Sql("SELECT count(*) FROM tensord_format"), "1");
}

}  // namespace
}  // namespace tensord::testing
