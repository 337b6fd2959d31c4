// Health and reflection, which anyone may call.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/descriptor_database.h>

#include <deque>
#include <string>
#include <vector>

#include "grpc/reflection/v1/reflection.pb.h"
#include "tests/end_to_end/fixture.h"
#include "tests/end_to_end/raw_stream.h"
#include "tests/support/http.h"
#include "tests/support/postgres_server.h"

namespace tensord::testing {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;
using grpc::reflection::v1::ServerReflectionRequest;
using grpc::reflection::v1::ServerReflectionResponse;
using ::testing::IsSupersetOf;

constexpr const char* kHealthCheck = "/grpc.health.v1.Health/Check";
constexpr const char* kHealthWatch = "/grpc.health.v1.Health/Watch";

TEST(Readiness, IsWhatHealthChecksAndWatchesSay) {
  PostgresServer database;
  database.Crash();
  const ServerProcess server({"--store=" + database.url()});
  const Api api(server.address());
  const auto channel = OpenChannel(server.address());
  RawStream watch(channel, kHealthWatch);
  watch.Send("");
  const auto expect = [&](const std::string& health, int page) {
    const std::string answer = Wire<HealthCheckResponse>("status: " + health);
    EXPECT_EQ(watch.Receive(), answer);
    EXPECT_EQ(HttpGet(server.metrics_address(), "/readyz").status, page);
    for (const std::string service : {"", "tensord.v1.TensorService", "inference.GRPCInferenceService"}) {
      EXPECT_EQ(api.check_health("service: '" + service + "'").SerializeAsString(), answer) << service;
    }
  };

  expect("NOT_SERVING", 503);
  database.Start();
  expect("SERVING", 200);
}

class OpenCalls : public ServerTest {
 protected:
  std::shared_ptr<grpc::Channel> channel_ = OpenChannel(server_.address());
};

TEST_F(OpenCalls, WatchAServiceThatIsUnknownAndOnlyOne) {
  RawStream watch(channel_, kHealthWatch);
  watch.Send(Wire<HealthCheckRequest>("service: 'nothing'"));
  EXPECT_EQ(watch.Receive(), Wire<HealthCheckResponse>("status: SERVICE_UNKNOWN"));
  EXPECT_THAT(watch.Finish(""), FailsWith(grpc::INVALID_ARGUMENT, {"one request"}));
}

TEST_F(OpenCalls, ExplainWhatTheyCannotTake) {
  EXPECT_THAT(RawStream(channel_, kHealthCheck).Finish("\xff\xff"),
              FailsWith(grpc::INVALID_ARGUMENT, {"HealthCheckRequest"}));
  EXPECT_THAT(RawStream(channel_, kHealthCheck, {}, GRPC_COMPRESS_GZIP).Finish(std::string(100'000, 'x')),
              FailsWith(grpc::INVALID_ARGUMENT, {"compress"}));
}

TEST_F(OpenCalls, ThatAreKeptOpenMakeWayForNewChecks) {
  std::deque<RawStream> silent;
  silent.emplace_back(channel_, kHealthCheck);
  api_.check_health();
  while (silent.size() < 1100) silent.emplace_back(channel_, kHealthCheck);
  EXPECT_THAT(silent.front().Wait(), FailsWith(grpc::RESOURCE_EXHAUSTED, {"1024 health checks"}));
  EXPECT_EQ(api_.check_health().status(), HealthCheckResponse::SERVING);
}

class Reflection : public ServerTest, public ::testing::WithParamInterface<std::string> {
 protected:
  ServerReflectionResponse Ask(const std::string& request) {
    stream_.Send(Wire<ServerReflectionRequest>(request));
    ServerReflectionResponse response;
    EXPECT_TRUE(response.ParseFromString(stream_.Receive().value_or("")));
    EXPECT_THAT(response.original_request(), IsProto(request));
    return response;
  }

  std::shared_ptr<grpc::Channel> channel_ = OpenChannel(server_.address());
  RawStream stream_{channel_, "/grpc.reflection." + GetParam() + ".ServerReflection/ServerReflectionInfo"};
};

TEST_P(Reflection, DescribesEachServiceWithAllThatItImports) {
  const ServerReflectionResponse listed = Ask("list_services: ''");
  std::vector<std::string> services;
  for (const auto& service : listed.list_services_response().service()) services.push_back(service.name());
  EXPECT_THAT(services,
              IsSupersetOf({"tensord.v1.TensorService", "inference.GRPCInferenceService", "grpc.health.v1.Health",
                            "grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection"}));

  for (const std::string& service : services) {
    const ServerReflectionResponse described = Ask("file_containing_symbol: '" + service + "'");
    google::protobuf::SimpleDescriptorDatabase files;
    for (const std::string& bytes : described.file_descriptor_response().file_descriptor_proto()) {
      google::protobuf::FileDescriptorProto file;
      ASSERT_TRUE(file.ParseFromString(bytes) && files.Add(file));
    }
    EXPECT_NE(google::protobuf::DescriptorPool(&files).FindServiceByName(service), nullptr) << service;
  }
  EXPECT_THAT(stream_.Finish(""), Succeeds());
}

TEST_P(Reflection, FindsFilesAndMethodsAndSaysWhatItLacks) {
  EXPECT_TRUE(Ask("file_by_filename: 'tensord/v1/tensor.proto'").has_file_descriptor_response());
  EXPECT_TRUE(Ask("file_containing_symbol: 'tensord.v1.TensorService.Eval'").has_file_descriptor_response());
  EXPECT_TRUE(Ask("all_extension_numbers_of_type: 'tensord.v1.Tensor'").has_all_extension_numbers_response());
  for (const char* request : {"file_by_filename: 'no.proto'", "file_containing_symbol: 'no.Symbol'",
                              "all_extension_numbers_of_type: 'no.Type'",
                              "file_containing_extension { containing_type: 'tensord.v1.Tensor' }"}) {
    EXPECT_EQ(Ask(request).error_response().error_code(), grpc::NOT_FOUND) << request;
  }
}

INSTANTIATE_TEST_SUITE_P(, Reflection, ::testing::Values("v1", "v1alpha"), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace tensord::testing
