#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/core/fails.h"
#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

using ::testing::ElementsAre;

class Offsets : public ::testing::Test {
 protected:
  void SetUp() override { bench_.Set("x", bench_.Eval("reshape(arange(30.0), (6, 5))")); }

  void SetStart(int start) { bench_.Set("i", bench_.Make(DType::kInt32, {}, {static_cast<double>(start)})); }
  int64_t misses() { return bench_.engine().plans().stats().misses; }

  // With the tensor i for {0}, `text` gives what it does with the number, and compiles only once.
  void ExpectOnePlan(const std::string& text, const std::vector<int>& starts) {
    int64_t compiled = 0;
    for (const int start : starts) {
      SetStart(start);
      const Tensor expected = bench_.Eval(fmt::format(fmt::runtime(text), start));
      const int64_t before = misses();
      const Tensor actual = bench_.Eval(fmt::format(fmt::runtime(text), "i"));
      compiled += misses() - before;
      EXPECT_EQ(actual.sizes(), expected.sizes()) << text << " at " << start;
      EXPECT_EQ(ToDoubles(actual), ToDoubles(expected)) << text << " at " << start;
    }
    EXPECT_EQ(compiled, 1) << text;
  }

  Workbench bench_;
};

TEST_F(Offsets, ThatAreTensorsKeepThePlan) {
  for (const std::string text :
       {"slice(x, ({0}, 1), (2, 3))", "slice(x, ({0}, 1), (2, -1))", "slice(x, stack([{0}, {0}]), (2, 2))",
        "slice_update(x, ({0}, 1), ones((2, 3)))", "roll(x, {0})", "roll(x, {0} * 7, 1)",
        "roll(x, ({0}, 2, {0}), (0, 1, 0))", "x[{0}]", "x[::-2, {0}]", "x[{0}, 3:0:-2]", "x[1, None, {0}]",
        "x[{0}, [4, 0]]", "x[{0}, 5:]", "x[{0}, -9::-1]"}) {
    ExpectOnePlan(text, {0, 3, -2, 1});
    ExpectOnePlan("gradients(sum(sin(" + text + ")), [x])[0]", {0, 3, -2, 1});
  }
}

TEST_F(Offsets, ASliceOfFixedLengthKeepsThePlanUnlessItIsCutShort) {
  for (const std::string text : {"x[{0}:{0} + 2]", "x[1, {0} - 1:{0} + 2:2]", "shape(x[{0} * 2:({0} + 1) * 2])"}) {
    ExpectOnePlan(text, {1, 2, -3});
  }
  const std::string window = "x[i:i + 2, 0]";
  const auto at = [&](int start, const std::string& text) {
    SetStart(start);
    return bench_.Doubles(text);
  };
  EXPECT_THAT(at(4, window), ElementsAre(20, 25));
  for (const int beyond : {6, -1, -2, -8, INT32_MAX}) EXPECT_THAT(at(beyond, window), ElementsAre()) << beyond;
  EXPECT_THAT(at(5, window), ElementsAre(25));
  EXPECT_THAT(at(-7, window), ElementsAre(0));
  const int64_t before = misses();
  EXPECT_THAT(at(0, window), ElementsAre(0, 5));
  EXPECT_EQ(misses(), before);
  EXPECT_THAT(at(0, "shape(" + window + ")"), ElementsAre(2));
  EXPECT_THAT(at(5, "shape(" + window + ")"), ElementsAre(1));
}

TEST_F(Offsets, ArithmeticOnSizesIsKnownBeforeEvaluation) {
  SetStart(2);
  for (const std::string size :
       {"shape(x)[0] * shape(x)[-1]", "(shape(x)[1] + 2) // 2 - 1", "-shape(x)[0] % 4", "2 ** shape(x)[1]",
        "prod(shape(x)[::-1])", "maximum(size(x) // 7, 3)", "cast(shape(x)[0], 'int64') + sum(shape(x) * [1, 2])",
        "concatenate([shape(x)[1:] * 2, [3]])", "stack([shape(x)[1], shape(x)[0] - 1])", "(shape(x)[0] - 1, 2)"}) {
    const std::string text = "zeros(" + size + ")";
    EXPECT_EQ(ToString(bench_.Infer(text).shape), ToString(bench_.Eval(text).sizes())) << text;
  }
  EXPECT_EQ(ToString(bench_.Infer("zeros(shape(x[:i]) * 2)").shape), "(None, 10)");
  EXPECT_EQ(ToString(bench_.Infer("zeros((shape(x)[0] + i, 1))").shape), "(None, 1)");
  EXPECT_EQ(ToString(bench_.Infer("zeros((cast(shape(x)[0] * 50, 'uint8'), 1))").shape), "(None, 1)");
}

TEST_F(Offsets, PastTheEndMoveAnUpdateInsideButFailARead) {
  SetStart(5);
  EXPECT_THAT(bench_.Doubles("slice_update(zeros(4), [i], [1, 2])"), ElementsAre(0, 0, 1, 2));
  EXPECT_THAT(bench_.Doubles("slice_update(zeros(4), [-i], [1, 2])"), ElementsAre(1, 2, 0, 0));
  EXPECT_TRUE(Fails([&] { bench_.Eval("slice(x, (i, 0), (2, 5))"); }, Code::kInvalidArgument, {"(5, 0)", "(6, 5)"}));
  EXPECT_TRUE(Fails([&] { bench_.Eval("x[:, i]"); }, Code::kInvalidArgument, {"index 5", "size 5"}));
  EXPECT_TRUE(Fails([&] { bench_.Eval("slice_update(x, (i, 0), ones((7, 1)))"); }, Code::kInvalidArgument, {"(7, 1)"}));
}

TEST_F(Offsets, AnUpdateLeavesWhatOthersHoldAsItWas) {
  SetStart(1);
  bench_.Set("v", bench_.Eval("arange(3.0)"));
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(bench_.Doubles("slice_update(v, [i], [v[i] + 5])"), ElementsAre(0, 6, 2));
    EXPECT_THAT(bench_.Doubles("scatter_update([1.0, 2.0], [[i]], [5], 'add')"), ElementsAre(1, 7));
    EXPECT_THAT(bench_.Doubles("slice_update(v * 2, [i], [7]) + v * 2"), ElementsAre(0, 9, 8));
    EXPECT_THAT(bench_.Doubles("scatter_update(v * 2, [[2], [1], [0]], v * 2)"), ElementsAre(4, 2, 0));
  }
  EXPECT_THAT(bench_.Doubles("v"), ElementsAre(0, 1, 2));
}

TEST_F(Offsets, InALoopASliceMayStartAnywhereIfItsLengthIsFixed) {
  const auto looped = [&](const std::string& slice) {
    return bench_.Doubles(fmt::format("map(lambda i: x[{}, 0], arange(2))", slice));
  };
  EXPECT_THAT(looped("i:i + 2"), ElementsAre(0, 5, 5, 10));
  EXPECT_THAT(looped("3 * i:(i + 1) * 3:2"), ElementsAre(0, 10, 15, 25));
  EXPECT_THAT(looped("i % 2 - 3:i % 2 - shape(x)[1] // 2"), ElementsAre(15, 20));
  for (const std::string cut_short : {"i + 4:i + 6", "i - 3:i - 1"}) {
    EXPECT_TRUE(Fails([&] { looped(cut_short); }, Code::kInvalidArgument, {"does not lie within"})) << cut_short;
  }
  EXPECT_TRUE(Fails([&] { looped("i:2 * i"); }, Code::kInvalidArgument, {"the same at each step"}));
}

TEST_F(Offsets, StatesThatShareABufferDoNotSeeEachOthersUpdates) {
  bench_.Set("v", bench_.Eval("arange(3.0)"));
  const auto looped = [&](const std::string& next, const std::string& first) {
    return bench_.Doubles(fmt::format("concatenate(fori_loop(0, 3, lambda i, s: ({}), ({})))", next, first));
  };
  EXPECT_THAT(looped("slice_update(s[0], [i], [9]), s[1]", "v * 2, v * 2"), ElementsAre(9, 9, 9, 0, 2, 4));
  EXPECT_THAT(looped("slice_update(s[0], [i], [9]), s[0]", "v * 2, v"), ElementsAre(9, 9, 9, 9, 9, 4));
  EXPECT_THAT(looped("slice_update(s[1], [i], [9]), v * 2", "v, v * 2"), ElementsAre(0, 2, 9, 0, 2, 4));
  EXPECT_THAT(looped("slice_update(s[1], [i], [9]), s[0]", "v, v"), ElementsAre(9, 1, 9, 0, 9, 2));
  EXPECT_THAT(bench_.Doubles("fori_loop(0, 3, lambda i, s: slice_update(s, [i], [9]), v * 2) - v * 2"),
              ElementsAre(9, 7, 5));
  EXPECT_THAT(bench_.Doubles("v"), ElementsAre(0, 1, 2));
}

// A variable of 4 MiB, and room for one copy of it but not for two.
class LargeState : public ::testing::Test {
 protected:
  void SetUp() override {
    bench_.Set("x", bench_.Eval("ones((1024, 1024))"));
    bench_.Set("i", bench_.Eval("array(3)"));
  }

  Workbench bench_{{}, 11 << 20};
};

TEST_F(LargeState, IsUpdatedInPlaceOnceNothingElseNeedsIt) {
  EXPECT_THAT(bench_.Doubles("sum(scatter_update(slice_update(x * 2, (i, 0), [[5]]), [[i, i]], [3], 'mul'))"),
              ElementsAre(2 * 1024 * 1024 + 3 + 4));
  EXPECT_THAT(bench_.Doubles("slice_update(x * 2, (i, 0), [[5]])[i, 0] + (x * 2)[i, 0]"), ElementsAre(7));
}

TEST_F(LargeState, IsCopiedOnceByALoopThatUpdatesItsRows) {
  const std::string update = "slice_update(s, (k, 0), s[k][None] + 1)";
  for (const std::string& step : std::vector<std::string>{
           update, "scatter_update(s, [[k]], ones((1, 1024)), 'add')", "slice_update(s, (k, 0), s[k:k + 1] + 1)",
           "cond(k >= 0, lambda: " + update + ", lambda: s)", "fori_loop(0, 1, lambda j, s: " + update + ", s)"}) {
    for (const std::string loop : {"fori_loop(0, 5, lambda k, s: {}, x)", "fori_loop(0, i + 2, lambda k, s: {}, x * 1)",
                                   "while_loop(lambda k, s: k < 5, lambda k, s: (k + 1, {}), (0, x))[1]",
                                   "scan(lambda s, k: ({}, k), x, arange(5))[0]"}) {
      const std::string text = fmt::format(fmt::runtime(loop), step);
      EXPECT_THAT(bench_.Doubles("sum(" + text + ")"), ElementsAre((1024 + 5) * 1024)) << text;
    }
  }
  EXPECT_THAT(bench_.Doubles("scan(lambda s, k: (" + update + ", s[k, 0] + s[0, 0]), x, arange(3))[1]"),
              ElementsAre(2, 3, 3));
  EXPECT_THAT(bench_.Doubles("sum(x)"), ElementsAre(1024 * 1024));
}

}  // namespace
}  // namespace tensord::core
