#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tests/end_to_end/fixture.h"

namespace tensord::testing {
namespace {

using namespace std::chrono_literals;

// clang-format off
constexpr auto kOdd = std::to_array<std::string_view>({
    "0", "-1", "2**31", "2**62", "2**63 - 1", "-2**63", "2**64 - 1", "-0.5", "float('nan')", "float('inf')",
    "True", "None", "...", "''", "'same'", "'bool'",
    "[]", "[[]]", "[None]", "[[1, 2], [3]]", "(0, 0)", "(-1, -1)", "(2**62, 2**62)", "array([-1, 2**62])",
    "zeros(())", "zeros((0,))", "zeros((0, 0))", "zeros((3, 0))", "zeros((0, 2**40))", "zeros((1, 0, 4, 2))",
    "zeros((0,), 'int32')", "ones((2, 2), 'bool')", "ones((2, 2), 'uint64')", "ones((2, 2), 'float16')",
    "full((2, 2), float('nan'))", "sparse_matrix", "any_matrix", "any_images", "any_indices", "any_integer"});
constexpr auto kPlain = std::to_array<std::string_view>({
    "1", "(2, 2)", "ones((2,), 'int32')", "ones((2, 1), 'int32')", "ones((2,))", "ones((2, 2))", "ones((2, 2, 2, 2))"});
// clang-format on

class OddArguments : public ServerTest {
 protected:
  OddArguments() : ServerTest({"--memory-limit=16MiB", "--threads=1"}) {
    api_.create_variable("name: 'sparse_matrix' value { shape: [2, 2] sparse: true indices: [0, 1] values: 3 }");
    api_.create_placeholder("name: 'any_matrix' shape: [-1, -1]");
    api_.create_placeholder("name: 'any_images' shape: [-1, -1, -1, -1]");
    api_.create_placeholder("name: 'any_indices' dtype: 'int32' shape: -1");
    api_.create_placeholder("name: 'any_integer' dtype: 'int32'");
  }

  // A call on a placeholder is built, so that its type is inferred, and then fails for want of a feed.
  Status Evaluate(const v1::OpInfo& op, const std::vector<std::string>& arguments) const {
    v1::EvalRequest request;
    request.add_outputs(fmt::format("{}({})", op.name(), fmt::join(arguments, ", ")));
    request.set_max_response_bytes(1U << 16U);
    Status status = api_.eval.Try(request, 200ms);  // Some are valid and endless, such as a sum of 2**62 ones.
    const std::array expected{grpc::OK, grpc::INVALID_ARGUMENT, grpc::FAILED_PRECONDITION, grpc::RESOURCE_EXHAUSTED,
                              grpc::DEADLINE_EXCEEDED};
    EXPECT_THAT(expected, ::testing::Contains(status.code)) << request.outputs(0) << ": " << status;
    return status;
  }

  // Plain values for the required parameters, which the op accepts if a short search finds such.
  std::vector<std::string> PlainArguments(const v1::OpInfo& op, size_t count) {
    std::vector<std::string> arguments(count);
    for (int attempt = 0; attempt < 200; ++attempt) {
      for (std::string& argument : arguments) argument = kPlain[random_() % kPlain.size()];
      if (Evaluate(op, arguments).ok()) break;
    }
    return arguments;
  }

 private:
  std::mt19937 random_{1};  // NOLINT(cert-msc51-cpp): every run sends the same calls.
};

// The names of the parameters that have a default.
std::vector<std::string> Keywords(const std::string& signature) {
  std::vector<std::string> keywords;
  for (size_t equals = 0; (equals = signature.find('=', equals + 1)) != std::string::npos;) {
    const size_t first = signature.find_last_of("( ", equals) + 1;
    keywords.push_back(signature.substr(first, equals - first));
  }
  return keywords;
}

TEST_F(OddArguments, AreAnsweredOrRefusedByEveryParameterOfEveryOp) {
  const v1::ListOpsResponse listing = api_.list_ops();
  ASSERT_GE(listing.ops_size(), 198);
  for (const v1::OpInfo& op : listing.ops()) {
    const std::vector<std::string> keywords = Keywords(op.signature());
    const size_t required = std::ranges::count(op.signature(), ',') + 1 - keywords.size();
    const std::vector<std::string> plain = PlainArguments(op, required);
    for (size_t place = 0; place < required + keywords.size(); ++place) {
      for (const std::string_view odd : kOdd) {
        std::vector<std::string> arguments = plain;
        if (place < required) {
          arguments[place] = odd;
        } else {
          arguments.push_back(fmt::format("{}={}", keywords[place - required], odd));
        }
        ASSERT_NE(Evaluate(op, arguments).code, grpc::UNAVAILABLE) << server_.log();
      }
    }
  }
  // A call that ignored its deadline would still hold the only core.
  EXPECT_THAT(api_.Floats("ones((1,)) + 1"), ::testing::ElementsAre(2));
}

}  // namespace
}  // namespace tensord::testing
