// The dtype string: on the wire, in ops, in the store and in checkpoints.

#include <fmt/format.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <set>
#include <string>
#include <vector>

#include "core/ops/registry.h"
#include "tensord/v1/tensor_service.grpc.pb.h"
#include "tests/end_to_end/bind_rpc.h"
#include "tests/end_to_end/inference_api.h"
#include "tests/end_to_end/object_api.h"
#include "tests/end_to_end/restartable_server.h"

namespace tensord::testing {
namespace {

using ::testing::ElementsAre;

// "ab", "" and the bytes 255 and 0.
constexpr const char* kPackedStrings = R"('\2\0\0\0ab\0\0\0\0\2\0\0\0\377\0')";
constexpr const char* kListedStrings = R"(['ab', '', '\377\0'])";

class StringTensors : public ObjectServerTest {
 protected:
  StringTensors() { api_.Variable("s", "[['a', 'bb', ''], ['dddd', 'é', 'a']]"); }

  // Joined by commas.
  std::string Joined(const std::string& expression) const {
    std::string joined;
    const v1::Tensor value = api_.Value(expression);
    for (const std::string& text : value.string_values()) joined += text + ',';
    return joined;
  }

  Status TryEval(const std::string& expression) const {
    v1::EvalRequest request;
    request.add_outputs(expression);
    return api_.eval.Try(request);
  }

  Status Upload(const std::string& header, const std::string& data) const {
    grpc::ClientContext context;
    v1::UploadResponse response;
    const auto stream = stub_.Upload(&context, &response);
    stream->Write(Parse<v1::UploadRequest>(
        fmt::format("header {{ name: 'u' tensor {{ {} }} }} data: {} finish: true", header, data)));
    stream->WritesDone();
    return StatusOf(stream->Finish());
  }

  mutable v1::TensorService::Stub stub_{grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials())};
};

TEST_F(StringTensors, TravelInBothForms) {
  const auto echo = [&](const std::string& tensor, const std::string& fields = "") {
    return api_.eval(fmt::format("outputs: 'x' feeds {{ key: 'x' value {{ shape: 3 {} }} }} {}", tensor, fields));
  };
  const std::string packed = fmt::format("dtype: 'string' data: {}", kPackedStrings);
  const std::string listed = fmt::format("string_values: {}", kListedStrings);
  EXPECT_THAT(echo(packed).values(0), IsProto("dtype: 'string' shape: 3 " + listed));
  EXPECT_THAT(echo(listed, "raw: true").values(0), IsProto("shape: 3 " + packed));
}

TEST_F(StringTensors, ThatAreMalformedAreRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"(dtype: 'string' data: '\5\0\0\0abc')", "7 bytes are not the 1 strings"},
      {R"(dtype: 'string' data: '\1\0\0\0abc')", "7 bytes are not the 1 strings"},
      {R"(dtype: 'string' shape: 2 data: '\377\377\377\377\0\0\0\0')", "its length"},
      {R"(dtype: 'string' shape: 1000000000000 data: '\0\0\0\0')", "4 bytes are not"},
      {"shape: 2 string_values: 'a'", "needs 2 elements"},
      {"dtype: 'string' values: 1", "has numbers"},
      {"dtype: 'float32' string_values: 'a'", "has strings"},
      {"string_values: 'a' int_values: 1", "more than one"},
      {"shape: 2 string_values: 'a' sparse: true indices: 0", "cannot be sparse"}};
  for (const auto& [tensor, mention] : cases) {
    EXPECT_THAT(api_.create_variable.Try("name: 'v' value { " + tensor + " }"),
                FailsWith(grpc::INVALID_ARGUMENT, {mention}));
  }
  EXPECT_THAT(api_.create_placeholder.Try("dtype: 'string' shape: 2 sparse: true"), FailsWith(grpc::INVALID_ARGUMENT));
}

TEST_F(StringTensors, AreUploadedAndDownloaded) {
  const auto refused = [](const std::string& mention) { return FailsWith(grpc::INVALID_ARGUMENT, {mention}); };
  EXPECT_THAT(Upload("dtype: 'string' shape: 3 byte_count: 17", kPackedStrings), refused("1 bytes early"));
  EXPECT_THAT(Upload("dtype: 'string' shape: 3", kPackedStrings), refused("0 bytes are not"));
  EXPECT_THAT(Upload("dtype: 'string' shape: 2 byte_count: 16", kPackedStrings), refused("not the 2 strings"));
  EXPECT_THAT(Upload("dtype: 'string' shape: 3 byte_count: -1", kPackedStrings), refused("byte_count"));
  EXPECT_THAT(Upload("dtype: 'int32' shape: 4 byte_count: 16", kPackedStrings), refused("byte_count"));
  ASSERT_THAT(Upload("dtype: 'string' shape: 3 byte_count: 16", kPackedStrings), Succeeds());

  grpc::ClientContext context;
  const auto stream = stub_.Download(&context, Parse<v1::DownloadRequest>("outputs: 'u'"));
  v1::DownloadResponse part;
  ASSERT_TRUE(stream->Read(&part));
  EXPECT_THAT(part, IsProto("header { dtype: 'string' shape: 3 byte_count: 16 }"));
  ASSERT_TRUE(stream->Read(&part));
  EXPECT_THAT(part, IsProto(fmt::format("data: {}", kPackedStrings)));
  EXPECT_THAT(StatusOf(stream->Finish()), Succeeds());
}

TEST_F(StringTensors, AreTheBytesOfTheInferenceProtocol) {
  api_.create_placeholder("name: 'x' dtype: 'string' shape: -1");
  api_.create_function("name: 'echo' inputs: 'x' outputs: 'flip(flip(x))'");
  const InferenceApi oip(server_.address());
  const auto request = [](const std::string& contents, const std::string& raw = "") {
    return fmt::format("model_name: 'echo' inputs {{ name: 'x' datatype: 'BYTES' shape: 3 {} }} {}", contents, raw);
  };
  const auto echoed = IsProto(
      fmt::format("model_name: 'echo' model_version: '1' outputs {{ name: 'output_0' datatype: 'BYTES' shape: 3 }} "
                  "raw_output_contents: {}",
                  kPackedStrings));
  EXPECT_THAT(oip.infer(request(fmt::format("contents {{ bytes_contents: {} }}", kListedStrings))), echoed);
  EXPECT_THAT(oip.infer(request("", fmt::format("raw_input_contents: {}", kPackedStrings))), echoed);
  EXPECT_THAT(oip.infer.Try(request("", "raw_input_contents: 'abcdefghijklm'")), FailsWith(grpc::INVALID_ARGUMENT));
  EXPECT_THAT(oip.infer.Try(request("contents { int_contents: [1, 2, 3] }")),
              FailsWith(grpc::INVALID_ARGUMENT, {"bytes_contents"}));
}

TEST_F(StringTensors, AreComparedGatheredAndReshaped) {
  EXPECT_THAT(api_.Value("s == 'a'").int_values(), ElementsAre(1, 0, 0, 0, 0, 1));
  EXPECT_THAT(api_.Value("s != ['a', 'é', 'a']").int_values(), ElementsAre(0, 1, 1, 1, 0, 0));
  EXPECT_THAT(api_.Value("shape(reshape(s, (-1, 1)))").int_values(), ElementsAre(6, 1));
  EXPECT_EQ(Joined("transpose(s)"), "a,dddd,bb,é,,a,");
  EXPECT_EQ(Joined("s[::-1, 1]"), "é,bb,");
  EXPECT_EQ(Joined("s[s != 'a']"), "bb,,dddd,é,");
  EXPECT_EQ(Joined("take(s[1], [-1, 0, 0])"), "a,dddd,dddd,");
  EXPECT_EQ(Joined("take(['no', 'yes'], argmax([[0, 1], [1, 0]], 1))"), "yes,no,");
  EXPECT_EQ(Joined("where(s == '', 'none', s)[0]"), "a,bb,none,");
  EXPECT_EQ(Joined("concatenate([s[0], ['x'], s[1, :0], s[1, :1]])"), "a,bb,,x,dddd,");
  EXPECT_EQ(Joined("array([s[0, 1], 'y'])"), "bb,y,");
  EXPECT_EQ(Joined("split(s, 3, 1)[1]"), "bb,é,");
  EXPECT_EQ(Joined("zeros(2, 'string')"), ",,");
  EXPECT_THAT(api_.Value("array([], 'string')"), IsProto("dtype: 'string' shape: 0"));
  EXPECT_THAT(TryEval("take(s[0], 3)"), FailsWith(grpc::INVALID_ARGUMENT, {"out of range"}));
}

TEST_F(StringTensors, AreTokenized) {
  EXPECT_EQ(Joined("tokenize(standardize_text([' A, b\\tc ', 'É']))"), "a,b,c,É,,,");
  EXPECT_EQ(Joined("tokenize('a b c', ngrams=[2, 4, 1], length=3)"), "a b,b c,a,");
  EXPECT_THAT(api_.Value("count_tokens('a b x a', ['b', 'a'])").int_values(), ElementsAre(1, 1, 2));
  // As TensorFlow replaces a character that is cut short, an overlong one and a surrogate.
  api_.create_variable(R"(name: 'bad' value { string_values: '\342\202a\300\200\355\240' })");
  EXPECT_EQ(Joined("tokenize(bad, 'character')"), "\ufffd,a,\ufffd,\ufffd,\ufffd,\ufffd,");
  EXPECT_THAT(api_.Value("index_in(s, ['a', '', 'a'])").int_values(), ElementsAre(0, -1, 1, -1, -1, 0));
  EXPECT_THAT(TryEval("index_in(s, ['a'], required=True)"), FailsWith(grpc::INVALID_ARGUMENT, {"'bb' is not in"}));
}

TEST_F(StringTensors, AreNeverMixedWithNumbers) {
  for (const char* expression : {"s == 1", "where(True, s, 0)", "stack([s[0], [1, 2, 3]])", "cast(s, 'int32')",
                                 "cast(s, None)", "cast(1, 'string')", "ones(2, 'string')", "s[s]", "s + s"}) {
    EXPECT_THAT(TryEval(expression), FailsWith(grpc::INVALID_ARGUMENT, {"string"})) << expression;
  }
  EXPECT_THAT(api_.assign.Try("name: 's' expression: 'zeros((2, 3))'"), FailsWith(grpc::INVALID_ARGUMENT, {"string"}));
}

// Each parameter of each op is given strings, with strings or numbers in the others that need something.
TEST_F(StringTensors, AreRefusedByAllOtherOps) {
  const std::set<std::string_view> takers{"array",         "broadcast_to", "concatenate",
                                          "copy",          "equal",        "expand_dims",
                                          "flip",          "gather",       "get_item",
                                          "hash_bucket",   "moveaxis",     "not_equal",
                                          "ravel",         "repeat",       "reshape",
                                          "roll",          "shape",        "size",
                                          "split",         "squeeze",      "stack",
                                          "stop_gradient", "swapaxes",     "take",
                                          "tile",          "to_dense",     "standardize_text",
                                          "tokenize",      "transpose",    "unstack",
                                          "where"};
  for (const auto& [name, op] : core::AllOps()) {
    for (size_t given = 0; given < op.parameters.size(); ++given) {
      for (const char* other : {"s", "1"}) {
        std::string call = fmt::format("ops.{}(", name);
        for (size_t i = 0; i < op.parameters.size() && (i <= given || !op.parameters[i].default_value); ++i) {
          call += fmt::format("{}, ", i == given ? "s" : other);
        }
        const Status status = TryEval(call + ")");
        const bool may_take = takers.contains(name) || takers.contains(op.canonical_name);
        EXPECT_TRUE(status.code == grpc::INVALID_ARGUMENT || (may_take && status.ok())) << call << status;
      }
    }
  }
}

TEST_F(StringTensors, AreCheckpointedAsTensorFlowDoes) {
  objects_.PutCheckpoint("tests/data/models/text/strings", "theirs");
  objects_.restore_checkpoint("root: 'm' prefix: 'theirs' require: LOAD_ASSERTION_CONSUMED");
  objects_.save_checkpoint("root: 'm' prefix: 'ours'");
  objects_.Variable("n/words", "dtype: 'string' shape: [2, 2]");
  objects_.restore_checkpoint("root: 'n' prefix: 'ours'");
  EXPECT_THAT(api_.Value("n['words']").string_values(),
              ElementsAre("cat", "", std::string("\xff\0\1", 3), Repeat("long", 50)));
  EXPECT_THAT(api_.Value("m['none']"), IsProto("dtype: 'string' shape: 0"));
}

TEST(StoredStrings, SurviveAKill) {
  RestartableServer server;
  server.Start();
  server->create_variable(fmt::format("name: 'small' value {{ shape: 3 string_values: {} }}", kListedStrings));
  server->Variable("large", "tile(['some words', 'more'], 20000)");
  server->Variable("none", "array([], 'string')");
  server->create_placeholder("name: 'x' dtype: 'string' shape: -1");
  server->define("name: 'y' expression: \"where(x == 'cat', large[-1], x)\"");
  server->assign("name: 'small' expression: 'flip(small)'");

  server.Start();
  EXPECT_THAT(server->Value("small").string_values(), ElementsAre(std::string("\xff\0", 2), "", "ab"));
  EXPECT_THAT(server->Value("none"), IsProto("dtype: 'string' shape: 0"));
  EXPECT_THAT(
      server->eval("outputs: 'y' feeds { key: 'x' value { shape: 2 string_values: ['cat', 'dog'] } }").values(0),
      IsProto("dtype: 'string' shape: 2 string_values: ['more', 'dog']"));
}

}  // namespace
}  // namespace tensord::testing
