// Calls that meet a broken connection, a restart or an overload.

#include <atomic>
#include <csignal>
#include <future>
#include <optional>
#include <set>
#include <thread>

#include "tests/client/local_files.h"
#include "tests/client/matchers.h"
#include "tests/client/served.h"
#include "tests/support/constants.h"
#include "tests/support/relay.h"

namespace tensord {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::Eventually;
using testing::Relay;

const ClientOptions kPatient{.retry = {.max_wait = testing::kPatience}};
const ClientOptions kNoRetries{.retry = {.max_wait = 0s}};

// No two chunks are alike.
std::string Bytes(std::int64_t size) {
  std::string bytes;
  for (int i = 0; std::ssize(bytes) < size; ++i) bytes += std::to_string(i) + std::string(1000, ' ');
  bytes.resize(size);
  return bytes;
}

Array BytesArray(std::int64_t size) { return {DType::kUInt8, {size}, Bytes(size)}; }

// Adds one to the variable `count`, and gives its value from before.
Function Counter(const Session& session) {
  const Tensor count = session.CreateVariable(Array(0), {.name = "count"});
  return session.CreateFunction({}, {count}, {{count, count + 1}});
}

class LostAnswers : public ::testing::Test {
 protected:
  testing::ServerProcess server_;
  Relay relay_{server_.address()};
  Client client_{relay_.address(), kPatient};
  Session session_ = client_.CreateSession();
  testing::ScratchFolder folder_;
};

TEST_F(LostAnswers, AWriteIsAppliedOnceAndGetsItsFirstAnswer) {
  const Function step = Counter(session_);
  CallStream stream = step.OpenStream();
  int steps = 0;
  for (const Relay::Break how : {Relay::Break::kHangUp, Relay::Break::kResetStream}) {
    relay_.LoseAnswerAfter(0, how);
    EXPECT_THAT(step.Call(), ElementsAre(Array(steps++)));
    relay_.LoseAnswerAfter(0, how);
    EXPECT_THAT(stream.Call(), ElementsAre(Array(steps++)));
    relay_.LoseAnswerAfter(0, how);
    EXPECT_THAT(session_.EvalAll({"count"}, {}, {{"count", "count + 1"}}), ElementsAre(Array(steps++)));
    relay_.LoseAnswerAfter(0, how);
    EXPECT_EQ(session_.Eval("count"), Array(steps));
  }
  EXPECT_EQ(relay_.breaks(), 8);
}

TEST_F(LostAnswers, SessionsAreCreatedClearedAndDeleted) {
  for (const bool ephemeral : {false, true}) {
    relay_.LoseAnswerAfter();
    Session session = client_.CreateSession({.ephemeral = ephemeral});
    EXPECT_EQ(client_.ListSessions().size(), 3);
    relay_.LoseAnswerAfter();
    session.Delete();
    EXPECT_THROW(session.Delete(), NotFoundError);
  }
  Counter(session_);
  relay_.LoseAnswerAfter();
  session_.Clear();
  EXPECT_EQ(session_.Describe().info.name_count, 0);
  EXPECT_EQ(relay_.breaks(), 5);
}

TEST_F(LostAnswers, ADeletionSparesASessionMadeBeforeItsRepeat) {
  const Client other(server_.address());
  for (const bool ephemeral : {false, true}) {
    Relay relay(server_.address());
    const Client slow(relay.address(), {.retry = {.max_wait = testing::kPatience, .initial_backoff = 1s}});
    Session old = slow.CreateSession({.name = "s", .ephemeral = ephemeral});
    relay.LoseAnswerAfter();
    auto deletion = std::async(std::launch::async, [&] { old.Delete(); });
    ASSERT_TRUE(Eventually([&] { return relay.breaks() == 1; }));
    const Session anew = other.CreateSession({.name = "s"});
    deletion.get();
    EXPECT_EQ(anew.GetUid(), 1);
  }
}

TEST_F(LostAnswers, AWriteWithoutAnIdIsNotRepeated) {
  const Session ephemeral = client_.CreateSession({.ephemeral = true});
  const Function step = Counter(ephemeral);
  relay_.LoseAnswerAfter();
  EXPECT_THROW(step.Call(), UnavailableError);
  relay_.LoseAnswerAfter();
  EXPECT_EQ(ephemeral.Eval("count"), Array(1));
  relay_.LoseAnswerAfter();
  EXPECT_THAT(step.Call({}, {}, {.request_id = "mine"}), ElementsAre(Array(1)));
  EXPECT_EQ(ephemeral.Eval("count"), Array(2));
}

TEST_F(LostAnswers, ThePolicyCanTurnOffIdsOrAllRetries) {
  Relay relay(server_.address());
  {
    const Session no_ids = Client(relay.address(), {.retry = {.generate_request_ids = false}}).DefaultSession();
    relay.LoseAnswerAfter();
    EXPECT_THROW(no_ids.GetUid(), UnavailableError);
  }
  EXPECT_EQ(client_.DefaultSession().GetUid(), 2);
  relay.LoseAnswerAfter(0, Relay::Break::kResetStream);
  EXPECT_ERROR(Client(relay.address(), kNoRetries).ListOps(), UNAVAILABLE, "broke during the call");
  EXPECT_ERROR(Client(relay.address(), {.retry = {.initial_backoff = 0s}}), INVALID_ARGUMENT, "1 ms or more");
}

TEST_F(LostAnswers, LargeValuesAreUploadedStagedAndDownloaded) {
  const Array value = BytesArray(5 * kMebibyte);
  relay_.LoseAnswerAfter();
  const Tensor v = session_.CreateVariable(value);
  relay_.LoseAnswerAfter();
  session_.CreateVariable(value, {.dtype = DType::kInt8});
  EXPECT_EQ(session_.Describe().info.name_count, 2);
  relay_.LoseAnswerAfter(20 * kMebibyte);
  const std::vector<Array> results = session_.EvalAll({v, Zeros({64 * kMebibyte}, "uint8")});
  EXPECT_EQ(results.size(), 2);
  EXPECT_TRUE(results.at(0) == value);
  EXPECT_EQ(relay_.breaks(), 3);
}

TEST_F(LostAnswers, FilesArriveWholeAndProgressCountsEachByteOnce) {
  const std::string bytes = Bytes(12 * kMebibyte);
  WriteText(folder_ / "in", bytes);
  std::int64_t done = 0;
  const auto note = [&](const Progress& progress) { done = progress.done_bytes; };
  relay_.LoseAnswerAfter();
  session_.UploadFile(folder_ / "in", "file", note);
  EXPECT_EQ(done, bytes.size());
  relay_.LoseAnswerAfter(8 * kMebibyte);
  session_.DownloadFile("file", folder_ / "out", note);
  EXPECT_EQ(done, bytes.size());
  EXPECT_TRUE(ReadText(folder_ / "out") == bytes);
  EXPECT_EQ(relay_.breaks(), 2);
}

TEST_F(LostAnswers, ADownloadDoesNotMixTwoVersionsOfAFile) {
  WriteText(folder_ / "old", Bytes(24 * kMebibyte));
  WriteText(folder_ / "new", std::string(24 * kMebibyte, 'n'));
  const Session direct = Client(server_.address()).AttachSession(session_.name());
  direct.UploadFile(folder_ / "old", "file");
  const auto replace = [&](const Progress& progress) {
    if (progress.done_bytes != kMebibyte) return;
    direct.UploadFile(folder_ / "new", "file");
  };
  relay_.LoseAnswerAfter(20 * kMebibyte);
  EXPECT_ERROR(session_.DownloadFile("file", folder_ / "out", replace), ABORTED, "was replaced");
  EXPECT_THAT(NamesIn(folder_.path()), ElementsAre("new", "old"));
}

TEST(Restarts, EachWriteIsAppliedExactlyOnce) {
  constexpr int kThreads = 4;
  const testing::ScratchFolder data;
  std::vector<std::string> flags{"--data-dir=" + data.path().string()};
  std::optional<testing::ServerProcess> server(flags);
  flags.push_back("--listen=" + server->address());
  const Session session = Client(server->address(), kPatient).DefaultSession();
  const Function step = Counter(session);

  std::atomic<int> acknowledged = 0;
  std::atomic<bool> done = false;
  const auto write = [&](bool on_stream) {
    CallStream stream = step.OpenStream();
    std::set<int> seen;
    for (; !done; ++acknowledged) seen.insert((on_stream ? stream.Call() : step.Call()).at(0).Item<int>());
    return seen;
  };
  std::vector<std::future<std::set<int>>> writers(kThreads);
  for (int t = 0; t < kThreads; ++t) writers[t] = std::async(std::launch::async, write, t % 2 == 0);
  for (const int signal : {SIGKILL, SIGTERM, SIGKILL, SIGTERM, SIGKILL, SIGTERM}) {
    server->process().Signal(signal);
    server->process().Wait();
    server.emplace(flags);
    const int goal = acknowledged + 50;
    EXPECT_TRUE(Eventually([&] { return acknowledged > goal; }));
  }
  done = true;

  std::set<int> seen;
  for (auto& writer : writers) seen.merge(writer.get());
  EXPECT_EQ(seen.size(), acknowledged.load());
  EXPECT_EQ(session.Eval("count"), Array(acknowledged.load()));
}

TEST(AnAbsentServer, IsUnavailableOnceThePolicyOrTheTimeoutRunsOut) {
  const std::string address = testing::ServerProcess().address();
  EXPECT_ERROR(Client(address).ListOps(), UNAVAILABLE, "no tensord is serving");
  EXPECT_ERROR(Client(address, {.timeout = 2s, .retry = {.max_wait = 1h}}).ListOps(), UNAVAILABLE, address);
}

class Overloads : public Served {
 protected:
  Overloads() : Served({"--max-calls=1", "--max-streams=1"}) {}

  double Refused(const std::string& reason) const {
    return server_.Metric("tensord_refused_calls_total{reason=\"" + reason + "\"}");
  }

  // Its writes have no ids.
  Session ephemeral_ = Client(server_.address(), kPatient).CreateSession({.ephemeral = true});
  Function step_ = Counter(ephemeral_);
};

TEST_F(Overloads, ARefusedWriteIsRepeatedEvenWithoutAnId) {
  std::atomic<int> steps = 0;
  {
    std::vector<std::jthread> writers(4);
    for (std::jthread& writer : writers) {
      writer = std::jthread([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++steps) step_.Call();
      });
    }
    EXPECT_TRUE(Eventually([&] { return Refused("calls") >= 10; }));
  }
  EXPECT_EQ(ephemeral_.Eval("count"), Array(steps.load()));
}

TEST_F(Overloads, ARefusedStreamWaitsForItsTurn) {
  std::optional<CallStream> holder = step_.OpenStream();
  holder->Call();
  const Session hasty = Client(server_.address(), kNoRetries).AttachSession(ephemeral_.name());
  EXPECT_ERROR(hasty.LookupFunction(step_.name()).OpenStream().Call(), RESOURCE_EXHAUSTED, "overloaded");
  auto waiting = std::async(std::launch::async, [&] { return step_.OpenStream().Call(); });
  EXPECT_TRUE(Eventually([&] { return Refused("streams") >= 3; }));
  holder.reset();
  EXPECT_THAT(waiting.get(), ElementsAre(Array(1)));
}

TEST(AFullMemory, IsClearedThoughItHasNoRoomForAReceipt) {
  const testing::ServerProcess server({"--store=memory", "--memory-limit=1MiB"});
  const Session session = Client(server.address()).DefaultSession();
  session.CreateVariable(BytesArray(kMebibyte / 4));
  const auto fill_with_receipts = [&] {
    for (int i = 0; i < 100'000; ++i) session.ResetUids();
  };
  EXPECT_THROW(fill_with_receipts(), ResourceExhaustedError);
  session.Clear();
  EXPECT_EQ(session.Describe().info.variable_count, 0);
}

}  // namespace
}  // namespace tensord
