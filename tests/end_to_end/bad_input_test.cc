#include <fmt/format.h>

#include <string>
#include <vector>

#include "tests/end_to_end/fixture.h"

namespace tensord::testing {
namespace {

using ::testing::ElementsAre;

struct Refusal {
  std::string input;
  std::vector<std::string> mentions;
  grpc::StatusCode code = grpc::INVALID_ARGUMENT;
};

// After each test, the server must still be serving and the session must be as it was.
class BadInput : public ServerTest {
 protected:
  BadInput() : ServerTest({"--memory-limit=64MiB", "--max-message-size=8MiB"}) {
    api_.create_variable("name: 'weights' value { shape: [2, 3] values: [1, 2, 3, 4, 5, 6] }");
    before_ = api_.describe_session().DebugString();
  }

  void TearDown() override {
    EXPECT_EQ(api_.describe_session().DebugString(), before_);
    EXPECT_THAT(api_.Floats("weights"), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_EQ(api_.get_uid("prefix: 'variable'").uid(), 1);
    EXPECT_EQ(api_.get_uid("prefix: 'keras_tensor'").uid(), 1);
  }

  // `send` makes a request of an input and returns its status.
  static void ExpectRefused(const auto& send, const std::vector<Refusal>& refusals) {
    for (const auto& [input, mentions, code] : refusals) {
      EXPECT_THAT(send(input), FailsWith(code, mentions)) << input.substr(0, 100);
    }
  }

  void ExpectExpressionsRefused(const std::vector<Refusal>& refusals) const {
    ExpectRefused(
        [&](const std::string& expression) {
          v1::CreateVariableRequest request;
          request.set_expression(expression);
          return api_.create_variable.Try(request);
        },
        refusals);
  }

  void ExpectValuesRefused(const std::vector<Refusal>& refusals) const {
    ExpectRefused([&](const std::string& value) { return api_.create_variable.Try("value {" + value + "}"); },
                  refusals);
  }

 private:
  std::string before_;
};

TEST_F(BadInput, Text) {
  ExpectExpressionsRefused({
      {"weights +", {"column 10"}},
      {"weights $ 2", {"column 9", "$"}},
      {"(weights", {"column", ")"}},
      {"cast(weights, 'int8)", {"column 15"}},
      {"weights × 2", {"column 9"}},
      {std::string("weights\0", 8), {"column 8"}},
      {"weights if weights else 0", {"column 9"}},
      {"weights * 99999999999999999999999", {"64 bits"}},
      {"weights * 2**200", {"64 bits"}},
      {"weights * (1 // 0)", {"zero"}},
  });
}

TEST_F(BadInput, UnknownNamesSuggestTheNearest) {
  ExpectExpressionsRefused({
      {"wieghts + 1", {"'wieghts'", "did you mean 'weights'"}, grpc::NOT_FOUND},
      {"sofmax(weights)", {"'sofmax'", "did you mean 'softmax'"}, grpc::NOT_FOUND},
      {"sum(weights, axes=0)", {"'axes'", "axis"}},
      {std::string(100'000, 'z'), {"zzz"}, grpc::NOT_FOUND},
  });
}

TEST_F(BadInput, ShapesAndArguments) {
  ExpectExpressionsRefused({
      {"weights @ weights", {"matmul", "(2, 3)"}},
      {"weights + ones((4,))", {"add", "(2, 3)", "(4,)"}},
      {"weights.reshape((4, -1))", {"reshape", "(2, 3)"}},
      {"sum(weights, axis=2)", {"sum", "axis 2"}},
      {"weights[5]", {"5", "2"}},
      {"zeros((-3,))", {"zeros", "-3"}},
      {"cast(weights, 'double')", {"'double'", "float64"}},
      {"exp()", {"exp", "x"}},
      {"[weights, weights, 'text']", {}},
  });
}

TEST_F(BadInput, Values) {
  ExpectValuesRefused({
      {"dtype: 'Float32' values: 1", {"'Float32'", "float32"}},
      {"shape: [2, 2] values: [1, 2, 3]", {"(2, 2)", "4", "3"}},
      {"shape: 2", {"(2,)"}},
      {"shape: 2 data: '1234567'", {"7 bytes", "float32"}},
      {"shape: 2 data: '1234'", {"(2,)", "4 bytes"}},
      {"shape: -1", {"unknown size"}},
      {"shape: -2", {"-2"}},
      {"values: 1 int_values: 1", {"values", "int_values"}},
      {"dtype: 'int8' int_values: 128", {"128", "int8"}},
      {"dtype: 'uint64' int_values: -1", {"-1", "uint64"}},
      {"dtype: 'int64' uint_values: 9223372036854775808", {"9223372036854775808", "int64"}},
      {"dtype: 'int32' values: 1.5", {"1.5", "int32"}},
      {"dtype: 'int64' values: 9223372036854775808", {"int64"}},
      {"dtype: 'int32' values: nan", {"nan", "int32"}},
      {"dtype: 'bool' int_values: 2", {"2", "bool"}},
      {R"(dtype: 'bool' data: '\x02')", {"bool"}},
  });
}

TEST_F(BadInput, SparseValues) {
  ExpectValuesRefused({
      {"shape: 3 sparse: true indices: 3 values: 1", {"3"}},
      {"shape: 3 sparse: true indices: -1 values: 1", {"-1"}},
      {"shape: 3 sparse: true indices: [1, 1] values: [1, 2]", {"twice"}},
      {"shape: [3, 3] sparse: true indices: [0, 1, 2] values: 1", {"indices"}},
      {"shape: 3 sparse: true indices: [0, 1] values: 1", {}},
      {"shape: 1 indices: 0 values: 1", {"sparse"}},
  });
}

TEST_F(BadInput, Names) {
  const auto create = [&](const std::string& name) {
    return api_.create_variable.Try("value { values: 1 } name: '" + name + "'");
  };
  ExpectRefused(create, {
                            {"weights", {"'weights'"}, grpc::ALREADY_EXISTS},
                            {"dense/kernel", {"'dense/kernel'"}},
                            {"2fast", {"'2fast'"}},
                            {"a b", {"'a b'"}},
                            {"None", {"'None'"}},
                            {std::string(100'000, 'n'), {"nnn"}},
                        });
  const auto taken = FailsWith(grpc::ALREADY_EXISTS, {"'weights'"});
  EXPECT_THAT(api_.create_placeholder.Try("name: 'weights'"), taken);
  EXPECT_THAT(api_.define.Try("name: 'weights' expression: 'weights + 1'"), taken);
  EXPECT_THAT(api_.cast.Try("name: 'weights' x: 'weights' dtype: 'int8'"), taken);
  EXPECT_THAT(api_.assign.Try("name: 'wieghts' value { values: 1 }"),
              FailsWith(grpc::NOT_FOUND, {"did you mean 'weights'"}));
}

TEST_F(BadInput, RequestsWithTooLittleOrTooMuch) {
  const auto invalid = FailsWith(grpc::INVALID_ARGUMENT);
  EXPECT_THAT(api_.create_variable.Try(""), invalid);
  EXPECT_THAT(api_.create_variable.Try("value { values: 1 } expression: 'weights'"), invalid);
  EXPECT_THAT(api_.assign.Try("name: 'weights'"), invalid);
  EXPECT_THAT(api_.define.Try(""), invalid);
  EXPECT_THAT(api_.cast.Try("dtype: 'int8'"), invalid);
  EXPECT_THAT(api_.cast_to_floatx.Try(""), invalid);
  EXPECT_THAT(api_.eval.Try(""), invalid);
  EXPECT_THAT(api_.create_placeholder.Try("shape: -2"), FailsWith(grpc::INVALID_ARGUMENT, {"-2"}));
}

TEST_F(BadInput, Nodes) {
  ExpectRefused([&](const std::string& node) { return api_.define.Try("nodes {" + node + "}"); },
                {
                    {"op: 'sofmax' args { expression: 'weights' }", {"did you mean 'softmax'"}, grpc::NOT_FOUND},
                    {"op: 'exp' args { node: 0 }", {"node", "0"}},
                    {"op: 'exp' args { node: 4294967295 }", {"4294967295"}},
                    {"op: 'exp' args { ellipsis {} }", {"exp"}},
                    {"op: 'exp' args { tensor { shape: 2 } }", {"(2,)"}},
                    {"op: 'exp' args { expression: 'weights +' }", {"column 10"}},
                    {"op: 'exp' kwargs { key: 'y' value { int_value: 1 } }", {"exp", "'y'"}},
                });
}

TEST_F(BadInput, SizesThatOverflow) {
  ExpectValuesRefused({
      {"shape: [4294967296, 4294967296]", {"4294967296"}},
      {"dtype: 'float64' shape: 2305843009213693952 data: ''", {"2305843009213693952"}},
      {"shape: [4294967296, 4294967296, 2] sparse: true", {"4294967296"}},
      {"shape: [1000000, 1000000] values: 1", {"1000000"}},
  });
  ExpectExpressionsRefused({
      {"zeros((2**32, 2**32))", {"4294967296"}},
      {"zeros((2**32, 1)) + zeros((2**32,))", {"4294967296"}},
      {"weights.reshape((2**32, 2**32, -1))", {"reshape"}},
      {"weights[-2**63]", {"-9223372036854775808"}},
  });
}

TEST_F(BadInput, NestingAndRank) {
  EXPECT_THAT(api_.Floats(Repeat("(", 190) + "sum(weights)" + Repeat(")", 190)), ElementsAre(21));
  EXPECT_EQ(api_.Value("ones((" + Repeat("1,", 32) + "))").shape_size(), 32);

  ExpectExpressionsRefused({
      {Repeat("(", 201) + "weights" + Repeat(")", 201), {"200"}},
      {Repeat("[", 100'000), {"200"}},
      {Repeat("-", 100'000) + "weights", {"200"}},
      {Repeat("exp(", 100'000), {"200"}},
      {Repeat("weights ** ", 100'000) + "2", {"200"}},
      {"ones((" + Repeat("1,", 33) + "))", {"32"}},
      {"weights[" + Repeat("None,", 31) + "]", {"32"}},
  });
  ExpectValuesRefused({{Repeat("shape: 1 ", 33) + "values: 1", {"32"}}});
}

TEST_F(BadInput, MoreMemoryThanTheLimit) {
  ExpectExpressionsRefused({
      {"ones((1024, 1024, 17))", {"68 MiB", "64 MiB", "--memory-limit"}, grpc::RESOURCE_EXHAUSTED},
      {"zeros((2**20, 2**20))", {"4 TiB", "--memory-limit"}, grpc::RESOURCE_EXHAUSTED},
      {"ones((8192, 2)) @ ones((2, 8192))", {"--memory-limit"}, grpc::RESOURCE_EXHAUSTED},
  });

  // The limit is the server's, not each session's, and a refusal holds none of it.
  api_.create_session("session: 'other' ephemeral: true");
  const std::string forty_mebibytes = "expression: 'ones((1024, 1024, 10))' ";
  api_.create_variable(forty_mebibytes + "session: 'other'");
  EXPECT_THAT(api_.create_variable.Try(forty_mebibytes), FailsWith(grpc::RESOURCE_EXHAUSTED));
  api_.clear_session("session: 'other'");
  EXPECT_THAT(api_.create_variable.Try(forty_mebibytes + "session: 'other'"), Succeeds());
}

TEST_F(BadInput, AMessageOverTheLimit) {
  const auto sum_of_mebibytes = [&](int mebibytes) {
    auto request = Parse<v1::EvalRequest>(
        fmt::format("outputs: 'sum(x)' feeds {{ key: 'x' value {{ dtype: 'int8' shape: {} }} }}", mebibytes << 20));
    request.mutable_feeds()->at("x").set_data(std::string(mebibytes << 20, '\1'));
    return api_.eval.Try(request);
  };
  EXPECT_THAT(sum_of_mebibytes(7), Succeeds());
  EXPECT_THAT(sum_of_mebibytes(9), FailsWith(grpc::RESOURCE_EXHAUSTED, {"8388608"}));
}

}  // namespace
}  // namespace tensord::testing
