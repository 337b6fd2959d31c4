// What happens to a call before and around its handler: admission, charges, time limits, ids and shutdown.

#include <fmt/format.h>
#include <grpcpp/create_channel.h>

#include <csignal>
#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "tests/end_to_end/bind_rpc.h"
#include "tests/end_to_end/fixture.h"
#include "tests/end_to_end/raw_stream.h"
#include "tests/support/constants.h"
#include "tests/support/http.h"
#include "tests/support/relay.h"

namespace tensord::testing {
namespace {

using namespace std::chrono_literals;
using grpc::health::v1::HealthCheckResponse;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

constexpr const char* kReflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
constexpr const char* kListServices = "\x3a\x01*";

std::string PathOf(const std::string& method) { return "/tensord.v1.TensorService/" + method; }
std::string EvalOf(const std::string& text) { return Wire<v1::EvalRequest>("outputs: '" + text + "' raw: true"); }
class GateTest : public ServerTest {
 protected:
  using ServerTest::ServerTest;

  RawStream Open(const std::string& method, const Metadata& metadata = {}) const {
    return {channel_, PathOf(method), metadata};
  }
  Status Eval(const std::string& bytes, const Metadata& metadata = {}) const {
    return Open("Eval", metadata).Finish(bytes);
  }
  // Keeps a place, by sending nothing.
  void Occupy(const std::string& method, const Metadata& metadata = {}) {
    const auto in_flight = [&] { return Metric("tensord_calls_in_flight") + Metric("tensord_streams_in_flight"); };
    const double before = in_flight();
    occupants_.emplace_back(channel_, PathOf(method), metadata);
    ASSERT_TRUE(Eventually([&] { return in_flight() == before + 1; }));
  }
  double Refused(const std::string& reason) const {
    return Metric(R"(tensord_refused_calls_total{reason=")" + reason + R"("})");
  }
  bool Reaches(const std::string& series, double value) const {
    return Eventually([&] { return Metric(series) == value; });
  }
  double MemoryUsed() const { return Metric("tensord_memory_used_bytes"); }
  // Returns a message of CallStream that calls the function.
  std::string DefineFunction() const {
    api_.create_function("name: 'f' outputs: 'ones(())'");
    return Wire<v1::CallStreamRequest>("call { function: 'f' }");
  }

  std::shared_ptr<grpc::Channel> channel_ = OpenChannel(server_.address());
  std::deque<RawStream> occupants_;
};

class Messages : public GateTest {
 protected:
  Messages() : GateTest({"--memory-limit=64MiB", "--max-message-size=32MiB"}) {}

  static std::string FeedOf(int bytes) {
    auto request = Parse<v1::EvalRequest>(
        fmt::format("outputs: 'x[0]' feeds {{ key: 'x' value {{ dtype: 'uint8' shape: {} }} }}", bytes));
    request.mutable_feeds()->at("x").mutable_data()->resize(bytes);
    return request.SerializeAsString();
  }
};

TEST_F(Messages, ThatAreMalformedAreInvalidArguments) {
  const std::string long_text = EvalOf(std::string(1000, 'x'));
  std::string bad_text = EvalOf("x");
  bad_text[bad_text.find('x')] = '\xff';
  for (const std::string& bytes : {std::string("\xff\xff"), long_text.substr(0, 500), bad_text}) {
    EXPECT_THAT(Eval(bytes), FailsWith(grpc::INVALID_ARGUMENT, {"tensord.v1.EvalRequest"}));
  }
  EXPECT_THAT(Open("Upload").Finish("\xff\xff"), FailsWith(grpc::INVALID_ARGUMENT, {"tensord.v1.UploadRequest"}));
}

TEST_F(Messages, ThatAreTooLargeGiveTheNeedTheLimitAndTheFlag) {
  EXPECT_THAT(Eval(FeedOf(40 * kMebibyte)),
              FailsWith(grpc::RESOURCE_EXHAUSTED, {"(41943", "33554432", "--max-message-size"}));
  EXPECT_EQ(Refused("message_size"), 1);
}

TEST_F(Messages, ThatWouldSwellAreRefusedBeforeTheyAreParsed) {
  const std::int64_t before = server_.PeakResidentBytes();
  for (const std::string& piece : {Wire<v1::EvalRequest>("nodes {}"), std::string("\xf8\x07\x01")}) {
    EXPECT_THAT(Eval(Repeat(piece, 4'000'000)), FailsWith(grpc::RESOURCE_EXHAUSTED, {"parsing the request", "memory"}));
  }
  EXPECT_LT(server_.PeakResidentBytes() - before, 48 * kMebibyte);
  EXPECT_EQ(Refused("message_memory"), 2);
  EXPECT_LT(MemoryUsed(), kMebibyte);
}

TEST_F(Messages, OfRawDataAreNotOvercharged) { EXPECT_THAT(Eval(FeedOf(28 * kMebibyte)), Succeeds()); }

TEST_F(Messages, MayBeCompressedButNotPastTheLimit) {
  for (const grpc_compression_algorithm algorithm : {GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE}) {
    EXPECT_THAT(RawStream(channel_, PathOf("Eval"), {}, algorithm).Finish(FeedOf(kMebibyte)), Succeeds());
    EXPECT_THAT(RawStream(channel_, PathOf("Eval"), {}, algorithm).Finish(FeedOf(40 * kMebibyte)),
                FailsWith(grpc::RESOURCE_EXHAUSTED, {"decompressed", "--max-message-size"}));
  }
}

TEST_F(Messages, CountUntilTheClientHasTakenThem) {
  {
    RawStream unread = Open("Eval");
    unread.Send(EvalOf("ones((6 * 2**20,))"));
    EXPECT_TRUE(Eventually([&] { return Metric("tensord_compute_seconds_count") == 1; }));
    EXPECT_TRUE(Eventually([&] { return static_cast<int>(MemoryUsed() / kMebibyte) == 24; }));
  }
  EXPECT_TRUE(Eventually([&] { return MemoryUsed() < kMebibyte; }));
}

TEST_F(Messages, ThatReleaseMemoryPassWhenItIsFull) {
  for (int size = 8 * kMebibyte; size > 0; size /= 8) {
    while (api_.create_variable.Try(fmt::format("expression: 'ones(({},))'", size)).ok()) {
    }
  }
  ASSERT_GT(MemoryUsed(), 63 * kMebibyte);
  EXPECT_THAT(api_.clear_session.Try(""), Succeeds());
}

class Overload : public GateTest {
 protected:
  Overload() : GateTest({"--max-calls=3", "--max-tenant-calls=2", "--max-streams=2", "--max-tenant-streams=1"}) {}

  const Metadata other_{{"tensord-tenant", "other"}};
  const Metadata third_{{"tensord-tenant", "third"}};
};

TEST_F(Overload, OfOneTenantLeavesPlacesForAnother) {
  Occupy("Eval");
  Occupy("Eval");
  RawStream refused = Open("Eval");
  const Status status = refused.Wait();
  const std::string hint = refused.Trailer("grpc-retry-pushback-ms");
  EXPECT_THAT(hint, MatchesRegex("[0-9]+"));
  EXPECT_THAT(status, FailsWith(grpc::RESOURCE_EXHAUSTED,
                                {"3 calls", "limit of 2", "retry in " + hint + " ms", "--max-tenant-calls"}));
  EXPECT_EQ(Refused("tenant_calls"), 1);
  EXPECT_THAT(Eval(EvalOf("ones(())"), other_), Succeeds());
}

TEST_F(Overload, OfTheServerSparesHealthAndEndsWithItsCause) {
  for (const Metadata& tenant : {Metadata(), other_, third_}) Occupy("Eval", tenant);
  EXPECT_THAT(Eval(EvalOf("ones(())")), FailsWith(grpc::RESOURCE_EXHAUSTED, {"4 calls", "limit of 3", "--max-calls"}));
  EXPECT_EQ(Refused("calls"), 1);
  EXPECT_EQ(api_.check_health().status(), HealthCheckResponse::SERVING);

  occupants_.clear();
  EXPECT_TRUE(Reaches("tensord_calls_in_flight", 0));
  EXPECT_THAT(Eval(EvalOf("ones(())")), Succeeds());
}

TEST_F(Overload, OfStreamsLeavesCallsTheirPlaces) {
  Occupy("CallStream");
  EXPECT_THAT(Open("Upload").Wait(), FailsWith(grpc::RESOURCE_EXHAUSTED, {"--max-tenant-streams"}));
  Occupy("CallStream", other_);
  EXPECT_THAT(Open("Download", third_).Wait(), FailsWith(grpc::RESOURCE_EXHAUSTED, {"--max-streams"}));
  EXPECT_EQ(Refused("tenant_streams"), 1);
  EXPECT_EQ(Refused("streams"), 1);
  EXPECT_THAT(Eval(EvalOf("ones(())")), Succeeds());
}

TEST_F(Overload, OfReflectionIsBounded) {
  for (int i = 0; i < 64; ++i) {
    occupants_.emplace_back(channel_, kReflection).Send(kListServices);
    ASSERT_THAT(occupants_.back().Receive().value_or(""), HasSubstr("tensord.v1.TensorService"));
  }
  EXPECT_THAT(RawStream(channel_, kReflection).Wait(), FailsWith(grpc::RESOURCE_EXHAUSTED, {"64"}));
}

class CallTime : public GateTest {
 protected:
  CallTime() : GateTest({"--max-call-time=1s"}) {}

  static auto TimedOut() { return FailsWith(grpc::DEADLINE_EXCEEDED, {"1 s", "--max-call-time"}); }
};

TEST_F(CallTime, EndsAComputationWhichChangesNothing) {
  api_.Variable("total", "zeros(())");
  api_.Variable("m", "ones((1024, 1024)) / 1024");
  EXPECT_THAT(api_.eval.Try("updates { key: 'total' value: 'sum(m" + Repeat(" @ m", 5000) + ")' }"), TimedOut());
  EXPECT_THAT(api_.Floats("total"), ElementsAre(0));
}

TEST_F(CallTime, EndsWhatWaitsForItsClientAndFreesItsMemory) {
  RawStream silent = Open("Eval");
  RawStream idle = Open("CallStream");
  RawStream reflection(channel_, kReflection);
  RawStream upload = Open("Upload");
  upload.Send(Wire<v1::UploadRequest>("header { name: 'v' tensor { shape: 10000000 } }"));
  RawStream download = Open("Download");
  download.Send(Wire<v1::DownloadRequest>("outputs: 'ones((2**24,))'"));

  for (RawStream* stream : {&silent, &idle, &reflection, &upload}) EXPECT_THAT(stream->Wait(), TimedOut());
  EXPECT_TRUE(Reaches("tensord_streams_in_flight", 0));
  EXPECT_LT(MemoryUsed(), kMebibyte);
  EXPECT_THAT(download.Wait(), TimedOut());
}

TEST_F(CallTime, StartsAgainForEachMessageOfACallStream) {
  const std::string call = DefineFunction();
  RawStream stream = Open("CallStream");
  for (int i = 0; i < 15; ++i) {
    stream.Send(call);
    ASSERT_TRUE(stream.Receive());
    std::this_thread::sleep_for(100ms);
  }
  EXPECT_THAT(stream.Finish(call), Succeeds());
}

class CallLog : public GateTest {
 protected:
  CallLog() : GateTest({"--log-level=debug", "--log-format=json"}) {}
};

TEST_F(CallLog, HasALineWithTheCallersIds) {
  const std::string traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
  RawStream call = Open("Eval", {{"x-request-id", "mine-1"}, {"traceparent", traceparent}, {"tensord-tenant", "acme"}});
  EXPECT_THAT(call.Finish(EvalOf("nothing")), FailsWith(grpc::NOT_FOUND));
  EXPECT_EQ(call.Trailer("x-request-id"), "mine-1");
  EXPECT_THAT(server_.log(), AllOf(HasSubstr(R"("request_id":"mine-1")"), HasSubstr(traceparent),
                                   HasSubstr(R"("tenant":"acme")"), HasSubstr(R"("method":"Eval")")));
}

TEST_F(CallLog, ReplacesOrDropsIdsThatAreNotSane) {
  const std::string trace = Repeat("ab", 16);
  const std::string parent = Repeat("cd", 8);
  const std::vector<std::string> malformed{
      "00-short", "ff-" + trace + "-" + parent + "-01", "00-" + Repeat("0", 32) + "-" + parent + "-01",
      "00-" + trace + "-" + Repeat("0", 16) + "-01", "00-" + trace + "-" + parent + "-01-more"};
  for (const std::string& traceparent : malformed) {
    RawStream call = Open("Eval", {{"x-request-id", "two words"}, {"traceparent", traceparent}});
    EXPECT_THAT(call.Finish(EvalOf("ones(())")), Succeeds());
    EXPECT_THAT(call.Trailer("x-request-id"), MatchesRegex("[0-9a-f]{16}"));
    EXPECT_THAT(server_.log(), HasSubstr(call.Trailer("x-request-id")));
  }
  EXPECT_THAT(server_.log(), Not(HasSubstr("traceparent")));
}

class Shutdown : public GateTest {
 protected:
  explicit Shutdown(const std::string& delay = "0") : GateTest({"--shutdown-grace=10m", "--shutdown-delay=" + delay}) {}
};

TEST_F(Shutdown, EndsIdleStreamsWhileAnUploadFinishes) {
  RawStream idle = Open("CallStream");
  RawStream watch(channel_, "/grpc.health.v1.Health/Watch");
  RawStream reflection(channel_, kReflection);
  idle.Send(DefineFunction());
  watch.Send("");
  reflection.Send(kListServices);
  for (RawStream* stream : {&idle, &watch, &reflection}) ASSERT_TRUE(stream->Receive());
  Occupy("Upload");

  server_.process().Signal(SIGTERM);
  EXPECT_EQ(watch.Receive(), Wire<HealthCheckResponse>("status: NOT_SERVING"));
  for (RawStream* stream : {&idle, &watch, &reflection}) {
    EXPECT_THAT(stream->Wait(), FailsWith(grpc::UNAVAILABLE, {"shutting down"}));
  }
  EXPECT_THAT(
      occupants_.front().Finish(Wire<v1::UploadRequest>("header { tensor { dtype: 'uint8' } } data: 'x' finish: true")),
      Succeeds());
  EXPECT_EQ(server_.process().Wait().status, 0);
}

class DelayedShutdown : public Shutdown {
 protected:
  DelayedShutdown() : Shutdown("10m") {}
};

TEST_F(DelayedShutdown, ServesOnThoughUnready) {
  server_.process().Signal(SIGTERM);
  EXPECT_TRUE(Eventually([&] { return api_.check_health().status() == HealthCheckResponse::NOT_SERVING; }));
  EXPECT_EQ(HttpGet(server_.metrics_address(), "/readyz").status, 503);
  EXPECT_THAT(Api(server_.address()).Floats("ones(())"), ElementsAre(1));
}

class Keepalive : public GateTest {
 protected:
  Keepalive() : GateTest({"--keepalive-time=200ms"}) {}
};

TEST_F(Keepalive, DropsAClientThatDoesNotAnswerPings) {
  Relay relay(server_.address());
  const RawStream lost(grpc::CreateChannel(relay.address(), grpc::InsecureChannelCredentials()), PathOf("CallStream"));
  ASSERT_TRUE(Reaches(R"(grpc_server_started_total{grpc_method="CallStream",)"
                      R"(grpc_service="tensord.v1.TensorService",grpc_type="bidi_stream"})",
                      1));
  relay.MuteClient();
  EXPECT_TRUE(Reaches(R"(grpc_server_handled_total{grpc_code="Canceled",grpc_method="CallStream",)"
                      R"(grpc_service="tensord.v1.TensorService",grpc_type="bidi_stream"})",
                      1));
  EXPECT_LT(Metric(R"(grpc_server_handling_seconds_sum{grpc_method="CallStream",)"
                   R"(grpc_service="tensord.v1.TensorService",grpc_type="bidi_stream"})"),
            30);
}

}  // namespace
}  // namespace tensord::testing
