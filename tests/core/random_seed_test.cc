#include <gmock/gmock.h>

#include <set>

#include "tests/core/fails.h"
#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

std::vector<double> Draw(Workbench& bench, std::string_view seed) {
  return bench.Doubles(fmt::format("random.uniform((4,), seed={})", seed));
}

TEST(RandomSeed, ATensorDrawsAsItsNumbersDo) {
  Workbench bench;
  for (const char* seed : {"7", "-7", "[7]", "[7, 1]", "[7, 1, 2]"}) {
    bench.Set("seed", bench.Eval(fmt::format("array({})", seed)));
    EXPECT_EQ(Draw(bench, "seed"), Draw(bench, seed)) << seed;
  }
  EXPECT_EQ(Draw(bench, "[7]"), Draw(bench, "7"));
}

TEST(RandomSeed, EveryWordCountsAndOnePlanServesAll) {
  Workbench bench;
  std::set<std::vector<double>> draws;
  for (const std::vector<double>& words : {std::vector{1.0, 1.0, 1.0}, {2, 1, 1}, {1, 2, 1}, {1, 1, 2}}) {
    bench.Set("seed", bench.Make(DType::kInt64, {3}, words));
    draws.insert(Draw(bench, "seed"));
  }
  EXPECT_EQ(draws.size(), 4);
  EXPECT_EQ(bench.engine().plans().stats().hits, 3);
}

TEST(RandomSeed, IsAShortVectorOfIntegers) {
  Workbench bench;
  for (const char* seed : {"ones((2,))", "arange(0)", "arange(9)", "[[1, 2]]"}) {
    EXPECT_TRUE(Fails([&] { Draw(bench, seed); }, Code::kInvalidArgument, {"seed", "1 to 8 integers"})) << seed;
  }
}

}  // namespace
}  // namespace tensord::core
