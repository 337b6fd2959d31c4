// What outlasts an evaluation, to make the next one cheaper, must never show in a result.

#include <gmock/gmock.h>

#include "core/session/scope.h"
#include "core/tensor/buffer.h"
#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr double kMebibyte = 1 << 20;

class KeptResults : public ::testing::Test {
 protected:
  std::vector<double> Times(const std::string& text, double x) {
    Scope scope(bench_.state(), bench_.engine(), {bench_.memory(), never_});
    scope.Feed("x", bench_.Make(DType::kFloat32, {2, 1}, {x, x}));
    return ToDoubles(std::get<Tensor>(scope.Evaluate(scope.OneTensor(scope.Parse(text)))));
  }

  void Update(int row, int value) {
    bench_.Set("table", bench_.Eval(fmt::format("scatter_update(table, [[{}]], {})", row, value)));
  }

  Workbench bench_;
  Cancellation never_;
};

TEST_F(KeptResults, OfWeightsAloneLastUntilOneOfThemChanges) {
  const int64_t empty = bench_.memory().used();
  const auto mebibytes_held = [&] { return static_cast<double>(bench_.memory().used() - empty) / kMebibyte; };
  bench_.Set("a", bench_.Eval("ones(262144)"));
  for (const double b : {1, 2, 3}) {
    bench_.Set("b", bench_.Make(DType::kFloat32, {}, {b}));
    for (const double x : {1, 2, 3, 4}) EXPECT_THAT(Times("max((a + b) * x, 1)", x), Each((1 + b) * x));
    EXPECT_NEAR(mebibytes_held(), 2, 0.125);
  }
  EXPECT_TRUE(Buffer::ReclaimDerived(bench_.memory()));
  EXPECT_NEAR(mebibytes_held(), 1, 0.125);
  EXPECT_THAT(Times("max((a + b) * x, 1)", 5), Each(20));
}

TEST_F(KeptResults, AreNeverOverwrittenByTheStepsThatReadThem) {
  bench_.Set("a", bench_.Eval("ones((2, 1))"));
  for (const double x : {1, 2, 3, 4}) {
    EXPECT_THAT(Times("cumsum(a, 0) + x", x), ElementsAre(1 + x, 2 + x));
    EXPECT_THAT(Times("fori_loop(0, 3, lambda i, h: h + x, cumsum(a, 0))", x), ElementsAre(1 + 3 * x, 2 + 3 * x));
  }
}

TEST_F(KeptResults, LetALargeVariableTakeTurnsInTwoBuffers) {
  bench_.Set("table", bench_.Eval("zeros((4096, 128))"));
  Update(0, 1);
  const std::byte* first = bench_.Eval("table").data();
  Update(1, 2);
  Update(2, 3);
  EXPECT_EQ(bench_.Eval("table").data(), first);
  bench_.Set("table", bench_.Eval("slice_update(table, [3, 100], full((2, 5), 4.0))"));
  Update(5, 5);
  EXPECT_THAT(bench_.Doubles("table[:7, 104]"), ElementsAre(1, 2, 3, 4, 4, 5, 0));
}

TEST_F(KeptResults, OfDifferentKindsAreToldApart) {
  bench_.Set("table", bench_.Eval("arange(1000, 201000, dtype='int64')"));
  for (int row = 0; row < 4; ++row) {
    EXPECT_THAT(bench_.Doubles("index_in([1005, 7], table)"), ElementsAre(5, row == 0 ? -1 : 0));
    Update(row, 7);
    EXPECT_THAT(bench_.Doubles("table[4:7]"), ElementsAre(1004, 1005, 1006));
  }
}

TEST_F(KeptResults, GoWithTheWeightThatTheyAreAnUpdateOf) {
  const int64_t empty = bench_.memory().used();
  bench_.Set("table", bench_.Eval("ones((2, 262144))"));
  for (const double x : {1, 2, 3}) {
    EXPECT_THAT(Times("max(x * slice_update(table, [0, 0], [[9.0]]), 1)", x), ElementsAre(9 * x, x));
  }
  bench_.Set("table", bench_.Eval("0"));
  EXPECT_LT(bench_.memory().used() - empty, kMebibyte / 8);
}

TEST_F(KeptResults, LeaveAloneAnEarlierValueThatIsStillRead) {
  bench_.Set("table", bench_.Eval("zeros((4096, 128))"));
  for (int row = 0; row < 5; ++row) {
    Update(row, 1);
    if (row == 1) bench_.Set("earlier", bench_.Eval("table"));
    EXPECT_THAT(bench_.Doubles("sum(scatter_update(table, [[9]], 2))"), ElementsAre(128 * (row + 3)));
  }
  EXPECT_THAT(bench_.Doubles("sum(earlier)"), ElementsAre(128 * 2));
  EXPECT_THAT(bench_.Doubles("sum(table)"), ElementsAre(128 * 5));
}

}  // namespace
}  // namespace tensord::core
