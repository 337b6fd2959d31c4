#include <fmt/core.h>
#include <sys/resource.h>

#include <filesystem>

#include "tests/end_to_end/fixture.h"
#include "tests/end_to_end/object_api.h"
#include "tests/end_to_end/restartable_server.h"

namespace tensord::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Durability : public ::testing::Test {
 protected:
  Durability() { server_.Start(); }

  std::vector<std::string> SessionNames() {
    std::vector<std::string> names;
    const v1::ListSessionsResponse listed = server_->list_sessions();
    for (const v1::SessionInfo& session : listed.sessions()) names.push_back(session.name());
    return names;
  }
  double MemoryUsed() { return server_.process().Metric("tensord_memory_used_bytes"); }

  RestartableServer server_;
};

TEST_F(Durability, AChangeToSomeRowsStoresLittleMoreThanThose) {
  server_.api().Variable("table", "zeros((262144, 32))");
  server_.Start();
  const int64_t before = server_.process().WrittenBytes();
  server_->assign(R"pb(name: "table" expression: "scatter_update(table, [[7], [200000]], 1)")pb");
  server_->assign(R"pb(name: "table" expression: "table + (arange(262144)[:, None] == 9)")pb");
  server_->assign(R"pb(name: "table" expression: "table - gradients(sum(take(table, [7, 8], 0)), [table])[0]")pb");
  EXPECT_LT(server_.process().WrittenBytes() - before,
            6 << 20);  // The table has 32 MiB, and SQLite may move 4 MiB from its log.

  server_.Start();
  EXPECT_THAT(server_.api().Floats("take(table[:, 31], [7, 8, 9, 200000])"), ElementsAre(0, -1, 1, 1));
  EXPECT_THAT(server_.api().Floats("sum(abs(table))"), ElementsAre(3 * 32));
}

TEST_F(Durability, PatchesSmallAndLargeSurviveKillsAndGoWithTheirValue) {
  server_.api().Variable("table", "zeros((1024, 256))");
  std::vector<double> expected(1024);
  for (int step = 1; step <= 40; ++step) {
    const int first = step * 97 % 900;
    const int rows = step % 4 == 0 ? 100 : 2;
    server_->assign(fmt::format(
        R"pb(name: "table" expression: "slice_update(table, [{}, 0], full(({}, 256), {}.0))")pb", first, rows, step));
    std::fill_n(expected.begin() + first, rows, step);
    if (step % 7 == 0) server_.Start();
    ASSERT_EQ(server_.api().Floats("mean(table, 1)"), expected) << step;
  }
  server_->release(R"(names: "table")");
  server_.Start();
  EXPECT_THAT(server_.api().Names(), IsEmpty());
}

TEST_F(Durability, EverythingAcknowledgedIsThereAfterAKill) {
  server_.api().Variable("w", "reshape(arange(90000.0), (300, 300))");
  server_->create_variable(
      R"(name: "frozen" trainable: false value { dtype: "uint64" uint_values: 18446744073709551615 })");
  server_->create_variable(R"(name: "sparse" value { shape: [1000000, 3] sparse: true indices: [7, 2] values: 5 })");
  server_->create_placeholder(R"(name: "x" shape: [-1, 2])");
  server_->create_placeholder(R"(name: "opaque" shape: [2] record_history: false)");
  server_->define(R"(name: "cut" expression: "opaque * 2")");
  server_->define(R"pb(name: "halves" expression: "split(w[:2, ..., 0:2], 2)")pb");
  server_->define(R"pb(name: "early" expression: "ones(2) / 3")pb");
  server_->update_config(R"(floatx: "float64" epsilon: 0.25 image_data_format: "channels_first")");
  server_->define(R"(name: "constant" nodes { op: "negative" args { tensor { shape: 2 values: [1, 2] } } })");
  server_.api().Variable("total", "zeros(2, 'float32')");
  server_->create_function(R"pb(name: "f"
                                inputs: "x"
                                outputs: "total"
                                updates { key: "total" value: "total + sum(x, 0)" })pb");
  server_->release(R"(names: "w")");
  server_->get_uid(R"(prefix: "dense")");
  const std::string call = R"(function: "f" args { shape: [1, 2] values: [1, 10] })";
  server_->call(call);
  const v1::DescribeSessionResponse before = server_->describe_session();

  server_.Start();
  EXPECT_EQ(server_->describe_session().DebugString(), before.DebugString());
  EXPECT_THAT(server_.api().Floats("halves[1]"), ElementsAre(300, 301));
  EXPECT_THAT(server_.api().Value("frozen").uint_values(), ElementsAre(UINT64_MAX));
  EXPECT_THAT(server_.api().Value("sparse").indices(), ElementsAre(7, 2));
  EXPECT_EQ(server_.api().Value("early").dtype(), "float32");
  EXPECT_THAT(server_.api().Floats("constant"), ElementsAre(-1, -2));
  EXPECT_THAT(server_->eval.Try(R"(outputs: "cut")"), FailsWith(grpc::FAILED_PRECONDITION, {"record_history"}));
  EXPECT_THAT(server_->call(call).values(0).values(), ElementsAre(1, 10));
  EXPECT_EQ(server_->get_uid(R"(prefix: "dense")").uid(), 2);

  // The users of the released variable were counted again.
  server_->release(R"(names: ["halves", "halves_0"])");
  EXPECT_EQ(server_->describe_session().session().variable_count(), 4);
  server_->release(R"(names: "halves_1")");
  server_.Start();
  EXPECT_EQ(server_->describe_session().session().variable_count(), 3);
  EXPECT_THAT(server_.api().Floats("total"), ElementsAre(2, 20));
}

TEST_F(Durability, ClearsDeletionsAndResetsLastToo) {
  server_->create_session(R"(session: "gone")");
  server_->delete_session(R"(session: "gone")");
  server_->update_config(R"(floatx: "float16")");
  const auto old_generation = server_.api().Variable("w", "1.0").generation();
  server_->clear_session();
  server_->get_uid();
  server_->reset_uids();
  server_.Start();
  EXPECT_THAT(SessionNames(), ElementsAre("default"));
  EXPECT_THAT(server_.api().Names(), IsEmpty());
  EXPECT_EQ(server_->get_config().floatx(), "float16");
  EXPECT_EQ(server_->get_uid().uid(), 1);
  EXPECT_THAT(server_->get_config.Try("generation: " + std::to_string(old_generation)),
              FailsWith(grpc::FAILED_PRECONDITION));
}

TEST_F(Durability, ARetryAfterAKillAppliesNothing) {
  const std::string created = server_->create_session(R"(request_id: "c")").session();
  EXPECT_EQ(server_->get_uid(R"(request_id: "u")").uid(), 1);
  server_.Start();
  EXPECT_EQ(server_->create_session(R"(request_id: "c")").session(), created);
  EXPECT_EQ(server_->get_uid(R"(request_id: "u")").uid(), 1);
  EXPECT_EQ(server_->get_uid().uid(), 2);
}

TEST_F(Durability, AnEphemeralSessionSkipsTheDisk) {
  server_->create_session(R"(session: "b" ephemeral: true)");
  server_->create_session(R"(session: "a")");
  EXPECT_THAT(server_->create_session.Try(R"(session: "a" ephemeral: true)"), FailsWith(grpc::ALREADY_EXISTS));
  EXPECT_THAT(server_->create_session.Try(R"(session: "b")"), FailsWith(grpc::ALREADY_EXISTS));
  server_->create_variable(R"pb(session: "b" expression: "ones(4000000)")pb");
  EXPECT_THAT(SessionNames(), ElementsAre("a", "b", "default"));
  for (const auto& file : std::filesystem::directory_iterator(server_.folder().path())) {
    EXPECT_LT(file.file_size(), 1'000'000) << file;
  }
  server_.Start();
  EXPECT_THAT(server_->get_config.Try(R"(session: "b")"), FailsWith(grpc::NOT_FOUND, {"ephemeral"}));
}

TEST_F(Durability, SessionsLoadOnFirstUseAndLeaveWhenIdle) {
  server_.api().Variable("w", "ones(1000000)");
  server_.Start({"--unload-after=1s"});
  EXPECT_EQ(server_->list_sessions().sessions(0).variable_bytes(), 4'000'000);
  EXPECT_EQ(MemoryUsed(), 0);
  for (int round = 1; round <= 2; ++round) {
    EXPECT_THAT(server_.api().Floats("w[-1]"), ElementsAre(round));
    server_->assign(R"(name: "w" expression: "w + 1")");
    EXPECT_TRUE(Eventually([&] { return MemoryUsed() == 0; }));
  }
}

TEST_F(Durability, AnIdleTimeoutRunsOnAcrossARestart) {
  server_->create_session(R"(session: "brief" idle_timeout { nanos: 500000000 })");
  server_->create_session(R"(session: "long" idle_timeout { seconds: 3600 })");
  server_.Start();
  EXPECT_TRUE(Eventually([&] { return SessionNames().size() == 2; }));
  EXPECT_THAT(SessionNames(), ElementsAre("default", "long"));
}

TEST_F(Durability, ASessionTooLargeToLoadCanStillBeCleared) {
  server_->update_config(R"(epsilon: 0.5)");
  server_.api().Variable("w", "ones(4000000)");
  server_.Start({"--memory-limit=8MiB"});
  EXPECT_THAT(server_->eval.Try(R"(outputs: "w[0]")"), FailsWith(grpc::RESOURCE_EXHAUSTED, {"loading the session"}));
  server_->clear_session();
  EXPECT_EQ(server_->get_config().epsilon(), 0.5);
}

TEST_F(Durability, ValuesThatSharedMemoryShareItAgain) {
  server_.Start({"--memory-limit=64MiB"});
  server_.api().Variable("a", "arange(5000000)");
  server_.api().Variable("small", "arange(5)");
  for (const std::string name : {"b", "c", "d"}) server_.api().Variable(name, "a");
  server_.api().Variable("alike", "where(arange(500000) < 499999, a[:500000], 7)");
  server_.api().Variable("start", "a[:500000]");
  server_.Start({"--memory-limit=64MiB"});
  EXPECT_THAT(server_.api().Value("stack([d[-1], alike[-1], start[-1]])").int_values(),
              ElementsAre(4999999, 7, 499999));
}

TEST_F(Durability, PatchesAreLoadedInPlace) {
  server_.Start({"--memory-limit=128MiB"});
  server_.api().Variable("t", "zeros(12000000)");
  server_->assign(R"pb(name: "t" expression: "slice_update(t, [5], [3.0])")pb");
  server_.api().Variable("u", "ones(12000000)");
  server_.Start({"--memory-limit=128MiB"});
  EXPECT_THAT(server_.api().Floats("t[4:6] + u[0]"), ElementsAre(1, 4));
}

TEST_F(Durability, PatchedValuesThatSharedMemoryShareItAgain) {
  server_.Start({"--memory-limit=64MiB"});
  server_.api().Variable("a", "zeros(4000000)");
  for (const std::string name : {"b", "c", "d", "e"}) server_.api().Variable(name, "a");
  server_->assign(R"pb(name: "a" expression: "slice_update(a, [5], [3.0])")pb");
  for (const char* name : {"b", "c", "d"}) server_->assign(fmt::format(R"(name: "{}" expression: "a")", name));
  server_.Start({"--memory-limit=64MiB"});
  EXPECT_THAT(server_.api().Floats("stack([a[5], d[5], e[5]])"), ElementsAre(3, 3, 0));
}

TEST_F(Durability, CallsWithShortDeadlinesStillGetASessionLoaded) {
  server_.api().Variable("w", "arange(20000000)");
  server_.Start();
  const auto peek = Parse<v1::EvalRequest>(R"(outputs: "w[0]")");
  EXPECT_TRUE(Eventually([&] { return server_->eval.Try(peek, std::chrono::milliseconds(30)).ok(); }));
}

TEST_F(Durability, ARestoreNeedsNoRoomForBothOldAndNewValues) {
  server_.Start({"--memory-limit=32MiB"});
  const ObjectApi objects(server_.process().address());
  objects.Variable("m/small", "initial { expression: '5.0' }");
  for (const std::string name : {"a", "b", "c", "d", "e", "f"}) {
    objects.Variable("m/" + name, "shape: 1000001 initial { initializer: 'RandomUniform()' }");
  }
  const std::string probe = R"pb(stack(
                                     [m
                                      ["small"],
                                      m
                                      ["a"]
                                      [0],
                                      m
                                      ["c"]
                                      [262144],
                                      m
                                      ["f"]
                                      [-1],
                                      sum(m
                                          ["d"])]))pb";
  const std::vector<double> saved = server_.api().Floats(probe);
  objects.save_checkpoint("root: 'm' prefix: 'ckpt'");
  for (const std::string name : {"small", "a", "c", "d", "f"}) {
    server_->assign(fmt::format(R"(name: "m['{0}']" expression: "m['{0}'] + 1")", name));
  }
  objects.restore_checkpoint("root: 'm' prefix: 'ckpt' require: LOAD_ASSERTION_CONSUMED");
  EXPECT_EQ(server_.api().Floats(probe), saved);
  server_.Start();
  EXPECT_EQ(server_.api().Floats(probe), saved);
}

TEST_F(Durability, AFullDiskFailsTheCallAndKeepsTheOldState) {
  server_.Start({}, {"prlimit", "--fsize=8000000:"});
  server_.api().Variable("w", "ones(3)");
  EXPECT_THAT(server_->create_variable.Try(R"pb(name: "big" expression: "ones(5000000)")pb"),
              FailsWith(grpc::RESOURCE_EXHAUSTED, {"disk", "full"}));
  EXPECT_THAT(server_.api().Names(), ElementsAre("w"));

  // Small values fill it to the brim, and releasing makes room again.
  Status status;
  for (int i = 0; i < 1000 && status.ok(); ++i) {
    status = server_->create_variable.Try(R"pb(expression: "ones(10000)")pb");
  }
  EXPECT_THAT(status, FailsWith(grpc::RESOURCE_EXHAUSTED, {"disk", "full"}));
  server_->release(R"(names: ["variable", "variable_1"])");
  server_->assign(R"(name: "w" expression: "w * 2")");

  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  ASSERT_EQ(prlimit(server_.process().process().pid(), RLIMIT_FSIZE, &unlimited, nullptr), 0);
  server_.api().Variable("big", "ones(5000000)");
  const std::vector<std::string> names = server_.api().Names();
  server_.Start();
  EXPECT_EQ(server_.api().Names(), names);
  EXPECT_THAT(server_.api().Floats("w"), Each(2));
}

TEST_F(Durability, ASecondServerOnTheFolderIsRefused) {
  const ProcessResult second =
      RunCommand(ServerCommand({"--store=sqlite", "--data-dir=" + server_.folder().path().string()}));
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("in use by another tensord"));
  EXPECT_THAT(server_->get_uid.Try(""), Succeeds());
}

}  // namespace
}  // namespace tensord::testing
