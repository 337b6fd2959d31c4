#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/session/scope.h"
#include "tests/core/each_build.h"

namespace tensord::core {
namespace {

using ::testing::ElementsAre;

// Grows expressions over a few variables, each from earlier ones, so that they share parts.
class GraphMaker {
 public:
  GraphMaker(Workbench& bench, uint32_t seed) : bench_(bench), random_(seed) {
    // Sizes on both sides of a vector, a tile and a task.
    const Ints sizes =
        Pick<Ints>({{2, 3, 4}, {1, 5, 17}, {3, 33, 7}, {2, 9, 130}, {4, 1, 700}, {2, 600, 3}, {3, 70, 350}});
    const std::vector<Ints> shapes{sizes, sizes, {sizes[2]}, {sizes[1], 1}, {sizes[0], 1, sizes[2]}, {}};
    for (const Ints& shape : shapes) {
      const auto dtype =
          Pick<DType>({DType::kFloat32, DType::kFloat32, Pick<DType>({kAllDTypes.begin(), kAllDTypes.end()})});
      terms_.push_back(fmt::format("v{}", terms_.size()));
      bench.Set(terms_.back(), bench.Random(random_, dtype, shape, -3, 3));
    }
  }

  std::string Outputs() {
    constexpr size_t kLongestTerm = 600;
    for (int steps = 0; steps < 12;) {
      const std::string a = terms_[terms_.size() - 1 - random_() % 3];
      const std::string term = "(" + fmt::format(fmt::runtime(Pick(kForms)), a, Pick(terms_), Pick(terms_)) + ")";
      if (term.size() > kLongestTerm) {
        ++steps;
      } else if (IsValid(term)) {
        terms_.push_back(term);
        ++steps;
      }
    }
    return fmt::format("{}, {}, {}", terms_.back(), terms_.end()[-2], Pick(terms_));
  }

 private:
  template <class T>
  T Pick(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

  bool IsValid(const std::string& term) {
    try {
      // A bad index shows only when the term is computed.
      return bench_.Eval(fmt::format("size({})", term)).at(0).ToInt64() <= 100'000 && bench_.Eval(term);
    } catch (const Error&) {
      return false;
    }
  }

  // The factors of a product are made small integers, whose sums are exact in any order.
  static inline const std::vector<std::string> kForms{
      "{0} + {1}",
      "{1} - {0}",
      "{0} * {1}",
      "{0} / {1}",
      "{0} * 0.5 + 1",
      "{0} * {0}",
      "{0} % 3",
      "maximum({0}, {1})",
      "{0} < {1}",
      "~{0} | {1}",
      "where({1} > 0, {0}, {2})",
      "tanh({0})",
      "sigmoid({0})",
      "exp(-abs({0}))",
      "relu({0})",
      "cast({0}, 'float16')",
      "cast({0}, 'int32')",
      "cast({0}, 'float64')",
      "sum({0}, axis=-1, keepdims=True)",
      "mean({0}, axis=0)",
      "max({0}, axis=1, keepdims=True)",
      "sum({0}, axis=(0, 2))",
      "sum({0})",
      "argmax({0}, axis=-1, keepdims=True)",
      "softmax({0})",
      "softmax({0}, axis=0)",
      "transpose({0})",
      "transpose(transpose({0}) * 2)",
      "{0}.reshape(-1)[::-1].reshape(shape({0}))",
      "transpose({0}).reshape(shape({0}))",
      "{0}[..., ::-1]",
      "{0}[:1]",
      "{0}[:, 1:2]",
      "{0}[..., ::2]",
      "{0}[None][0]",
      "{0}[..., [0, -1]]",
      "concatenate([{0}, {1}])",
      "sign({0} * 1.0) @ swapaxes(sign({1} * 1.0), -1, -2)",
      "relu(swapaxes(sign({0} * 1.0), -1, -2) @ sign({1} * 1.0) + 1)",
  };

  Workbench& bench_;
  std::mt19937 random_;
  std::vector<std::string> terms_;
};

bool SameElements(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.sizes() != b.sizes()) return false;
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return std::memcmp(a.data(), b.data(), a.bytes()) == 0 ||
         (IsFloat(a.dtype()) && std::ranges::equal(ToDoubles(a), ToDoubles(b), same));
}

using Fusing = EachBuild;

TEST_P(Fusing, ChangesNoBitOfARandomGraph) {
  for (uint32_t seed = 0; seed < 400; ++seed) {
    const std::string outputs = GraphMaker(bench_, seed).Outputs();
    const std::vector<AnyTensor> fused = bench_.EvalAll(outputs);
    const std::vector<Tensor> unfused = bench_.EvalUnfused(outputs);
    for (size_t i = 0; i < unfused.size(); ++i) {
      ASSERT_TRUE(SameElements(std::get<Tensor>(fused[i]), unfused[i]))
          << "seed " << seed << ", output " << i << " of " << outputs;
    }
  }
}

void ExpectUnfusedResult(Workbench& bench, const std::string& text) {
  EXPECT_TRUE(SameElements(bench.Eval(text), bench.EvalUnfused(text).front())) << text;
}

TEST_P(Fusing, ChangesNoBitOfRowsThatGoInBands) {
  for (const Ints& sizes : {Ints{7, 50, 130}, {2, 9, 2500}, {3, 4001, 3}}) {
    bench_.Set("x", bench_.Random(random_, DType::kFloat32, sizes));
    bench_.Set("g", bench_.Random(random_, DType::kFloat32, {sizes[2]}));
    for (const char* text : {
             "max(softmax(layer_normalization(x, g, g)), axis=-1)",
             "layer_normalization(cast(x, 'float64')[::-1], axis=[1, 2])",
             "x / sum(abs(x), axis=1, keepdims=True)",
             "sum(softmax(x)[..., ::-1] * g, axis=-1)",
             "softmax(x)[:, ::-1] + softmax(x)",  // These rows depend on others.
             "x - max(x, axis=-1, keepdims=True)[::-1]",
             "softmax(x * x[:, :1]) > mean(x, axis=-1, keepdims=True)",
             "gradients(sum(square(rms_normalization(x, g)) * g), [x])[0]",
         }) {
      ExpectUnfusedResult(bench_, text);
    }
  }
}

TEST_P(Fusing, ChangesNoBitOfAnEpilogue) {
  for (const int64_t channels : {5, 24, 40}) {
    bench_.Set("x", bench_.Random(random_, DType::kFloat32, {2, 15, 13, channels}));
    bench_.Set("k", bench_.Random(random_, DType::kFloat32, {3, 3, channels, channels}));
    bench_.Set("v", bench_.Random(random_, DType::kFloat32, {channels}));
    for (const char* head : {"conv(x, k, padding='same')", "depthwise_conv(x, k[..., :1], padding='same')",
                             "conv(x, k[:1, :1])", "max_pool(x, 3, 1, 'same')", "average_pool(x, 2, 1, 'same')"}) {
      ExpectUnfusedResult(bench_, fmt::format("relu6(batch_normalization({}, v, abs(v), -1, v, v) + x)", head));
      ExpectUnfusedResult(bench_, fmt::format("cast(tanh({} - v) * x[:, :1, :1] * 9, 'int32')", head));
    }
  }
}

TEST_P(Fusing, ChangesNoBitOfSideResultsOrOfWhatFollowsAConcatenation) {
  for (const int64_t width : {3, 40, 9000}) {
    for (const char* name : {"x", "m"}) bench_.Set(name, bench_.Random(random_, DType::kFloat32, {37, width}));
    bench_.Set("k", bench_.Random(random_, DType::kFloat32, {37, 37}));
    for (const std::string& text :
         {fmt::format("[{0}, {0} > 0, where({0} > 0, {0}, m) * x[0]]", "(m + (k @ x - m) * 0.1)"),
          fmt::format("[exp({0}) + x, sum({0}), k @ {0}]", "tanh(x * m[0])"),
          fmt::format("[relu({0} * 2), concatenate([m, {0}, x[:, :0]], 1) + 1]", "concatenate([x, m[:, :2]], 1)"),
          std::string("concatenate([x, concatenate([m[:1], x])]) * m[0]")}) {
      const std::vector<AnyTensor> fused = bench_.EvalAll(text);
      for (size_t i = 0; const Tensor& unfused : bench_.EvalUnfused(text)) {
        EXPECT_TRUE(SameElements(std::get<Tensor>(fused[i++]), unfused)) << text << " at width " << width;
      }
    }
  }
}

TEST_P(Fusing, KeepsNansAndTheSignsOfZeros) {
  std::vector<double> edges;
  for (int i = 0; i < 31; ++i) edges.insert(edges.end(), {NAN, 0.0, -0.0, INFINITY, -INFINITY, 7, -7});
  bench_.Set("x", bench_.Make(DType::kFloat32, {std::ssize(edges)}, edges));
  for (const char* text : {"relu(x)", "relu6(x)", "minimum(x, 0)", "maximum(0, x)", "maximum(x, -1)",
                           "minimum(x, x[0])", "maximum(x, x[::-1] * 1)", "1 / -x", "2 - x"}) {
    const std::string signs = fmt::format("1 / ({})", text);
    ExpectUnfusedResult(bench_, text);
    ExpectUnfusedResult(bench_, signs);
  }
  EXPECT_TRUE(std::isnan(bench_.Doubles("max(x)")[0]));
  EXPECT_THAT(bench_.Doubles("max(where(isnan(x), 0, x))"), ElementsAre(INFINITY));
}

TENSORD_FOR_EACH_BUILD(Fusing);

class Planning : public ::testing::Test {
 protected:
  Planning() {
    for (const char* name : {"a", "b", "c"}) bench_.Set(name, bench_.Random(random_, DType::kFloat32, {64, 64}));
  }

  std::vector<std::string> Steps(const std::string& text) {
    std::vector<std::string> steps;
    for (const auto& step : bench_.Explain(text).steps) steps.push_back(step.work);
    return steps;
  }

  std::mt19937 random_{1};
  Workbench bench_;
};

TEST_F(Planning, AChainAndItsReductionAreOneStep) {
  EXPECT_THAT(Steps("sum(tanh(a*b+c)*sigmoid(a)+b*0.5)"),
              ElementsAre("multiply add tanh sigmoid multiply multiply add reduce(add)"));
}

TEST_F(Planning, AProductAbsorbsTransposesBiasAndActivation) {
  EXPECT_THAT(Steps("relu(transpose(a) @ transpose(b) + c[0])"), ElementsAre("matmul add relu"));
}

TEST_F(Planning, AConvolutionAbsorbsPaddingBiasShortcutAndActivation) {
  bench_.Set("x", bench_.Random(random_, DType::kFloat32, {1, 8, 8, 64}));
  bench_.Set("k", bench_.Random(random_, DType::kFloat32, {3, 3, 64, 64}));
  const std::string padded = "pad(x, [[0, 0], [2, 0], [1, 1], [0, 0]])";
  EXPECT_THAT(Steps(fmt::format("relu(conv({}, k) + c[0] + x)", padded)), ElementsAre("convolution add add relu"));
  EXPECT_EQ(bench_.Doubles(fmt::format("conv({}, k)", padded)), bench_.Doubles(fmt::format("conv({} * 1, k)", padded)));
}

TEST_F(Planning, ALargeNormalizationAndItsSoftmaxAreOneStep) {
  bench_.Set("x", bench_.Random(random_, DType::kFloat32, {1000, 64}));
  EXPECT_THAT(Steps("softmax(layer_normalization(x, a[0], b[0]))"), ElementsAre(::testing::StartsWith("rows[")));
}

TEST_F(Planning, AnOptimizersUpdatesAllFinishTheProductOfTheirGradient) {
  EXPECT_THAT(Steps("[c * 0.9 + a @ b, a - (c * 0.9 + a @ b)]"), ElementsAre("multiply matmul add subtract"));
}

TEST_F(Planning, AStepOnALargeTableTouchesOnlyTheRowsThatWereLookedUp) {
  bench_.Set("table", bench_.Random(random_, DType::kFloat32, {8192, 64}));
  const std::string step =
      "table - rate * gradients(sum(take(table, [[5, -1], [5, 8191]], 0) * a[:2, None]), [table])[0] / 3";
  for (const double rate : {0.25, 0.5, std::nan(""), 0.75}) {
    bench_.Set("rate", bench_.Make(DType::kFloat32, {}, {rate}));
    ExpectUnfusedResult(bench_, step);
  }
  const Explanation plan = bench_.Explain(step);
  EXPECT_EQ(std::ranges::count_if(plan.steps, [](const auto& each) { return each.bytes_written > 4096; }), 1);
  EXPECT_EQ(plan.steps.back().work, "scatter");
}

TEST(Rewriting, IsNotRepeatedForEachSizeThatDependsOnData) {
  Workbench bench({}, 16 << 20);
  bench.Set("v", bench.Eval("arange(6.0)"));
  const Cancellation never;
  Scope scope(bench.state(), bench.engine(), {bench.memory(), never});
  Argument y = scope.Parse("concatenate([concatenate([v, v]), v])");
  for (int i = 0; i < 300; ++i) {
    const std::string name = fmt::format("y{}", i);
    scope.Let(name, y);
    y = scope.Parse(fmt::format("{0} + size(nonzero({0} + 1)[0])", name));
  }
  EXPECT_EQ(ToDoubles(std::get<Tensor>(scope.Evaluate(scope.OneTensor(y)))).front(), 300 * 18);
}

TEST_F(Planning, ARepeatedTermIsComputedOnce) { EXPECT_THAT(Steps("exp(a) * exp(a)"), ElementsAre("exp multiply")); }

TEST_F(Planning, AReshapeCopiesNothing) {
  EXPECT_EQ(bench_.Eval("a.reshape((2, -1))[None]").data(), bench_.Eval("a").data());
}

TEST_F(Planning, APlanServesOtherValuesButNotOtherTypes) {
  const std::vector<double> before = bench_.Doubles("a + 1");
  bench_.Set("a", bench_.Random(random_, DType::kFloat32, {64, 64}));
  EXPECT_NE(bench_.Doubles("a + 1"), before);
  bench_.Eval("b + 1");
  EXPECT_EQ(bench_.engine().plans().stats().misses, 1);

  bench_.Eval("a + 1.0");
  bench_.Set("a", bench_.Random(random_, DType::kFloat32, {64}));
  bench_.Eval("a + 1");
  EXPECT_EQ(bench_.engine().plans().stats().misses, 3);
}

TEST_F(Planning, APlanShapedByDataIsNotReused) {
  bench_.Set("a", bench_.Make(DType::kInt32, {3}, {1, -2, 3}));
  EXPECT_THAT(bench_.Doubles("a[a > 0]"), ElementsAre(1, 3));
  bench_.Set("a", bench_.Make(DType::kInt32, {3}, {-1, 2, -3}));
  EXPECT_THAT(bench_.Doubles("a[a > 0]"), ElementsAre(2));
}

TEST_F(Planning, TheCacheIsBounded) {
  for (int i = 0; i < 1100; ++i) bench_.Eval(fmt::format("a[0, 0] + {}", i));
  EXPECT_EQ(bench_.engine().plans().stats().size, 1024);
  EXPECT_EQ(bench_.engine().plans().stats().evictions, 1100 - 1024);
}

TEST(MemoryPlanning, ALongChainNeedsOnlyTheBuffersThatAreLiveAtOnce) {
  Workbench bench({}, 20 << 20);
  bench.Set("x", bench.Eval("ones((1024, 1024))"));
  std::string text = "x";
  for (int i = 0; i < 30; ++i) text = fmt::format("softmax({}) * 1024", text);
  EXPECT_EQ(bench.Eval(text).at(0).ToDouble(), 1);
}

}  // namespace
}  // namespace tensord::core
