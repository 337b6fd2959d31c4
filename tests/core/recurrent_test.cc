#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/ops/families/activations.h"
#include "tests/core/fails.h"
#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

using nlohmann::json;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void ExpectNear(const Tensor& actual, const Ints& sizes, const std::vector<double>& expected, double tolerance) {
  ASSERT_EQ(actual.sizes(), sizes);
  for (int64_t i = 0; i < actual.count(); ++i) {
    ASSERT_NEAR(actual.at(i).ToDouble(), expected[i], tolerance * (1 + std::abs(expected[i]))) << "at " << i;
  }
}

// Checks a case of tests/data/recurrent, both as planned and by the oracle.
void ExpectAsRecorded(const json& sample, DType dtype, double tolerance) {
  const std::string expression = sample["expression"];
  SCOPED_TRACE(fmt::format("{} in {}", expression, dtype));
  Workbench bench;
  for (const auto& [name, input] : sample["inputs"].items()) {
    bench.Set(name, bench.Make(dtype, input["shape"], input["values"]));
  }
  const auto expect = [&](const std::string& text, const json& recorded) {
    SCOPED_TRACE(text);
    for (const Tensor& actual : {bench.Eval(text), bench.EvalUnfused(text).at(0)}) {
      EXPECT_EQ(actual.dtype(), dtype);
      ExpectNear(actual, recorded["shape"], recorded["values"], tolerance);
    }
  };

  ASSERT_EQ(bench.EvalAll(expression).size(), sample["results"].size());
  std::string loss = "0";
  for (size_t i = 0; i < sample["results"].size(); ++i) {
    expect(fmt::format("{}[{}]", expression, i), sample["results"][i]);
    loss += fmt::format(" + sum(arctan({0}[{1}] + {1}))", expression, i);
  }
  if (SizeOf(dtype) < 4) return;  // The loss itself would round too much to compare gradients.
  for (const auto& [name, gradient] : sample["gradients"].items()) {
    expect(fmt::format("gradients({}, [{}])", loss, name), gradient);
  }
}

TEST(Recurrences, GiveTheSameBitsWhenThreadsShareTheBatch) {
  Workbench alone;
  Workbench shared({.threads = 3});
  for (Workbench* bench : {&alone, &shared}) {
    std::mt19937 random(1);
    for (const auto& [name, sizes] :
         {std::pair{"x", Ints{12, 300, 5}}, {"k", {5, 48}}, {"r", {12, 48}}, {"h", {12, 12}}}) {
      bench->Set(name, bench->Random(random, DType::kFloat32, sizes, -0.5, 0.5));
    }
  }
  // The batch is as large as a state is wide, and `h` is both a state and a factor, so no size tells them apart.
  for (const std::string call : {"rnn.lstm(x, k, r, initial_state=[h, h], mask=x[..., 0] > -0.3, go_backwards=True)",
                                 "rnn.gru(x, k[:, :36], r[:, :36], reset_after=False, recurrent_dropout_mask=h)",
                                 "rnn.simple(x, k[:, :12], h, initial_state=h, recurrent_dropout_mask=h)",
                                 "rnn.simple(x, k[:, :12], h, activation='softmax')"}) {
    for (const std::string& text : {call + "[1]", call + "[2]", "gradients(sum(" + call + "[1]), [h])[0]"}) {
      EXPECT_EQ(shared.Doubles(text), alone.Doubles(text)) << text;
    }
  }
}

TEST(RecordedFromKeras, RecurrentLayersAndActivationsMatch) {
  std::ifstream file("tests/data/recurrent/cases.jsonl");
  int count = 0;
  for (std::string line; std::getline(file, line); ++count) {
    const json sample = json::parse(line);
    ExpectAsRecorded(sample, DType::kFloat64, 1e-5);
    ExpectAsRecorded(sample, DType::kFloat32, 1e-5);
    ExpectAsRecorded(sample, DType::kFloat16, 0x1p-11);
    ExpectAsRecorded(sample, DType::kBFloat16, 0x1p-8);
  }
  EXPECT_EQ(count, 62);
}

TEST(Activation, KnowsNamesBeyondThoseRecorded) {
  Workbench bench;
  EXPECT_THAT(bench.Doubles("activation([-3.0, 0.0, 1.25, 3.0], 'legacy_hard_sigmoid')"), ElementsAre(0, 0.5, 0.75, 1));
  EXPECT_THAT(bench.Doubles("activation([-1.0, 0.5, 1.0], 'sparsemax')"), ElementsAre(0, 0.25, 0.75));
  EXPECT_THAT(bench.Doubles("activation([-1, 2], None)"), ElementsAre(-1, 2));
  EXPECT_TRUE(IsActivation("hard_swish"));
  EXPECT_FALSE(IsActivation("threshold"));
  EXPECT_TRUE(Fails([&] { bench.Eval("activation(1.0, 'sigmod')"); }, Code::kInvalidArgument, {"mean 'sigmoid'"}));
}

// An LSTM's arguments.
class Recurrent : public ::testing::Test {
 protected:
  Recurrent() { Resize(2, 3, 4); }

  void Resize(int64_t batch, int64_t steps, int64_t units, DType dtype = DType::kFloat32) {
    const auto set = [&](const char* name, const Ints& sizes, double bound) {
      bench_.Set(name, bench_.Random(random_, dtype, sizes, -bound, bound));
    };
    set("x", {batch, steps, 5}, 1);
    set("w", {5, 4 * units}, 1);
    set("u", {units, 4 * units}, 1 / std::sqrt(units + 1));
    set("b", {4 * units}, 1);
    set("h", {batch, units}, 1);
    set("c", {batch, units}, 1);
  }

  std::vector<Ints> SizesOf(const std::string& text) {
    std::vector<Ints> sizes;
    for (const AnyTensor& result : bench_.EvalAll(text)) sizes.push_back(std::get<Tensor>(result).sizes());
    return sizes;
  }

  const std::string lstm_ = "rnn.lstm(x, w, u, b, [h, c], x[:, :, 0] > -0.5, go_backwards=True)";
  const std::string gradients_ = fmt::format("gradients({}, [x, w, u, b, h, c])", lstm_);
  Workbench bench_{{.threads = 2}};
  std::mt19937 random_{1};
};

TEST_F(Recurrent, PackedWeightsAndFusedStepsAgreeWithTheOracle) {
  Resize(8, 6, 96);
  for (const std::string& text : {lstm_, gradients_}) {
    const std::vector<AnyTensor> planned = bench_.EvalAll(text);
    for (size_t i = 0; const Tensor& expected : bench_.EvalUnfused(text)) {
      ExpectNear(std::get<Tensor>(planned.at(i++)), expected.sizes(), ToDoubles(expected), 1e-4);
    }
  }
}

TEST_F(Recurrent, ALongSequenceHasThePlanOfAShortOne) {
  const size_t short_plan = bench_.Explain(gradients_).steps.size();
  Resize(2, 3000, 4);
  const Explanation explanation = bench_.Explain(gradients_);
  EXPECT_EQ(explanation.steps.size(), short_plan);
  const auto is_scan = [](const Explanation::Step& step) { return step.work.starts_with("scan(3000 x ["); };
  EXPECT_EQ(std::ranges::count_if(explanation.steps, is_scan), 2) << "one forwards, and one for all the gradients";
}

TEST_F(Recurrent, KeepsNoHistoryThatNothingReads) {
  Resize(2, 100, 4);
  const Explanation::Step scan = bench_.Explain("rnn.lstm(x, w, u, b)[0]").steps.back();
  EXPECT_THAT(scan.work, HasSubstr("scan(100 x [matmul add; "));
  EXPECT_EQ(scan.bytes_written, 2 * 4 * sizeof(float));
}

TEST_F(Recurrent, WithNoStepsGivesTheInitialStates) {
  Resize(2, 0, 4);
  EXPECT_THAT(SizesOf(lstm_), ElementsAre(Ints{2, 4}, Ints{2, 0, 4}, Ints{2, 4}, Ints{2, 4}));
  EXPECT_THAT(bench_.Doubles(lstm_ + "[0]"), Each(0));
  EXPECT_EQ(bench_.Doubles(lstm_ + "[3]"), bench_.Doubles("c"));
  EXPECT_THAT(bench_.Doubles(gradients_ + "[2]"), Each(0));
  EXPECT_THAT(bench_.Doubles(gradients_ + "[4]"), Each(1));
}

TEST_F(Recurrent, TakesAnEmptyBatchOrNoUnits) {
  Resize(0, 3, 4);
  EXPECT_THAT(SizesOf(lstm_), ElementsAre(Ints{0, 4}, Ints{0, 3, 4}, Ints{0, 4}, Ints{0, 4}));
  EXPECT_EQ(bench_.Doubles(gradients_ + "[2]"), std::vector<double>(64));
  EXPECT_THAT(SizesOf("rnn.lstm(zeros((0, 2**40, 5)), w, u)[0]"), ElementsAre(Ints{0, 4}));
  Resize(2, 3, 0);
  EXPECT_THAT(SizesOf(lstm_), ElementsAre(Ints{2, 0}, Ints{2, 3, 0}, Ints{2, 0}, Ints{2, 0}));
}

TEST_F(Recurrent, TakesSizesThatAreUnknownUntilEvaluation) {
  const std::string same = "take(take(x, nonzero(h[:, 0] < 9)[0], axis=0), nonzero(x[0, :, 0] < 9)[0], axis=1)";
  const auto lstm_of = [](const std::string& x) {
    return fmt::format("rnn.lstm({0}, w, u, b, [h, c], {0}[:, :, 0] > 0, go_backwards=True)[1]", x);
  };
  EXPECT_EQ(bench_.Doubles(lstm_of(same)), bench_.Doubles(lstm_of("x")));
  // Here a result of the scan is needed while the plan is compiled.
  EXPECT_EQ(bench_.Doubles(fmt::format("{0}[{0} < 9]", lstm_of("x"))), bench_.Doubles(lstm_of("x")));
}

TEST_F(Recurrent, StopsBetweenStepsWhenCancelled) {
  const std::string text = "rnn.simple(ones((1, 2**22, 1)), [[0.5]], [[0.5]])[0]";
  int polls = 0;
  const Cancellation midway(TimePoint::max(), [&] { return ++polls > 30; });
  EXPECT_TRUE(Fails([&] { bench_.EvalAll(text, midway); }, Code::kCancelled, {}));
}

TEST_F(Recurrent, RefusesWhatDoesNotFit) {
  const auto refused = [&](const std::string& text, std::initializer_list<std::string_view> parts) {
    return Fails([&] { bench_.EvalAll(text); }, Code::kInvalidArgument, parts);
  };
  EXPECT_TRUE(refused("rnn.lstm(h, w, u)", {"rnn.lstm", "(batch, time, features)", "(2, 4)"}));
  EXPECT_TRUE(refused("rnn.lstm(x, u, u)", {"kernel must", "(5, 16)", "(4, 16)"}));
  EXPECT_TRUE(refused("rnn.gru(x, w, u)", {"recurrent_kernel", "(units, 3 * units)", "(4, 16)"}));
  EXPECT_TRUE(refused("rnn.simple(x, w, 1.0)", {"recurrent_kernel", "(units, units)"}));
  EXPECT_TRUE(refused("rnn.lstm(x, w, u, h)", {"bias", "(16,)"}));
  EXPECT_TRUE(refused("rnn.gru(x, w[:, :12], u[:, :12], b[:12])", {"bias", "reset_after", "(2, 12)"}));
  EXPECT_TRUE(refused("rnn.lstm(x, w, u, initial_state=[h])", {"initial_state", "h and c"}));
  EXPECT_TRUE(refused("rnn.lstm(x, w, u, initial_state=[h, c[:1]])", {"initial_state", "(2, 4)", "(1, 4)"}));
  EXPECT_TRUE(refused("rnn.lstm(x, w, u, mask=h > 0)", {"mask", "(2, 3)", "(2, 4)"}));
  EXPECT_TRUE(refused("rnn.lstm(x, w, u, recurrent_dropout_mask=b)", {"recurrent_dropout_mask", "(2, 4)"}));
  EXPECT_TRUE(refused("rnn.lstm(x, w, u, activation='tan')", {"'tanh'"}));
  EXPECT_TRUE(refused("rnn.lstm(x, w, u, recurrent_activation='glu')", {"recurrent_activation", "keeps the shape"}));
}

}  // namespace
}  // namespace tensord::core
