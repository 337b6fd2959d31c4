#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "core/kernels/kernel_set.h"
#include "tests/end_to_end/api.h"
#include "tests/end_to_end/conformance_corpus.h"
#include "tests/end_to_end/fixture.h"
#include "tests/end_to_end/restartable_server.h"

namespace tensord::testing {
namespace {

using ::testing::HasSubstr;

// Why a case failed. Empty if it passed.
using Verdict = std::string;

// Whether `word` stands whole in `expression`; "sum(" finds calls of sum but not of cumsum.
bool Mentions(const std::string& expression, const std::string& word) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  for (std::size_t at = expression.find(word); at != std::string::npos; at = expression.find(word, at + 1)) {
    const bool starts = at == 0 || !in_name(expression[at - 1]);
    const bool ends = !in_name(word.back()) || !in_name(expression[at + word.size()]);
    if (starts && ends) return true;
  }
  return false;
}

std::string TypeOf(const auto& tensor) {
  return fmt::format("{}[{}]", tensor.dtype(), fmt::join(tensor.shape(), ", "));
}

// The dense form of `stored`, which is one of `tensor`'s element fields. Empty if the indices do not fit it.
template <class T>
std::vector<T> Dense(const v1::Tensor& tensor, const google::protobuf::RepeatedField<T>& stored) {
  if (!tensor.sparse()) return {stored.begin(), stored.end()};
  if (tensor.indices_size() != stored.size() * tensor.shape_size()) return {};

  std::int64_t count = 1;
  for (const std::int64_t size : tensor.shape()) count *= size;
  std::vector<T> dense(count);
  auto coordinate = tensor.indices().begin();
  for (const T element : stored) {
    std::int64_t position = 0;
    for (const std::int64_t size : tensor.shape()) position = position * size + *coordinate++;
    dense.at(position) = element;
  }
  return dense;
}

Verdict CompareElements(const auto& got, const auto& want, const auto& agree) {
  if (std::ssize(got) != want.size()) return fmt::format("has {} elements, not {}", got.size(), want.size());
  const auto [got_at, want_at] = std::mismatch(got.begin(), got.end(), want.begin(), agree);
  if (got_at == got.end()) return {};
  return fmt::format("has {} at element {}, not {}", *got_at, got_at - got.begin(), *want_at);
}

Verdict CompareValues(const v1::Tensor& got, const v1::Tensor& want, const ConformanceCase& test) {
  if (!want.int_values().empty()) {
    return CompareElements(Dense(got, got.int_values()), want.int_values(), std::equal_to());
  }
  return CompareElements(Dense(got, got.values()), want.values(), [&](double a, double b) {
    if (std::isnan(b)) return std::isnan(a);
    return std::isinf(b) ? a == b : std::abs(a - b) <= test.atol + test.rtol * std::abs(b);
  });
}

// `outputs` are values, or only their types.
template <class Output>
Verdict Judge(const ConformanceCase& test, const Status& status,
              const google::protobuf::RepeatedPtrField<Output>& outputs) {
  if (!test.expected) {
    if (status.code == grpc::INVALID_ARGUMENT || status.code == grpc::NOT_FOUND) return {};
    return "should be refused as the client's error, but got " + status.ToString();
  }
  if (!status.ok()) return "failed with " + status.ToString();
  if (outputs.size() != std::ssize(*test.expected)) {
    return fmt::format("has {} outputs, not {}", outputs.size(), test.expected->size());
  }
  for (int i = 0; i < outputs.size(); ++i) {
    const v1::Tensor& want = (*test.expected)[i];
    if (TypeOf(outputs[i]) != TypeOf(want)) {
      return fmt::format("output {} is {}, not {}", i, TypeOf(outputs[i]), TypeOf(want));
    }
    if constexpr (std::same_as<Output, v1::Tensor>) {
      const Verdict verdict = CompareValues(outputs[i], want, test);
      if (!verdict.empty()) return fmt::format("output {} {}", i, verdict);
    }
    if (outputs[i].sparse() != want.sparse()) {
      return fmt::format("output {} is right but should be {}", i, want.sparse() ? "sparse" : "dense");
    }
  }
  return {};
}

Verdict Infer(const Api& api, const ConformanceCase& test) {
  for (const auto& placeholder : test.placeholders) api.create_placeholder(placeholder);
  v1::DescribeRequest request;
  request.set_x(test.expression);
  v1::DescribeResponse response;
  const Status status = api.describe.send(request, response, kPatience);
  return Judge(test, status, response.tensors());
}

Verdict Evaluate(const Api& api, const ConformanceCase& test) {
  v1::EvalRequest request;
  request.add_outputs(test.expression);
  for (const auto& [name, value] : test.inputs) {
    if (Mentions(test.expression, name)) (*request.mutable_feeds())[name] = value;  // An unused feed is refused.
  }
  v1::EvalResponse response;
  const Status status = api.eval.send(request, response, kPatience);
  return Judge(test, status, response.values());
}

// Gives the name of a session in which `result` is the case's expression.
std::string DefineInNewSession(const Api& api, const ConformanceCase& test) {
  std::string session = api.create_session().session();
  const auto send = [&](const auto& rpc, auto request) {
    request.set_session(session);
    rpc(request);
  };
  send(api.update_config, test.config);
  for (const auto& placeholder : test.placeholders) send(api.create_placeholder, placeholder);
  for (const auto& [name, value] : test.inputs) {
    v1::CreateVariableRequest variable;
    variable.set_name(name);
    *variable.mutable_value() = value;
    send(api.create_variable, variable);
  }
  auto result = Parse<v1::DefineRequest>(R"(name: "result")");
  result.set_expression(test.expression);
  send(api.define, result);
  return session;
}

void ExpectAllPass(const Api& api, std::vector<ConformanceCase> cases) {
  if (const char* pattern = std::getenv("TENSORD_CASES")) {
    const ::testing::Matcher<const std::string&> wanted = ::testing::ContainsRegex(pattern);
    std::erase_if(cases, [&](const ConformanceCase& test) { return !wanted.Matches(test.id); });
  }
  if (cases.empty()) GTEST_SKIP() << "no case of this file is selected";

  std::size_t passed = 0;
  for (const ConformanceCase& test : cases) {
    api.clear_session();
    api.update_config(test.config);
    const Verdict verdict = test.placeholders.empty() ? Evaluate(api, test) : Infer(api, test);
    if (verdict.empty()) {
      ++passed;
    } else {
      ADD_FAILURE() << test.id << ": `" << test.expression << "` " << verdict;
    }
  }
  fmt::print("{} of {} cases agree with Keras\n", passed, cases.size());
}

std::vector<std::string> KernelBuilds() {
  const auto builds = core::RunnableKernelBuilds();
  return {builds.begin(), builds.end()};
}

// The parameters are a file of the corpus and a kernel build.
using Conformance = ::testing::TestWithParam<std::tuple<std::string, std::string>>;

TEST_P(Conformance, AgreesWithKeras) {
  const auto& [file, kernels] = GetParam();
  const ServerProcess server({"--kernels=" + kernels, "--store=memory"});
  ASSERT_THAT(server.log(), HasSubstr(kernels + " kernels"));
  const Api api(server.address());
  ExpectAllPass(api, ReadConformanceCases(file));
}

INSTANTIATE_TEST_SUITE_P(, Conformance,
                         ::testing::Combine(::testing::Values("seeds", "control_flow", "errors", "gradients",
                                                              "long_tail", "more_array_ops", "more_nn_ops", "numerics",
                                                              "offsets", "ops", "promotion", "sparse", "symbolic"),
                                            ::testing::ValuesIn(KernelBuilds())),
                         [](const auto& instance) {
                           return std::get<0>(instance.param) + "_" + std::get<1>(instance.param);
                         });

// Every op call must come back from the store as it went in.
TEST(StoredGraphs, AgreeWithKerasAfterARestart) {
  std::vector<ConformanceCase> cases;
  for (const std::string file : {"seeds", "control_flow", "gradients", "more_array_ops", "more_nn_ops", "numerics",
                                 "ops", "sparse", "symbolic"}) {
    std::ranges::copy_if(ReadConformanceCases(file), std::back_inserter(cases),
                         [](const ConformanceCase& test) { return test.expected.has_value(); });
  }
  RestartableServer server;
  server.Start();
  std::vector<std::string> sessions;
  for (const ConformanceCase& test : cases) sessions.push_back(DefineInNewSession(server.api(), test));

  server.Start();
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const std::string session = fmt::format(R"(session: "{}" )", sessions[i]);
    const Verdict verdict = cases[i].placeholders.empty()
                                ? Judge(cases[i], {}, server->eval(session + R"(outputs: "result")").values())
                                : Judge(cases[i], {}, server->describe(session + R"(x: "result")").tensors());
    EXPECT_EQ(verdict, "") << cases[i].id << ": " << cases[i].expression;
  }
}

TEST(Vocabulary, HasEveryFunctionWithKerasParameters) {
  const ServerProcess server;
  const v1::ListOpsResponse listed = Api(server.address()).list_ops();
  std::vector<std::string> signatures;
  for (const v1::OpInfo& op : listed.ops()) signatures.push_back(op.signature());
  const std::vector<std::string> vocabulary = ReadConformanceVocabulary();
  EXPECT_THAT(vocabulary, ::testing::SizeIs(198));
  EXPECT_THAT(vocabulary, ::testing::IsSubsetOf(signatures));
}

#ifdef __x86_64__

// An instruction that the CPU lacks kills the emulated server, so these prove that no kernel build leaks into another.
void ExpectToRunOn(const std::string& cpu, const std::string& kernels) {
  const ServerProcess server({}, {"qemu-x86_64", "-cpu", cpu});
  EXPECT_THAT(server.log(), HasSubstr(kernels + " kernels"));
  const Api api(server.address());

  // Large enough for whole tiles. With a variable on the right, the weights are packed.
  api.Variable("a", "ones((192, 256)) * 0.5");
  api.Variable("b", "ones((256, 160)) * 3");
  EXPECT_THAT(api.Floats("a @ b"), ::testing::AllOf(::testing::SizeIs(192 * 160), ::testing::Each(256 * 0.5 * 3)));

  ExpectAllPass(api, ReadConformanceCases("seeds"));
}

TEST(OlderCpus, NehalemRunsTheBaselineKernels) { ExpectToRunOn("Nehalem", "baseline"); }

TEST(OlderCpus, HaswellRunsTheAvx2Kernels) { ExpectToRunOn("Haswell", "avx2"); }

TEST(OlderCpus, RefuseKernelsThatTheyCannotRun) {
  std::vector<std::string> command = ServerCommand({"--kernels=avx2"});
  command.insert(command.begin(), {"qemu-x86_64", "-cpu", "Nehalem"});
  const ProcessResult result = RunCommand(command);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("avx2"));
}

#endif

}  // namespace
}  // namespace tensord::testing
