#include <fmt/core.h>

#include <csignal>
#include <string>
#include <vector>

#include "tests/end_to_end/fixture.h"
#include "tests/end_to_end/inference_api.h"

// The Open Inference Protocol, on the functions of a session.
namespace tensord::testing {
namespace {

using ::testing::ElementsAre;

constexpr const char* kA = " inputs { name: 'a' datatype: 'FP32' shape: [1, 2] contents { fp32_contents: [5, 7] } }";
constexpr const char* kB = " inputs { name: 'b' datatype: 'FP32' shape: 2 contents { fp32_contents: [1, 2] } }";

class Inference : public ServerTest {
 protected:
  Inference() : ServerTest({"--shutdown-delay=1m", "--max-message-size=1MiB", "--session-memory-limit=16MiB"}) {
    api_.create_placeholder("name: 'a' shape: [-1, 2]");
    api_.create_placeholder("name: 'b' shape: 2");
    api_.create_function("name: 'combine' inputs: ['a', 'b'] outputs: ['a - b', 'sum(a * b)']");
  }

  // Makes the function `echo_DTYPE`, and gives a request for it that lacks only elements.
  inference::ModelInferRequest Echo(const std::string& dtype, const std::string& datatype, int count) {
    api_.create_placeholder(fmt::format("name: 'x_{0}' dtype: '{0}' shape: -1", dtype));
    api_.create_function(fmt::format("name: 'echo_{0}' inputs: 'x_{0}' outputs: 'flip(flip(x_{0}))'", dtype));
    return Parse<inference::ModelInferRequest>(fmt::format(
        "model_name: 'echo_{0}' inputs {{ name: 'x_{0}' datatype: '{1}' shape: {2} }}", dtype, datatype, count));
  }

  static std::string Combine(const std::string& fields) { return "model_name: 'combine' " + fields; }
  static std::string Complete(const std::string& fields = "") { return Combine(fields + kA + kB); }

  InferenceApi oip_{server_.address()};
};

TEST_F(Inference, DescribesTheServerAndTurnsUnreadyWhenItDrains) {
  EXPECT_EQ(oip_.server_metadata().name(), "tensord");
  EXPECT_THAT(server_.log(), ::testing::HasSubstr("tensord " + oip_.server_metadata().version() + ":"));
  EXPECT_TRUE(oip_.server_ready().ready());
  EXPECT_EQ(api_.check_health("service: 'inference.GRPCInferenceService'").status(),
            grpc::health::v1::HealthCheckResponse::SERVING);

  server_.process().Signal(SIGTERM);
  EXPECT_TRUE(Eventually([&] { return !oip_.server_ready().ready(); }));
  EXPECT_TRUE(oip_.server_live().live());
  EXPECT_THAT(oip_.infer.Try(Complete()), Succeeds());
}

TEST_F(Inference, DescribesAFunction) {
  EXPECT_THAT(oip_.model_metadata("name: 'combine'"), IsProto(R"(
      name: 'combine' versions: '1' platform: 'tensord'
      inputs { name: 'a' datatype: 'FP32' shape: [-1, 2] }
      inputs { name: 'b' datatype: 'FP32' shape: 2 }
      outputs { name: 'output_0' datatype: 'FP32' shape: [-1, 2] }
      outputs { name: 'output_1' datatype: 'FP32' })"));
}

TEST_F(Inference, TakesInputsInAnyOrderAndEchoesTheId) {
  EXPECT_THAT(oip_.infer(Combine(std::string("id: 'first'") + kB + kA)), IsProto(R"(
      model_name: 'combine' model_version: '1' id: 'first'
      outputs { name: 'output_0' datatype: 'FP32' shape: [1, 2] }
      outputs { name: 'output_1' datatype: 'FP32' }
      raw_output_contents: ['\0\0\x80\x40\0\0\xa0\x40', '\0\0\x98\x41'])"));
  EXPECT_EQ(Metric(R"(grpc_server_handled_total{grpc_code="OK",grpc_method="ModelInfer",)"
                   R"(grpc_service="inference.GRPCInferenceService",grpc_type="unary"})"),
            1);
}

TEST_F(Inference, GivesTheOutputsAskedForInThatOrder) {
  const auto both = oip_.infer(Complete("outputs { name: 'output_1' } outputs { name: 'output_0' }"));
  EXPECT_THAT(FloatsOf(both, 0), ElementsAre(19));
  EXPECT_THAT(FloatsOf(both, 1), ElementsAre(4, 5));
  EXPECT_THAT(oip_.infer(Complete("outputs { name: 'output_1' }")).outputs(),
              ElementsAre(IsProto("name: 'output_1' datatype: 'FP32'")));
}

TEST_F(Inference, CarriesEveryDatatypeRawAndTyped) {
  using namespace std::string_literals;
  struct Case {
    std::string dtype, datatype, contents, bytes;
  };
  const std::vector<Case> cases{
      {"bool", "BOOL", "bool_contents: [true, false]", "\1\0"s},
      {"int8", "INT8", "int_contents: [-128, 127]", "\x80\x7f"},
      {"int16", "INT16", "int_contents: [-32768, 1]", "\0\x80\1\0"s},
      {"int32", "INT32", "int_contents: [-1, 2]", "\xff\xff\xff\xff\2\0\0\0"s},
      {"int64", "INT64", "int64_contents: [-1, 9007199254740993]", std::string(8, '\xff') + "\1\0\0\0\0\0\x20\0"s},
      {"uint8", "UINT8", "uint_contents: [255, 0]", "\xff\0"s},
      {"uint16", "UINT16", "uint_contents: [65535, 1]", "\xff\xff\1\0"s},
      {"uint32", "UINT32", "uint_contents: [4294967295, 1]", "\xff\xff\xff\xff\1\0\0\0"s},
      {"uint64", "UINT64", "uint64_contents: [18446744073709551615, 0]", std::string(8, '\xff') + std::string(8, 0)},
      {"float16", "FP16", "", "\0\x3c\0\xc0"s},
      {"bfloat16", "BF16", "", "\x80\x3f\0\xc0"s},
      {"float32", "FP32", "fp32_contents: [1, -2]", "\0\0\x80\x3f\0\0\0\xc0"s},
      {"float64", "FP64", "fp64_contents: [1, -2]", "\0\0\0\0\0\0\xf0\x3f\0\0\0\0\0\0\0\xc0"s},
  };
  for (const auto& [dtype, datatype, contents, bytes] : cases) {
    SCOPED_TRACE(dtype);
    auto typed = Echo(dtype, datatype, 2);
    auto raw = typed;
    raw.add_raw_input_contents(bytes);
    const auto response = oip_.infer(raw);
    EXPECT_EQ(response.outputs(0).datatype(), datatype);
    EXPECT_THAT(response.raw_output_contents(), ElementsAre(bytes));

    ParseText(contents, *typed.mutable_inputs(0)->mutable_contents());
    if (contents.empty()) {
      EXPECT_THAT(oip_.infer.Try(typed), FailsWith(grpc::INVALID_ARGUMENT, {datatype, "use raw_input_contents"}));
    } else {
      EXPECT_THAT(oip_.infer(typed).raw_output_contents(), ElementsAre(bytes));
    }
  }
}

TEST_F(Inference, TakesAnEmptyBatch) {
  auto request = Echo("float32", "FP32", 0);
  EXPECT_THAT(oip_.infer(request).raw_output_contents(), ElementsAre(""));
  request.add_raw_input_contents("");
  EXPECT_THAT(oip_.infer(request).outputs(0).shape(), ElementsAre(0));
}

TEST_F(Inference, RefusesElementsThatTheDatatypeCannotHold) {
  auto number = Echo("uint8", "UINT8", 1);
  number.mutable_inputs(0)->mutable_contents()->add_uint_contents(256);
  EXPECT_THAT(oip_.infer.Try(number), FailsWith(grpc::INVALID_ARGUMENT, {"'x_uint8'", "UINT8 cannot hold 256"}));
  auto truth = Echo("bool", "BOOL", 1);
  truth.add_raw_input_contents("\2");
  EXPECT_THAT(oip_.infer.Try(truth), FailsWith(grpc::INVALID_ARGUMENT, {"0 or 1"}));
}

TEST_F(Inference, SaysWhatIsWrongWithARequest) {
  const auto with_a = [](const std::string& fields) { return Combine("inputs { name: 'a' " + fields + " }" + kB); };
  const std::string bare =
      "inputs { name: 'a' datatype: 'FP32' shape: [1, 2] } inputs { name: 'b' datatype: 'FP32' shape: 2 }";
  const std::string shared = "parameters { key: 'shared_memory_region' value { string_param: 'r' } }";
  const std::vector<std::pair<std::string, std::string>> cases{
      {Combine(kA), "the input 'b' is missing; give it as FP32 of shape (2,)"},
      {Complete(kA), "'a': it is given twice"},
      {Complete("inputs { name: 'elsewhere' }"), "'elsewhere': the model has none of that name, only 'a', 'b'"},
      {with_a("datatype: 'BYTES' shape: [1, 2] contents { bytes_contents: ['x', 'y'] }"), "takes FP32"},
      {with_a("datatype: 'FP64' shape: [1, 2]"), "'FP64', but the model takes FP32"},
      {with_a("datatype: 'FP32' shape: 2"), "(2,), but the model takes (None, 2)"},
      {with_a("datatype: 'FP32' shape: [-1, 2]"), "unknown size"},
      {with_a("datatype: 'FP32' shape: [-2, 2]"), "the input 'a'"},
      {with_a("datatype: 'FP32' shape: [9223372036854775807, 2]"), "the input 'a'"},
      {with_a("datatype: 'FP32' shape: [1000000000000, 2]"), "needs 2000000000000 elements, but fp32_contents has 0"},
      {with_a("datatype: 'FP32' shape: [1, 2] contents { fp64_contents: [1, 2] }"), "put them all in fp32_contents"},
      {with_a("datatype: 'FP32' shape: [1, 2] " + shared), "shared memory is not supported"},
      {Combine(bare + "raw_input_contents: '12345678'"), "2 inputs and 1 raw_input_contents"},
      {Combine(bare + "raw_input_contents: ['12345678', '123456789']"), "'b': the shape (2,) needs 2 elements of 4"},
      {Complete("raw_input_contents: ['12345678', '12345678']"), "use one form"},
      {Complete("outputs { name: 'outputs_0' }"), "did you mean 'output_0'?"},
      {Complete("outputs { name: 'output_0' } outputs { name: 'output_0' }"), "asked for twice"},
      {Complete("outputs { name: 'output_0' " + shared + " }"), "shared memory is not supported"},
      {Complete("outputs { name: 'output_0' parameters { key: 'classification' value { int64_param: 3 } } }"),
       "classification is not supported"},
  };
  for (const auto& [request, mention] : cases) {
    EXPECT_THAT(oip_.infer.Try(request), FailsWith(grpc::INVALID_ARGUMENT, {mention})) << request;
  }
}

TEST_F(Inference, IgnoresParametersThatChangeNothing) {
  EXPECT_THAT(FloatsOf(oip_.infer(Complete(R"(
      parameters { key: 'priority' value { uint64_param: 1 } }
      outputs { name: 'output_1' parameters { key: 'binary_data' value { bool_param: true } }
                                 parameters { key: 'classification' value { int64_param: 0 } } })"))),
              ElementsAre(19));
}

TEST_F(Inference, SaysWhatIsNotThere) {
  EXPECT_THAT(oip_.infer.Try("model_name: 'combien'"), FailsWith(grpc::NOT_FOUND, {"did you mean 'combine'?"}));
  EXPECT_THAT(oip_.model_metadata.Try("name: 'a'"), FailsWith(grpc::NOT_FOUND, {"neither a model nor a function"}));
  EXPECT_THAT(oip_.infer.Try(Complete("model_version: '2'")), FailsWith(grpc::NOT_FOUND, {"'2'", "one of 1"}));
  EXPECT_TRUE(oip_.IsReady("combine"));
  EXPECT_TRUE(oip_.IsReady("combine", "1"));
  for (const char* version : {"2", "-1", "newest", "99999999999999999999"}) {
    EXPECT_FALSE(oip_.IsReady("combine", version)) << version;
  }
  for (const char* name : {"", "a", "combien"}) EXPECT_FALSE(oip_.IsReady(name)) << name;
}

TEST_F(Inference, UsesTheSessionThatTheMetadataNames) {
  const InferenceApi other(server_.address(), "other");
  EXPECT_FALSE(other.IsReady("combine"));
  EXPECT_THAT(other.infer.Try(Complete()), FailsWith(grpc::NOT_FOUND, {"'other'"}));

  api_.create_session("session: 'other'");
  api_.create_variable("session: 'other' name: 'w' expression: '1.0'");
  api_.create_function("session: 'other' name: 'combine' outputs: 'w'");
  EXPECT_THAT(FloatsOf(other.infer(Combine(""))), ElementsAre(1));
  api_.assign("session: 'other' name: 'w' expression: '2.0'");
  EXPECT_THAT(FloatsOf(other.infer(Combine(""))), ElementsAre(2));
}

TEST_F(Inference, NeverRunsAFunctionWithUpdates) {
  api_.Variable("w", "1.0");
  api_.create_function("name: 'step' outputs: 'w' updates { key: 'w' value: 'w + 1' }");
  EXPECT_FALSE(oip_.IsReady("step"));
  EXPECT_THAT(oip_.infer.Try("model_name: 'step'"), FailsWith(grpc::FAILED_PRECONDITION, {"updates variables"}));
  EXPECT_THAT(api_.Floats("w"), ElementsAre(1));
}

TEST_F(Inference, GivesSparseOutputsDenseAndRefusesSparseInputs) {
  api_.create_variable("name: 's' value { shape: 3 sparse: true indices: 1 values: 4 }");
  api_.create_function("name: 'gives' outputs: 's'");
  EXPECT_THAT(FloatsOf(oip_.infer("model_name: 'gives'")), ElementsAre(0, 4, 0));
  api_.create_placeholder("name: 'p' shape: 3 sparse: true");
  api_.create_function("name: 'takes' inputs: 'p' outputs: 'p'");
  EXPECT_THAT(oip_.model_metadata.Try("name: 'takes'"), FailsWith(grpc::FAILED_PRECONDITION, {"'p'", "sparse"}));
}

TEST_F(Inference, KeepsToTheLimits) {
  constexpr int kBytes = 2 << 20;
  auto large = Echo("uint8", "UINT8", kBytes);
  large.add_raw_input_contents(std::string(kBytes, 'x'));
  EXPECT_THAT(oip_.infer.Try(large), FailsWith(grpc::RESOURCE_EXHAUSTED, {"--max-message-size"}));
  api_.create_function("name: 'vast' outputs: 'ones((4096, 4096))'");
  EXPECT_THAT(oip_.infer.Try("model_name: 'vast'"), FailsWith(grpc::RESOURCE_EXHAUSTED, {"--session-memory-limit"}));
}

}  // namespace
}  // namespace tensord::testing
