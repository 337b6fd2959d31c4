#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

bool Before(double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

bool AreSame(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return !Before(x, y) && !Before(y, x); });
}

// Rows for each method: a few elements, one block, and several that are merged.
class Sorting : public ::testing::TestWithParam<std::tuple<DType, int64_t>> {
 protected:
  Sorting() {
    const auto [dtype, length] = GetParam();
    std::mt19937 random(1);
    const double shift = IsUnsigned(dtype) ? 0 : 5000;
    for (int64_t i = 0; i < length; ++i) row_.push_back(static_cast<double>(random() % 10000) - shift);
    if (IsFloat(dtype)) {
      std::ranges::copy(std::array{0.0, -0.0, -std::nan(""), HUGE_VAL, std::nan(""), -HUGE_VAL, 0.0}, row_.begin());
    }
    bench_.Set("x", bench_.Make(dtype, {length}, row_));
  }

  std::vector<double> StableOrder(const auto& before) const {
    std::vector<size_t> order(row_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, before, [&](size_t i) { return row_[i]; });
    return {order.begin(), order.end()};
  }

  Workbench bench_{{.threads = 2}};
  std::vector<double> row_;
};

TEST_P(Sorting, PutsEqualsInTheirOrderAndNanLast) {
  EXPECT_TRUE(bench_.Doubles("argsort(stack([x[::-1], x]))[1]") == StableOrder(Before));
  std::ranges::sort(row_, Before);
  EXPECT_TRUE(AreSame(bench_.Doubles("sort(stack([x, x]))[1]"), row_));
}

TEST_P(Sorting, FindsTheLargestFewOrMany) {
  std::vector<double> order = StableOrder([](double a, double b) { return Before(b, a); });
  for (const size_t count : {row_.size() / 2, size_t{3}}) {
    order.resize(count);
    EXPECT_TRUE(bench_.Doubles(fmt::format("top_k(x, {})[1]", count)) == order) << count;
  }
}

TEST_P(Sorting, PartitionsWithTheSmallestInOrder) {
  std::vector<double> order = StableOrder(Before);
  for (const size_t count : {row_.size() - 1, size_t{3}}) {
    order.resize(count);
    EXPECT_TRUE(bench_.Doubles(fmt::format("argpartition(x, {})[:{}]", count - 1, count)) == order) << count;
  }
}

TEST_P(Sorting, SearchesFromEitherSide) {
  std::vector<double> sorted = row_;
  std::ranges::sort(sorted, Before);
  std::vector<double> left;
  std::vector<double> right;
  for (const double sought : std::span(row_).first(21)) {
    const auto equals = std::ranges::equal_range(sorted, sought, Before);
    left.push_back(static_cast<double>(equals.begin() - sorted.begin()));
    right.push_back(static_cast<double>(equals.end() - sorted.begin()));
  }
  EXPECT_EQ(bench_.Doubles("searchsorted(sort(x), x[:21])"), left);
  EXPECT_EQ(bench_.Doubles("searchsorted(sort(x), x[:21], 'right')"), right);
}

INSTANTIATE_TEST_SUITE_P(
    , Sorting,
    ::testing::Combine(::testing::Values(DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kUInt64),
                       ::testing::Values(21, 1000, 270001)),
    [](const auto& test) { return fmt::format("{}_{}", std::get<0>(test.param), std::get<1>(test.param)); });

}  // namespace
}  // namespace tensord::core
