#include <fmt/format.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <future>
#include <string>

#include "tests/end_to_end/fixture.h"
#include "tests/support/http.h"

namespace tensord::testing {
namespace {

using namespace std::chrono_literals;
using grpc::health::v1::HealthCheckResponse;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kEvalLabels = R"(grpc_method="Eval",grpc_service="tensord.v1.TensorService",grpc_type="unary")";

std::string EvalsStarted() { return fmt::format("grpc_server_started_total{{{}}}", kEvalLabels); }

std::string EvalsHandled(const std::string& code) {
  return fmt::format(R"(grpc_server_handled_total{{grpc_code="{}",{}}})", code, kEvalLabels);
}

using Health = ServerTest;

TEST_F(Health, CoversTheServerAndEachService) {
  for (const std::string service : {"", "tensord.v1.SessionService", "tensord.v1.TensorService"}) {
    EXPECT_EQ(api_.check_health("service: '" + service + "'").status(), HealthCheckResponse::SERVING) << service;
  }
  EXPECT_THAT(api_.check_health.Try("service: 'tensord.v1.NoSuchService'"), FailsWith(grpc::NOT_FOUND));
}

TEST_F(Health, HasPagesOverHttp) {
  EXPECT_EQ(HttpGet(server_.metrics_address(), "/healthz").status, 200);
  EXPECT_EQ(HttpGet(server_.metrics_address(), "/readyz").status, 200);
  EXPECT_EQ(HttpGet(server_.metrics_address(), "/README.md").status, 404);
  EXPECT_THAT(HttpGet(server_.metrics_address(), "/metrics").headers, HasSubstr("text/plain; version=0.0.4"));
}

using Metrics = ServerTest;

TEST_F(Metrics, CountCallsByCode) {
  EXPECT_EQ(Metric(EvalsStarted()), 0);
  EXPECT_EQ(Metric(EvalsHandled("OK")), 0);

  api_.Value("ones(())");
  api_.Value("ones(())");
  EXPECT_THAT(api_.eval.Try("outputs: '('"), FailsWith(grpc::INVALID_ARGUMENT));

  EXPECT_EQ(Metric(EvalsStarted()), 3);
  EXPECT_EQ(Metric(EvalsHandled("OK")), 2);
  EXPECT_EQ(Metric(EvalsHandled("InvalidArgument")), 1);
  EXPECT_EQ(Metric(fmt::format("grpc_server_handling_seconds_count{{{}}}", kEvalLabels)), 3);
  EXPECT_GE(Metric(fmt::format(R"(grpc_server_handling_seconds_bucket{{{},le="5e-05"}})", kEvalLabels)), 0);
}

TEST_F(Metrics, FollowSessionsVariablesAndMemory) {
  api_.create_session("session: 'other'");
  api_.create_variable("session: 'other' expression: 'ones((1024, 1024))'");
  api_.Variable("x", "ones((2,))");
  EXPECT_EQ(Metric("tensord_sessions"), 2);
  EXPECT_EQ(Metric("tensord_variables"), 2);
  EXPECT_EQ(Metric("tensord_variable_bytes"), (4 << 20) + 8);
  EXPECT_GE(Metric("tensord_memory_used_bytes"), (4 << 20) + 8);
  EXPECT_EQ(Metric("tensord_memory_limit_bytes"), 4LL << 30);

  api_.delete_session("session: 'other'");
  EXPECT_EQ(Metric("tensord_sessions"), 1);
  EXPECT_EQ(Metric("tensord_variable_bytes"), 8);
  EXPECT_LT(Metric("tensord_memory_used_bytes"), 1 << 20);
}

TEST_F(Metrics, DescribeTheProcess) {
  const double cpu = Metric("process_cpu_seconds_total");
  const double resident = Metric("process_resident_memory_bytes");
  api_.Variable("x", "ones((4096, 4096))");
  EXPECT_GT(Metric("process_cpu_seconds_total"), cpu);
  EXPECT_GT(Metric("process_resident_memory_bytes"), resident + (32 << 20));
  EXPECT_GT(Metric("process_open_fds"), 3);
  EXPECT_GT(Metric("process_max_fds"), Metric("process_open_fds"));
  EXPECT_EQ(Metric("tensord_store_failures_total"), 0);
}

TEST_F(Metrics, FollowPlansAndEvaluations) {
  for (int i = 0; i < 3; ++i) api_.eval("outputs: 'tanh(x) + 1' feeds { key: 'x' value { values: 1 } }");
  EXPECT_EQ(Metric("tensord_plan_cache_misses_total"), 1);
  EXPECT_EQ(Metric("tensord_plan_cache_hits_total"), 2);
  EXPECT_EQ(Metric("tensord_plan_cache_entries"), 1);
  EXPECT_EQ(Metric("tensord_queue_seconds_count"), 3);
  EXPECT_EQ(Metric("tensord_compute_seconds_count"), 3);
  EXPECT_GT(Metric("tensord_compute_seconds_sum"), 0);
  EXPECT_EQ(Metric("tensord_queued_calls"), 0);
}

TEST_F(Metrics, CarryNoTextThatAClientChose) {
  api_.create_session("session: 'chosen'");
  api_.create_variable("session: 'chosen' name: 'chosen' request_id: 'chosen' value { values: 1 }");
  EXPECT_THAT(api_.eval.Try("outputs: 'chosen(1)'"), FailsWith(grpc::NOT_FOUND));
  EXPECT_THAT(HttpGet(server_.metrics_address(), "/metrics").body, Not(HasSubstr("chosen")));
}

// A server with one thread to compute on, and calls that keep it busy.
class LongCalls : public ServerTest {
 protected:
#ifdef TENSORD_SANITIZED
  static constexpr int kBrief = 4;  // Each product takes over a second there.
#else
  static constexpr int kBrief = 40;  // About 90 GFLOP: a second or so.
#endif
  static constexpr int kEndless = 20000;  // Far more than a test will wait for.

  explicit LongCalls(const std::string& grace = "10m") : ServerTest({"--threads=1", "--shutdown-grace=" + grace}) {
    api_.Variable("m", "ones((1024, 1024), 'float64') / 1024");  // Equal to each of its powers.
    api_.Variable("total", "zeros((), 'float64')");
  }

  // Sets `total` to 1024, the slow way.
  static v1::EvalRequest SumOfPower(int exponent) {
    auto request = Parse<v1::EvalRequest>("nodes { op: 'matmul' args { expression: 'm' } args { expression: 'm' } }");
    for (int i = 0; i + 2 < exponent; ++i) {
      *request.add_nodes() =
          Parse<v1::Node>(fmt::format("op: 'matmul' args {{ node: {} }} args {{ expression: 'm' }}", i));
    }
    request.mutable_nodes()->rbegin()->set_name("power");
    (*request.mutable_updates())["total"] = "sum(power)";
    return request;
  }

  // Returns once the call has reached its handler.
  std::future<Status> Start(int exponent) {
    auto call = std::async(std::launch::async, [this, exponent] { return api_.eval.Try(SumOfPower(exponent)); });
    EXPECT_TRUE(Eventually([&] { return Metric(EvalsStarted()) == 1; }));
    return call;
  }

  bool Unready() const { return HttpGet(server_.metrics_address(), "/readyz").status == 503; }
};

TEST_F(LongCalls, StopAtTheirDeadlineAndChangeNothing) {
  EXPECT_THAT(api_.eval.Try(SumOfPower(kEndless), 1s), FailsWith(grpc::DEADLINE_EXCEEDED));
  EXPECT_TRUE(Eventually([&] { return Metric(EvalsHandled("DeadlineExceeded")) == 1; }));
  EXPECT_THAT(api_.Floats("total"), ElementsAre(0));

  api_.eval(SumOfPower(3));
  EXPECT_THAT(api_.Floats("total"), ElementsAre(1024));
}

TEST_F(LongCalls, StopAtTheirDeadlineWhileTheyAreStillBeingBuilt) {
  constexpr int kItems = 200'000;  // Every slice copies them all.
  v1::EvalRequest request;
  std::string& text = *request.add_outputs() = "[";
  for (int i = 0; i < kItems; ++i) text += "0,";
  text += "]";
  for (int i = 0; i < kItems; ++i) text += "[:]";
  EXPECT_THAT(api_.eval.Try(request, 2s), FailsWith(grpc::DEADLINE_EXCEEDED));
  EXPECT_TRUE(Eventually([&] { return Metric(EvalsHandled("DeadlineExceeded")) == 1; }));
}

TEST_F(LongCalls, BlockNeitherReadersNorOtherSessions) {
  auto endless = Start(kEndless);
  EXPECT_THAT(api_.Floats("total + 1"), ElementsAre(1));
  api_.create_session("session: 'other'");
  api_.create_variable("session: 'other' expression: 'ones((2,)) + 1'");
  EXPECT_EQ(api_.check_health().status(), HealthCheckResponse::SERVING);
  EXPECT_EQ(endless.wait_for(0s), std::future_status::timeout);
  server_.process().Signal(SIGKILL);
}

TEST_F(LongCalls, FinishAfterSigtermWhileNewOnesAreRefused) {
  auto call = Start(kBrief);
  server_.process().Signal(SIGTERM);
  EXPECT_TRUE(Eventually([&] { return Unready(); }));
  EXPECT_EQ(HttpGet(server_.metrics_address(), "/healthz").status, 200);
  EXPECT_TRUE(Eventually([&] { return api_.get_config.Try("").code == grpc::UNAVAILABLE; }));

  EXPECT_THAT(call.get(), Succeeds());
  EXPECT_EQ(server_.process().Wait().status, 0);
}

TEST_F(LongCalls, EndAtOnceOnASecondSignal) {
  auto endless = Start(kEndless);
  server_.process().Signal(SIGTERM);
  EXPECT_TRUE(Eventually([&] { return Unready(); }));
  server_.process().Signal(SIGTERM);
  EXPECT_EQ(server_.process().Wait().status, 128 + SIGTERM);
  EXPECT_THAT(endless.get(), FailsWith(grpc::UNAVAILABLE));
}

class LongCallsWithLittleGrace : public LongCalls {
 protected:
  LongCallsWithLittleGrace() : LongCalls("100ms") {}
};

TEST_F(LongCallsWithLittleGrace, AreCancelledWhenItEnds) {
  auto endless = Start(kEndless);
  server_.process().Signal(SIGINT);
  EXPECT_EQ(server_.process().Wait().status, 0);
  EXPECT_THAT(endless.get(), FailsWith(grpc::UNAVAILABLE));
}

class Memory : public ServerTest {
 protected:
  std::int64_t ResidentMebibytes() const { return server_.ResidentBytes() >> 20; }

  void ExpectAGibibyteToReturn(int pieces) {
    const std::int64_t before = ResidentMebibytes();
    for (int i = 0; i < pieces; ++i) api_.Variable("", fmt::format("ones(({},))", (1 << 28) / pieces));
    EXPECT_GE(ResidentMebibytes(), before + 1000);

    api_.clear_session();
    EXPECT_TRUE(Eventually([&] { return ResidentMebibytes() < before + 32; }, 5s))
        << ResidentMebibytes() << " MiB remain";
  }
};

TEST_F(Memory, OfLargeVariablesGoesBackToTheSystem) { ExpectAGibibyteToReturn(8); }

TEST_F(Memory, OfSmallVariablesGoesBackToTheSystem) { ExpectAGibibyteToReturn(4096); }

}  // namespace
}  // namespace tensord::testing
