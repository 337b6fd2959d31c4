// The streaming RPCs, through generated stubs on a channel with gRPC's stock 4 MiB limit.

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <string>
#include <vector>

#include "tensord/v1/tensor_service.grpc.pb.h"
#include "tests/end_to_end/bind_rpc.h"
#include "tests/end_to_end/object_api.h"
#include "tests/support/constants.h"

namespace tensord::testing {
namespace {

using ::testing::ElementsAre;
using Texts = std::vector<std::string>;

class Streams : public ServerTest {
 protected:
  // The server accepts no more than the client does.
  Streams() : ServerTest({"--max-message-size=4MiB"}) { api_.Variable("v", "array([1, 2], 'uint8')"); }

  Status Upload(Texts messages) const {
    messages.emplace_back("finish: true");
    return UploadUnfinished(messages);
  }

  Status UploadUnfinished(const Texts& messages) const {
    grpc::ClientContext context;
    v1::UploadResponse response;
    const auto stream = stub_.Upload(&context, &response);
    for (const std::string& message : messages) stream->Write(Parse<v1::UploadRequest>(message));
    stream->WritesDone();
    return StatusOf(stream->Finish());
  }

  void ExpectUnchanged() const {
    EXPECT_THAT(api_.Names(), ElementsAre("v"));
    EXPECT_THAT(api_.Value("v").int_values(), ElementsAre(1, 2));
  }

  double Uploads(const std::string& series, const std::string& labels = "") const {
    return Metric(series + "{" + labels +
                  R"(grpc_method="Upload",grpc_service="tensord.v1.TensorService",grpc_type="client_stream"})");
  }

  mutable v1::TensorService::Stub stub_{grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials())};
  const std::string assign_ = R"(header { name: "v" assign: true tensor { shape: 2 } })";
};

TEST_F(Streams, AnUploadMayBeCutAnywhere) {
  EXPECT_THAT(Upload({R"(header { name: "u" tensor { dtype: "int16" shape: 2 } } data: "\x01")", "",
                      R"(data: "\x01\x02")", R"(data: "\x00")", ""}),
              Succeeds());
  EXPECT_THAT(api_.Value("u").int_values(), ElementsAre(257, 2));
}

TEST_F(Streams, AnUploadAssignsAVariableByItsPath) {
  ObjectApi(server_.address()).Variable("m/dense/w", "shape: 2 dtype: 'uint8'");
  const std::string header = R"(header { name: "m['dense']['w']" assign: true tensor { shape: 2 } })";
  EXPECT_THAT(Upload({header, R"(data: "\x05\x06")"}), Succeeds());
  EXPECT_THAT(api_.Value("m['dense']['w']").int_values(), ElementsAre(5, 6));
}

TEST_F(Streams, ARepeatedUploadIsAppliedOnce) {
  const std::string header = R"(header { request_id: "once" name: "u" tensor { dtype: "uint8" } })";
  EXPECT_THAT(Upload({header, R"(data: "\x05")"}), Succeeds());
  EXPECT_THAT(Upload({header, R"(data: "\x06")"}), Succeeds());
  EXPECT_THAT(api_.Value("u").int_values(), ElementsAre(5));
}

TEST_F(Streams, AShortLongOrMalformedUploadChangesNothing) {
  const auto refused = [](const std::string& mention) { return FailsWith(grpc::INVALID_ARGUMENT, {mention}); };
  const auto create = [](const std::string& tensor) { return "header { name: 'u' tensor { " + tensor + " } }"; };
  EXPECT_THAT(Upload({assign_, "data: 'a'"}), refused("1 bytes early"));
  EXPECT_THAT(Upload({assign_, "data: 'ab'", "data: 'c'"}), refused("more bytes"));
  EXPECT_THAT(UploadUnfinished({assign_, "data: 'ab'"}), refused("finish"));
  EXPECT_THAT(UploadUnfinished({}), refused("must have a header"));
  EXPECT_THAT(Upload({"data: 'ab'"}), refused("must have a header"));
  EXPECT_THAT(Upload({assign_, "data: 'ab'", assign_}), refused("only the first"));
  EXPECT_THAT(Upload({"header { name: 'v' assign: true tensor { shape: 1 } } data: 'a'"}), refused("its new value"));
  EXPECT_THAT(Upload({create("dtype: 'float33'")}), refused("float33"));
  EXPECT_THAT(Upload({create("shape: -1")}), refused("unknown size"));
  EXPECT_THAT(Upload({create("dtype: 'bool'"), "data: 'a'"}), refused("0 or 1"));
  EXPECT_THAT(Upload({create("shape: 2 sparse: true stored_count: 3")}), refused("stored_count"));
  EXPECT_THAT(Upload({create("dtype: 'int8' shape: 2 sparse: true stored_count: 1"), R"(data: "\2\0\0\0\0\0\0\0a")"}),
              FailsWith(grpc::INVALID_ARGUMENT));
  EXPECT_THAT(Upload({create("shape: [1000000, 1000000]")}), FailsWith(grpc::RESOURCE_EXHAUSTED));
  EXPECT_THAT(Upload({"header { name: 'v' }"}), FailsWith(grpc::ALREADY_EXISTS));
  EXPECT_THAT(Upload({"header { name: 'u' assign: true }"}), FailsWith(grpc::NOT_FOUND));
  ExpectUnchanged();
}

TEST_F(Streams, AnUploadThatAnOversizedMessageCutsShortChangesNothing) {
  for (const char* before : {"data: 'a'", "data: 'ab'"}) {
    EXPECT_THAT(Upload({assign_, before, "data: '" + std::string(4 * kMebibyte, 'b') + "'"}),
                FailsWith(grpc::RESOURCE_EXHAUSTED));
  }
  ASSERT_TRUE(Eventually([&] { return Uploads("grpc_server_handling_seconds_count") == 2; }));
  ExpectUnchanged();
}

// Every other upload has all its bytes, and lacks only its finish.
TEST_F(Streams, AnInterruptedUploadChangesNothing) {
  constexpr int kUploads = 200;
  const double used = Metric("tensord_memory_used_bytes");
  for (int i = 0; i < kUploads; ++i) {
    grpc::ClientContext context;
    v1::UploadResponse response;
    const auto stream = stub_.Upload(&context, &response);
    stream->Write(Parse<v1::UploadRequest>(assign_ + (i % 2 == 0 ? "data: 'a'" : "data: 'ab'")));
    ASSERT_TRUE(Eventually([&] { return Uploads("grpc_server_started_total") == i + 1; }));
    context.TryCancel();
    EXPECT_THAT(StatusOf(stream->Finish()), FailsWith(grpc::CANCELLED));
  }
  ASSERT_TRUE(Eventually([&] { return Uploads("grpc_server_handling_seconds_count") == kUploads; }));
  EXPECT_EQ(Uploads("grpc_server_handled_total", R"(grpc_code="OK",)"), 0);
  EXPECT_EQ(Metric("tensord_memory_used_bytes"), used);
  ExpectUnchanged();
}

TEST_F(Streams, ADownloadSeesOneVersionWhileItsVariableIsAssigned) {
  constexpr int kChunks = 32;
  Texts upload(kChunks + 1, "data: '" + std::string(kMebibyte, 'a') + "'");
  upload.front() = "header { name: 'big' tensor { dtype: 'uint8' shape: " + std::to_string(kChunks * kMebibyte) + "}}";
  ASSERT_THAT(Upload(upload), Succeeds());

  grpc::ClientContext context;
  const auto stream = stub_.Download(&context, Parse<v1::DownloadRequest>("outputs: ['big', 'big[-1]']"));
  int headers = 0;
  std::string bytes;
  for (v1::DownloadResponse part; stream->Read(&part); bytes += part.data()) {
    headers += part.has_header() ? 1 : 0;
    api_.assign("name: 'big' expression: 'big + 1'");
  }
  EXPECT_THAT(StatusOf(stream->Finish()), Succeeds());
  EXPECT_EQ(headers, 2);
  EXPECT_EQ(bytes.size(), kChunks * kMebibyte + 1);
  EXPECT_EQ(bytes.find_first_not_of('a'), std::string::npos);
  EXPECT_GT(api_.Value("big[0]").int_values(0), 'a' + kChunks);
}

TEST_F(Streams, AFailingCallEndsItsStreamAndEarlierOnesStay) {
  api_.create_function("name: 'step' outputs: 'v[0]' updates { key: 'v' value: 'v + 1' }");
  grpc::ClientContext context;
  const auto stream = stub_.CallStream(&context);
  for (const std::string fields : {"request_id: 'a'", "request_id: 'a'", "", "args { values: 1 }", ""}) {
    stream->Write(Parse<v1::CallStreamRequest>("call { function: 'step' " + fields + " }"));
  }
  stream->WritesDone();
  std::vector<std::int64_t> answers;
  for (v1::CallStreamResponse response; stream->Read(&response);) {
    answers.push_back(response.result().values(0).int_values(0));
  }
  EXPECT_THAT(answers, ElementsAre(1, 1, 2));
  EXPECT_THAT(StatusOf(stream->Finish()), FailsWith(grpc::INVALID_ARGUMENT, {"call 3", "too many"}));
  EXPECT_THAT(api_.Value("v").int_values(), ElementsAre(3, 4));
}

TEST_F(Streams, ACallWhoseAnswerCouldNotBeReceivedUpdatesNothing) {
  api_.create_function("name: 'step' outputs: 'zeros((2**21,))' updates { key: 'v' value: 'v + 1' }");
  EXPECT_THAT(api_.call.Try("function: 'step' raw: true"), FailsWith(grpc::RESOURCE_EXHAUSTED, {"changed nothing"}));
  ExpectUnchanged();
}

TEST_F(Streams, TheExplanationOfAHugeGraphFitsInAMessage) {
  auto request = Parse<v1::ExplainRequest>("nodes { op: 'sin' args { expression: 'v' } }");
  for (int i = 0; i < 50'000; ++i) {
    v1::Node& node = *request.add_nodes();
    node.set_op(i % 2 == 0 ? "cumsum" : "sin");
    node.add_args()->set_node(i);
  }
  EXPECT_TRUE(api_.explain(request).truncated());
}

TEST_F(Streams, ATensorMayNameAVariableAndNothingElse) {
  const std::string eval = "outputs: 'a * 2' feeds { key: 'a' value { ";
  EXPECT_THAT(api_.eval(eval + "variable: 'v' } }").values(0).int_values(), ElementsAre(2, 4));
  EXPECT_THAT(api_.eval.Try(eval + "variable: 'v' shape: 2 } }"), FailsWith(grpc::INVALID_ARGUMENT, {"no other"}));
  EXPECT_THAT(api_.eval.Try(eval + "variable: 'u' } }"), FailsWith(grpc::NOT_FOUND));
}

}  // namespace
}  // namespace tensord::testing
