#include <utility>
#include <vector>

#include "tests/client/matchers.h"
#include "tests/client/served.h"

namespace tensord {
namespace {

class ControlFlow : public Served {
 protected:
  Tensor x_ = session_.CreateVariable(Array({3}, std::vector<float>{1, 2, 4}));
  Tensor n_ = session_.CreateVariable(Array(3));
};

TEST_F(ControlFlow, LambdasNestAndCapture) {
  const Tensor y = ForiLoop(
      0, n_,
      [&](const Tensor& i, const Tensor& c) { return Cond(i == 1, [&] { return c + x_; }, [&] { return c * 2; }); },
      x_);
  EXPECT_EQ(Sum(y).Item<float>(), 6 * 7);
  EXPECT_EQ(Gradients(y, {x_})[0][2].Item<float>(), 6);
  EXPECT_EQ(Cond(n_ < 3, [&] { return Take(x_, n_); }, [] { return -1; }).Item<float>(), -1);
  EXPECT_EQ(Case(n_, {[](const Tensor& x) { return x; }, [](const Tensor& x) { return -x; }}, {n_}).Item<int>(), -3);
}

TEST_F(ControlFlow, LoopsCarrySeveralValues) {
  const TensorList counted(WhileLoop([&](const Tensor& i, const Tensor&) { return i < n_; },
                                     [](const Tensor& i, const Tensor& x) { return std::pair(i + 1, x * x); },
                                     {0, x_}));
  EXPECT_EQ(counted[1][1].Item<float>(), 256);

  const TensorList scanned =
      Scan([](const TensorList& carry,
              const Tensor& x) { return std::pair(std::vector{carry[0] + x, carry[1] * x}, carry[0]); },
           {0, 1}, x_);
  EXPECT_EQ(scanned[0][1].Item<float>(), 8);
  EXPECT_EQ(scanned[1][2].Item<float>(), 3);
}

TEST_F(ControlFlow, ACustomGradientReadsTheValuesOfItsFunction) {
  const auto halved = [](const Tensor& x) {
    const Tensor square = x * x;
    return std::pair(x / 2, [=](const Tensor& upstream) { return upstream * square; });
  };
  EXPECT_EQ(Gradients(CustomGradient(halved, {x_}), {x_})[0][2].Item<float>(), 16);
}

TEST_F(ControlFlow, ATensorCannotLeaveItsFunction) {
  std::vector<Tensor> leaked;
  const Tensor y = Map(
      [&](const Tensor& x) {
        EXPECT_EQ((n_ + 1).Item<int>(), 4);
        return leaked.emplace_back(x * n_);
      },
      x_);
  EXPECT_THAT(ErrorOf([&] { leaked[0].Eval(); }), ::testing::HasSubstr("no value outside it"));
  EXPECT_THAT(ErrorOf([&] { (y + leaked[0]).Eval(); }), ::testing::HasSubstr("no value outside it"));
}

}  // namespace
}  // namespace tensord
