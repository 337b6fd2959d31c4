// A loop's state that is taken apart, updated and stacked again, as a language model's cache is.

#include <gmock/gmock.h>

#include "tests/core/workbench.h"

namespace tensord::core {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class StackedState : public ::testing::Test {
 protected:
  StackedState() {
    std::mt19937 random(1);
    bench_.Set("start", bench_.Random(random, DType::kFloat32, {2, 3, 2, 5, 4}));
    bench_.Set("count", bench_.Eval("4"));
  }

  // One part of the state `c`, with a new row `i`.
  static std::string Updated(int layer, int half) {
    return fmt::format("slice_update(c[:, {0}][:, {1}], [0, i, 0], sin(start[:, {0}, {1}, :1] + i))", layer, half);
  }

  static std::string Stacked(const std::array<int, 3>& layers, const std::string& first = Updated(0, 0)) {
    return fmt::format("stack([stack([{}, {}], 1), stack([{}, {}], 1), stack([{}, {}], 1)], 1)", first,
                       Updated(layers[0], 1), Updated(layers[1], 0), Updated(layers[1], 1), Updated(layers[2], 0),
                       Updated(layers[2], 1));
  }

  static std::vector<std::string> Loops(const std::string& step) {
    return {fmt::format("fori_loop(0, 4, lambda i, c: {}, start)", step),
            fmt::format("fori_loop(0, count, lambda i, c: {}, start)", step),
            fmt::format("while_loop(lambda i, c: i < count, lambda i, c: (i + 1, {}), (0, start))[1]", step)};
  }

  // Multiplying by one hides the stack.
  void ExpectAsUnsplit(const std::string& step) {
    const std::vector<std::string> loops = Loops(step);
    const std::string unsplit = Loops(step + " * 1").front();
    for (const std::string& loop : loops) EXPECT_EQ(bench_.Doubles(loop), bench_.Doubles(unsplit)) << loop;
    const auto gradient = [&](const std::string& loop) {
      return bench_.Doubles("gradients(sum(cos(" + loop + ")), [start])[0]");
    };
    for (const std::string& loop : {loops[0], loops[1]}) {
      EXPECT_THAT(gradient(loop), ::testing::Pointwise(::testing::DoubleNear(1e-5), gradient(unsplit))) << loop;
    }
  }

  std::string BodyOf(const std::string& loop) {
    for (const Explanation::Step& step : bench_.Explain(loop).steps) {
      if (step.work.find("update_slice") != std::string::npos) return step.work;
    }
    ADD_FAILURE() << "no loop in " << loop;
    return "";
  }

  Workbench bench_;
};

TEST_F(StackedState, IsNotStackedAtEachStep) {
  const std::string step = Stacked({0, 1, 2});
  ExpectAsUnsplit(step);
  for (const std::string& loop : Loops(step)) EXPECT_THAT(BodyOf(loop), Not(HasSubstr("concatenate")));
}

TEST_F(StackedState, MayHaveAPartThatStays) { ExpectAsUnsplit(Stacked({0, 1, 2}, "c[:, 0][:, 0]")); }

TEST_F(StackedState, StaysWholeIfPartsMoveOrItIsReadOtherwise) {
  ExpectAsUnsplit(Stacked({0, 2, 1}));
  ExpectAsUnsplit(Stacked({0, 1, 2}, "slice_update(c[:, 0, 0], [0, i, 0], full((2, 1, 4), mean(c)))"));
  ExpectAsUnsplit(Stacked({0, 1, 2}, "slice_update(c[:, 0, 0, ::-1], [0, i, 0], ones((2, 1, 4)))"));
  ExpectAsUnsplit(Stacked({0, 1, 2}, "slice_update(stop_gradient(c[:, 0, 0]), [0, i, 0], ones((2, 1, 4)))"));
}

}  // namespace
}  // namespace tensord::core
