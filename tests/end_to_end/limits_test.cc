#include <fmt/core.h>
#include <sys/socket.h>

#include <atomic>
#include <list>
#include <thread>

#include "tests/end_to_end/fixture.h"
#include "tests/end_to_end/restartable_server.h"
#include "tests/support/http.h"

namespace tensord::testing {
namespace {

using ::testing::ElementsAre;

auto IsRefused(const std::vector<std::string>& mentions) { return FailsWith(grpc::RESOURCE_EXHAUSTED, mentions); }

std::string Megabytes(int count, const std::string& session = "", const std::string& name = "") {
  return fmt::format(R"pb(session: "{}" name: "{}" expression: "ones({} * 250000)")pb", session, name, count);
}

// The parameter says whether the session `s` is ephemeral.
class Limits : public ::testing::TestWithParam<bool> {
 protected:
  void Start(const std::vector<std::string>& flags) {
    server_.Start(flags);
    server_->create_session(fmt::format(R"(session: "s" ephemeral: {})", GetParam()));
  }

  RestartableServer server_;
};

INSTANTIATE_TEST_SUITE_P(, Limits, ::testing::Bool(),
                         [](const auto& instance) { return instance.param ? "Ephemeral" : "Durable"; });

TEST_P(Limits, MemoryOfASessionAndOfATenant) {
  Start({"--session-memory-limit=8MiB", "--tenant-memory-limit=12MiB"});
  server_->create_variable(Megabytes(7, "s", "w"));
  EXPECT_THAT(server_->create_variable.Try(Megabytes(2, "s")),
              IsRefused({"1.908 MiB", "8 MiB", "--session-memory-limit"}));
  EXPECT_THAT(server_->eval.Try(R"(session: "s" outputs: "w + 1")"), IsRefused({"--session-memory-limit"}));
  server_->create_variable(Megabytes(2));
  if (GetParam()) {  // A durable session makes way.
    EXPECT_THAT(server_->create_variable.Try(Megabytes(5)), IsRefused({"12 MiB", "--tenant-memory-limit"}));
    server_->delete_session(R"(session: "s")");
  }
  server_->create_variable(Megabytes(5));
  server_->clear_session();
  EXPECT_TRUE(Eventually([&] { return server_.process().Metric("tensord_memory_used_bytes") == 0; }));
}

TEST_P(Limits, AFullSessionCanBeReleasedAndClearedUnderARequestId) {
  Start({"--session-memory-limit=256KiB"});
  server_->create_variable(R"(session: "s" name: "w" expression: "1.0")");
  Status status;
  for (int i = 0; status.ok(); ++i) status = server_->get_uid.Try(fmt::format(R"(session: "s" prefix: "{}")", i));
  EXPECT_THAT(status, IsRefused({"--session-memory-limit"}));
  EXPECT_THAT(server_->release.Try(R"(session: "s" request_id: "release" names: "w")"), Succeeds());
  EXPECT_THAT(server_->clear_session.Try(R"(session: "s" request_id: "clear")"), Succeeds());
}

TEST_P(Limits, CachedPlansDoNotFillASession) {
  Start({"--session-memory-limit=1MiB"});
  for (int i = 1; i <= 600; ++i) {
    ASSERT_THAT(server_->eval.Try(fmt::format(R"pb(session: "s" outputs: "sum(tanh(ones({}) * 2 + 1))")pb", i)),
                Succeeds());
  }
}

TEST_P(Limits, CachedPlansDoNotFillATenant) {
  Start({"--tenant-memory-limit=1MiB"});
  for (int i = 0; i < 40; ++i) {
    const std::string session = server_->create_session(fmt::format("ephemeral: {}", GetParam())).session();
    for (int size = 1; size <= 20; ++size) {
      server_->eval(fmt::format(R"pb(session: "{}" outputs: "sum(tanh(ones({}) * 2 + 1))")pb", session, i * 20 + size));
    }
  }
  EXPECT_LT(server_.process().Metric("tensord_memory_used_bytes"), 256 << 10);
}

TEST_P(Limits, Sessions) {
  Start({"--max-tenant-sessions=3"});
  server_->create_session(R"(session: "third" request_id: "r")");
  EXPECT_THAT(server_->create_session.Try(""), IsRefused({"4 sessions", "limit of 3", "--max-tenant-sessions"}));
  EXPECT_THAT(server_->create_session.Try("ephemeral: true"), IsRefused({"--max-tenant-sessions"}));
  EXPECT_THAT(server_->create_session.Try(R"(session: "third" request_id: "r")"), Succeeds());
  server_->delete_session(R"(session: "s")");
  EXPECT_THAT(server_->create_session.Try(""), Succeeds());
}

TEST_P(Limits, NamesHoldAgainstWritersInSeveralSessions) {
  Start({"--max-tenant-names=40"});
  std::atomic<int> made = 0;
  {
    std::vector<std::jthread> clients;
    for (const std::string session : {"s", "s", "", ""}) {
      clients.emplace_back([&, request = fmt::format(R"(session: "{}")", session)] {
        while (server_->create_placeholder.Try(request).ok()) ++made;
      });
    }
  }
  while (server_->create_placeholder.Try("").ok()) ++made;
  EXPECT_EQ(made, 40);
  EXPECT_THAT(server_->create_placeholder.Try(""), IsRefused({"41 names", "limit of 40", "--max-tenant-names"}));
  server_->clear_session(R"(session: "s")");
  server_->clear_session();
  EXPECT_THAT(server_->create_placeholder.Try(R"(session: "s")"), Succeeds());
}

TEST_P(Limits, StoredBytesCountVariablesAndConstants) {
  Start({"--max-tenant-stored-size=4MiB"});
  server_->create_variable(Megabytes(3, "s", "w"));
  EXPECT_THAT(server_->create_variable.Try(Megabytes(2)),
              IsRefused({"4.771 MiB", "4 MiB", "--max-tenant-stored-size"}));
  auto constant =
      Parse<v1::DefineRequest>(R"(nodes { op: "negative" args { tensor { dtype: "int8" shape: 2000000 } } })");
  constant.mutable_nodes(0)->mutable_args(0)->mutable_tensor()->mutable_data()->resize(2'000'000);
  EXPECT_THAT(server_->define.Try(constant), IsRefused({"--max-tenant-stored-size"}));
  server_->assign(R"(session: "s" name: "w" expression: "w + 1")");
  server_->release(R"(session: "s" names: "w")");
  EXPECT_THAT(server_->define.Try(constant), Succeeds());
}

TEST(LoweredLimits, CountSessionsThatAreNotLoadedAndLetThemShrink) {
  RestartableServer server;
  server.Start();
  server->create_session(R"(session: "s")");
  server->create_variable(Megabytes(2, "s", "a"));
  server->create_variable(Megabytes(2, "s", "b"));
  server.Start({"--max-tenant-stored-size=1MiB"});
  EXPECT_THAT(server->create_placeholder.Try(""), IsRefused({"--max-tenant-stored-size"}));
  server->assign(R"(session: "s" name: "a" expression: "b")");
  server->release(R"(session: "s" names: "a")");
  server->release(R"(session: "s" names: "b")");
  EXPECT_THAT(server->create_placeholder.Try(""), Succeeds());
}

TEST(Connections, TooManyAreShedAndTheServerGoesOnAccepting) {
  const ServerProcess server({}, {"prlimit", "--nofile=96"});
  {
    std::list<FileDescriptor> sockets;
    for (int i = 0; i < 150; ++i) Connect(sockets.emplace_back(socket(AF_INET, SOCK_STREAM, 0)), server.address());
    char byte = 0;
    EXPECT_EQ(read(sockets.back().get(), &byte, 1), 0);
  }
  EXPECT_TRUE(Eventually([&] { return Api(server.address()).get_uid.Try("").ok(); }));
}

TEST(LongInference, TakesTurnsAtTheCores) {
  const ServerProcess server({"--threads=1"});
  const Api api(server.address());
  api.create_placeholder(R"(name: "x")");
  auto describe = Parse<v1::DescribeRequest>(R"(x: "x")");
  for (int i = 0; i < 50'000; ++i) describe.mutable_x()->append("+x");
  const auto keep_asking = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) api.describe(describe);
  };
  const std::jthread first(keep_asking);
  const std::jthread second(keep_asking);
  EXPECT_TRUE(Eventually([&] { return server.Metric("tensord_queued_calls") > 0; }));
}

class GraphLimits : public ServerTest {
 protected:
  GraphLimits() : ServerTest({"--max-text-length=100", "--max-nodes=50", "--max-plans=2"}) {}
};

TEST_F(GraphLimits, TextLength) {
  EXPECT_THAT(api_.Floats("1.0" + std::string(97, ' ')), ElementsAre(1));
  EXPECT_THAT(api_.eval.Try(fmt::format(R"(outputs: "{:101}")", "1")),
              IsRefused({"101 bytes", "limit of 100", "--max-text-length"}));
}

TEST_F(GraphLimits, NodesAfterFunctionsAreExpanded) {
  api_.create_placeholder(R"(name: "x")");
  api_.create_function(R"(name: "f0" inputs: "x" outputs: "x + 1")");
  const auto doubling = [](int level) {
    return fmt::format(R"pb(name: "f{0}" inputs: "x" outputs: "f{1}(f{1}(x))")pb", level, level - 1);
  };
  for (int level = 1; level <= 5; ++level) api_.create_function(doubling(level));
  EXPECT_THAT(api_.create_function.Try(doubling(6)), IsRefused({"51 op calls", "limit of 50", "--max-nodes"}));
}

TEST_F(GraphLimits, NodesOfAGraphBuiltOverManyCalls) {
  api_.Variable("y0", "0.0");
  for (int i = 1; i <= 51; ++i) api_.define(fmt::format(R"(name: "y{}" expression: "y{} + 1")", i, i - 1));
  EXPECT_THAT(api_.Floats("y50"), ElementsAre(50));
  EXPECT_THAT(api_.eval.Try(R"(outputs: "y51")"), IsRefused({"--max-nodes"}));
}

TEST_F(GraphLimits, CachedPlans) {
  for (int i = 1; i <= 5; ++i) api_.Floats(fmt::format("ones({})", i));
  EXPECT_EQ(Metric("tensord_plan_cache_entries"), 2);
}

}  // namespace
}  // namespace tensord::testing
