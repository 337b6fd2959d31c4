#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "tests/end_to_end/fixture.h"
#include "tests/support/proto_text.h"

namespace tensord::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

using Symbolic = ServerTest;

TEST_F(Symbolic, OpsInferShapeAndDtypeWithNoData) {
  EXPECT_THAT(api_.create_placeholder("name: 'x' shape: [-1, 3]").tensor(),
              IsProto("name: 'x' dtype: 'float32' shape: [-1, 3] kind: TENSOR_KIND_PLACEHOLDER"));
  EXPECT_THAT(api_.create_placeholder("name: 's' shape: 0 dtype: 'int8' sparse: true").tensor(),
              IsProto("name: 's' dtype: 'int8' shape: 0 sparse: true kind: TENSOR_KIND_PLACEHOLDER"));
  api_.Variable("w", "ones((3, 4), 'float64')");

  EXPECT_THAT(api_.define("name: 'y' expression: 'relu(x @ w)'"),
              IsProto("tensors { name: 'y' dtype: 'float64' shape: [-1, 4] kind: TENSOR_KIND_SYMBOLIC }"));
  EXPECT_THAT(api_.describe("x: 'argmax(y, axis=1) > 0'"),
              IsProto("tensors { dtype: 'bool' shape: -1 kind: TENSOR_KIND_SYMBOLIC }"));
  EXPECT_THAT(
      api_.describe("x: 'w'"),
      IsProto("tensors { name: 'w' dtype: 'float64' shape: [3, 4] kind: TENSOR_KIND_VARIABLE trainable: true }"));
}

TEST_F(Symbolic, DescribeGivesEachTensorOfAList) {
  api_.create_placeholder("name: 'x'");
  EXPECT_THAT(api_.describe("x: '[x, -x]'"), IsProto(R"pb(
                tensors { dtype: "float32" kind: TENSOR_KIND_PLACEHOLDER }
                tensors { dtype: "float32" kind: TENSOR_KIND_SYMBOLIC })pb"));
}

TEST_F(Symbolic, AMismatchIsReportedWhenTheGraphIsBuilt) {
  api_.create_placeholder("name: 'x' shape: [-1, 3]");
  EXPECT_THAT(api_.define.Try("expression: 'x @ ones((4, 2))'"),
              FailsWith(grpc::INVALID_ARGUMENT, {"matmul", "(None, 3)", "(4, 2)"}));
  EXPECT_THAT(api_.describe.Try("x: 'x + ones((2,))'"),
              FailsWith(grpc::INVALID_ARGUMENT, {"add", "(None, 3)", "(2,)"}));
}

TEST_F(Symbolic, UnknownSizesAreCheckedOnceTheyAreFed) {
  api_.create_placeholder("name: 'x' shape: -1");
  api_.define("name: 'y' expression: 'x.reshape((-1, 2)) + 1'");
  EXPECT_THAT(api_.eval("outputs: 'y' feeds { key: 'x' value { shape: 2 values: [1, 2] } }"),
              IsProto("values { dtype: 'float32' shape: [1, 2] values: [2, 3] }"));
  EXPECT_THAT(api_.eval("outputs: 'y' feeds { key: 'x' value { shape: 4 values: [1, 2, 3, 4] } }"),
              IsProto("values { dtype: 'float32' shape: [2, 2] values: [2, 3, 4, 5] }"));
  EXPECT_THAT(api_.eval.Try("outputs: 'y' feeds { key: 'x' value { shape: 3 values: [1, 2, 3] } }"),
              FailsWith(grpc::INVALID_ARGUMENT, {"reshape", "(3,)"}));
}

TEST_F(Symbolic, AskingForAValueNamesEveryMissingFeed) {
  for (const char* name : {"left", "right", "unneeded"}) api_.create_placeholder(fmt::format("name: '{}'", name));
  api_.define("name: 'total' expression: 'left + right'");

  const auto names_both = FailsWith(grpc::FAILED_PRECONDITION, {"left", "right"});
  EXPECT_THAT(api_.eval.Try("outputs: 'total'"), names_both);
  EXPECT_THAT(api_.create_variable.Try("expression: 'total'"), names_both);
  EXPECT_THAT(api_.eval.Try("outputs: 'total'").message, ::testing::Not(::testing::HasSubstr("unneeded")));
}

TEST_F(Symbolic, WithoutHistoryAResultHasATypeButMustBeFed) {
  api_.create_placeholder("name: 'x' shape: 2 record_history: false");
  EXPECT_THAT(api_.define("name: 'y' expression: 'sum(x)'").tensors(0).shape(), IsEmpty());
  EXPECT_THAT(api_.eval.Try("outputs: 'y' feeds { key: 'x' value { shape: 2 values: [1, 2] } }"),
              FailsWith(grpc::FAILED_PRECONDITION, {"y"}));
  EXPECT_THAT(api_.eval("outputs: 'y' feeds { key: 'y' value { values: 3 } }").values(0).values(), ElementsAre(3));
}

TEST_F(Symbolic, AListIsNamedWholeAndInParts) {
  api_.Variable("x", "ones(())");
  EXPECT_THAT(api_.define("name: 'pair' expression: '[x + 1, x + 2]'"), IsProto(R"pb(
                tensors { name: "pair_0" dtype: "float32" kind: TENSOR_KIND_SYMBOLIC }
                tensors { name: "pair_1" dtype: "float32" kind: TENSOR_KIND_SYMBOLIC })pb"));
  EXPECT_THAT(api_.eval("outputs: ['pair', 'pair[1] * pair_0']"), IsProto(R"pb(
                values { dtype: "float32" values: 2 }
                values { dtype: "float32" values: 3 }
                values { dtype: "float32" values: 6 })pb"));
}

TEST_F(Symbolic, AListTooLongToAcknowledgeIsNotDefined) {
  v1::DefineRequest request;
  request.set_name(std::string(240, 'n'));
  request.set_expression("unstack(zeros((16000,)))");
  EXPECT_THAT(api_.define.Try(request), FailsWith(grpc::RESOURCE_EXHAUSTED, {"4 MiB", "changed nothing"}));
  EXPECT_THAT(api_.Names(), IsEmpty());
}

TEST_F(Symbolic, ANameHidesAnOpExceptInACall) {
  api_.Variable("sum", "ones((3,))");
  EXPECT_THAT(api_.Floats("sum"), ElementsAre(1, 1, 1));
  EXPECT_THAT(api_.Floats("sum(sum) + ops.sum(sum)"), ElementsAre(6));
}

TEST_F(Symbolic, GradientsInAFunctionDoNotSeeHowItsArgumentsWereMade) {
  api_.Variable("w", "3.0");
  api_.create_placeholder("name: 'x'");
  api_.create_placeholder("name: 'y'");
  api_.create_function("name: 'f' inputs: ['x', 'y'] outputs: 'stack(gradients(x * y * square(w), [x, w]))'");

  // y * w**2 and 2 * x * y * w, whatever x and y depend on.
  for (const std::string call : {"f(3, 3)", "f(w, w)", "f(w, w * 1)", "f(square(w) / 3, w)"}) {
    EXPECT_THAT(api_.Floats(call), ElementsAre(27, 54)) << call;
  }
  // A gradient outside the call does: the sum is 3 * w**3.
  EXPECT_THAT(api_.Floats("gradients(f(w, w), [w])"), ElementsAre(81));
}

TEST_F(Symbolic, PlainNumbersFollowPython) {
  api_.Variable("one", "ones((), 'int64')");
  EXPECT_THAT(api_.Value("one * (2**40 + -7 // 2)").int_values(), ElementsAre((1LL << 40) - 4));
  EXPECT_THAT(api_.Floats("6 * 7.5"), ElementsAre(45));
}

TEST_F(Symbolic, NumbersThatNoIntegerDtypeHoldsTogetherAreFloats) {
  EXPECT_THAT(api_.Floats("[-1, 2**63]"), ElementsAre(-1, 0x1p63));
  EXPECT_THAT(api_.Value("[1, 2**63]").uint_values(), ElementsAre(1, uint64_t{1} << 63U));
}

TEST_F(Symbolic, AnEmptySliceMayHaveAnyStep) {
  EXPECT_THAT(api_.Value("ones((3,))[1:1:-2**63]").shape(), ElementsAre(0));
}

TEST_F(Symbolic, OpsAreListedInOrderWithTheirSignatures) {
  const v1::ListOpsResponse listed = api_.list_ops();
  std::vector<std::string> names;
  for (const v1::OpInfo& op : listed.ops()) {
    names.push_back(op.name());
    EXPECT_TRUE(op.signature().starts_with(op.name() + "(") && !op.summary().empty() && !op.family().empty())
        << op.DebugString();
    if (op.name() == "sum") {
      EXPECT_EQ(op.signature(), "sum(x, axis=None, keepdims=False)");
    }
  }
  EXPECT_TRUE(std::ranges::is_sorted(names));
  EXPECT_THAT(names,
              IsSupersetOf({"abs", "add", "argmax", "cast", "exp", "get_item", "matmul", "max", "mean", "ones", "relu",
                            "reshape", "sigmoid", "softmax", "squeeze", "sum", "tanh", "to_dense", "zeros"}));
}

class Nodes : public ServerTest {
 protected:
  Nodes() { api_.create_variable("name: 'x' value { shape: [2, 3] values: [1, 2, 3, 4, 5, 6] }"); }
};

TEST_F(Nodes, EachKindOfArgumentMeansWhatItsTextMeans) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"x + 2", "op: 'add' args { expression: 'x' } args { int_value: 2 }"},
      {"x + 2", "op: 'add' args { expression: 'x' } args { uint_value: 2 }"},
      {"0.5 - x[0]", "op: 'subtract' args { float_value: 0.5 } args { expression: 'x[0]' }"},
      {"x * cast(3, \"float64\")",
       "op: 'multiply' args { expression: 'x' } args { tensor { dtype: 'float64' values: 3 } }"},
      {"cast(x, \"int8\")", "op: 'cast' args { expression: 'x' } args { string_value: 'int8' }"},
      {"sum(x, None, keepdims=True)",
       "op: 'sum' args { expression: 'x' } args {} kwargs { key: 'keepdims' value { bool_value: true } }"},
      {"x[1, 0]",
       "op: 'get_item' args { expression: 'x' } args { tuple { items { int_value: 1 } items { int_value: 0 } } }"},
      {"x[[1, 0]]",
       "op: 'get_item' args { expression: 'x' } args { list { items { int_value: 1 } items { int_value: 0 } } }"},
      {"[x, [x[0], 2]][0]", "op: 'get_item' args { expression: '[x, [x[0], 2]]' } args { int_value: 0 }"},
      {"x[..., None, 2::-2]", R"pb(op: "get_item"
                                   args { expression: "x" }
                                   args {
                                     tuple {
                                       items { ellipsis {} }
                                       items {}
                                       items {
                                         slice {
                                           start { int_value: 2 }
                                           step { int_value: -2 }
                                         }
                                       }
                                     }
                                   })pb"},
  };
  for (const auto& [text, node] : cases) {
    EXPECT_THAT(api_.eval("nodes {" + node + "}").values(0), IsProto(TextOf(api_.Value(text)))) << text;
  }
}

TEST_F(Nodes, CannotNestListsWithoutEnd) {
  // Each node puts the one before it in a list, and takes all of that.
  v1::EvalRequest request;
  const auto wrap = [&](const std::string& item) {
    *request.add_nodes() =
        Parse<v1::Node>(fmt::format("op: 'get_item' args {{ list {{ items {{ {} }} }} }} args {{ slice {{}} }}", item));
  };
  wrap("expression: 'x'");
  for (int i = 0; i < 199; ++i) wrap(fmt::format("node: {}", i));
  EXPECT_THAT(api_.eval(request).values(0).shape(), ElementsAre(2, 3));
  wrap("node: 199");
  EXPECT_THAT(api_.eval.Try(request), FailsWith(grpc::INVALID_ARGUMENT, {"node 200", "nests"}));
}

TEST_F(Nodes, AreReachedByPositionOrByANameThatLastsOneRequest) {
  EXPECT_THAT(api_.eval(R"pb(nodes {
                               op: "sum"
                               args { expression: "x" }
                             }
                             nodes {
                               name: "x"
                               op: "negative"
                               args { node: 0 }
                             }
                             outputs: "x * 2")pb"),
              IsProto("values { dtype: 'float32' values: -42 }"));
  EXPECT_THAT(api_.Floats("sum(x)"), ElementsAre(21));
}

TEST_F(Nodes, ServeWhereverAnExpressionDoes) {
  const std::string row_sums = "nodes { op: 'sum' args { expression: 'x' } args { int_value: 1 } } ";
  EXPECT_THAT(api_.describe(row_sums).tensors(0).shape(), ElementsAre(2));
  EXPECT_EQ(api_.count_params(row_sums).count(), 2);
  EXPECT_FALSE(api_.is_sparse(row_sums).sparse());

  api_.define(row_sums + "name: 'defined'");
  api_.cast(row_sums + "name: 'wide' dtype: 'float64'");
  api_.to_dense(row_sums + "name: 'dense'");
  api_.create_variable(row_sums + "name: 'created'");
  api_.Variable("assigned", "zeros((2,))");
  api_.assign(row_sums + "name: 'assigned'");
  for (const char* name : {"defined", "wide", "dense", "created", "assigned"}) {
    EXPECT_THAT(api_.Floats(name), ElementsAre(6, 15)) << name;
  }
}

TEST_F(Nodes, MayFormAVeryDeepGraph) {
  constexpr int kDepth = 100'000;
  auto request = Parse<v1::DefineRequest>("name: 'deep' nodes { op: 'sum' args { expression: 'x' } }");
  auto step = Parse<v1::Node>("op: 'add' args { node: 0 } args { int_value: 1 }");
  for (int i = 0; i < kDepth; ++i) {
    step.mutable_args(0)->set_node(i);
    *request.add_nodes() = step;
  }
  api_.define(request);
  EXPECT_THAT(api_.Floats("deep"), ElementsAre(21 + kDepth));
  api_.clear_session();
  EXPECT_THAT(api_.Names(), IsEmpty());
}

}  // namespace
}  // namespace tensord::testing
