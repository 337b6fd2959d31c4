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

}  // namespace
}  // namespace tensord::core
