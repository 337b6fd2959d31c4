#include <optional>
#include <vector>

#include "tests/client/matchers.h"
#include "tests/client/served.h"
#include "tests/support/eventually.h"

namespace tensord {
namespace {

class Holders : public Served {
 protected:
  static constexpr int kMebi = 1 << 20;

  Holders() : Served({"--threads=2", "--memory-limit=32MiB"}) {}

  double MebibytesUsed() const { return server_.Metric("tensord_memory_used_bytes") / kMebi; }

  Holder holder_ = session_.CreateHolder();
};

TEST_F(Holders, ResultsFeedOpsAndCalls) {
  const Tensor w = session_.CreateVariable(Array(2.0F));
  const Tensor x = session_.CreatePlaceholder({});
  const Tensor y = session_.CreatePlaceholder({});
  const Function step = session_.CreateFunction({x, y}, {x * w + y}, {{w, w + 1}});

  const Tensor before = holder_.EvalAll({w * 5}, {}, {{w, w + 1}})[0];
  const Tensor result = holder_.Call(step, {before, Array(1.0F)})[0];
  EXPECT_EQ((result - before).Item<float>(), 21);
  EXPECT_EQ(w.Item<float>(), 4);
  EXPECT_EQ(session_.CreateFunction({x}, {-x})(result).Item<float>(), -31);
  EXPECT_EQ(holder_.Eval(Zeros({0, 3})).shape(), (Shape{0, 3}));

  EXPECT_ERROR(holder_.Call(step, {before + 1, before}), INVALID_ARGUMENT, "an Array or a held tensor");
  EXPECT_ERROR(holder_.Eval("[1, ones(2)]"), INVALID_ARGUMENT, "use EvalAll");
  EXPECT_ERROR(client_.CreateSession().Eval(before), INVALID_ARGUMENT, "cannot be used in session");
}

TEST_F(Holders, AValueGoesWithTheLastTensorThatIsMadeOfIt) {
  std::optional<Tensor> sum = Sum(holder_.Eval(Ones({2, kMebi})));
  holder_.Eval("1");
  EXPECT_GT(MebibytesUsed(), 8);
  EXPECT_EQ(sum->Item<float>(), 2 * kMebi);
  sum.reset();
  EXPECT_TRUE(testing::Eventually([&] { return MebibytesUsed() < 1; }));
}

TEST_F(Holders, ACallHasTheRoomOfWhatWasDropped) {
  for (int round = 0; round < 4; ++round) EXPECT_EQ(holder_.Eval(Ones({5, kMebi})).shape(), (Shape{5, kMebi}));
  const Tensor kept = holder_.Eval(Ones({5, kMebi}));
  EXPECT_ERROR(holder_.Eval(kept + 1), RESOURCE_EXHAUSTED, "out of memory");
}

TEST_F(Holders, TensorsOutliveTheirHolderAndThenEndItsStream) {
  std::optional<Tensor> held = session_.CreateHolder().Eval(Ones({2, kMebi}));
  EXPECT_EQ(Sum(*held).Item<float>(), 2 * kMebi);
  held.reset();
  EXPECT_TRUE(testing::Eventually([&] { return MebibytesUsed() < 1; }));
}

}  // namespace
}  // namespace tensord
