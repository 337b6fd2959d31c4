#include "tests/bench/load/soak.h"

#include <gmock/gmock.h>

#include "tests/bench/load/squeeze.h"

namespace tensord::bench {
namespace {

TEST(Soak, AFewSecondsGiveNoCrashAndNoWrongResult) {
  SoakReport report = Soak(Seconds(6));
  EXPECT_EQ(report.crash, std::nullopt);
  EXPECT_THAT(report.tally.examples, ::testing::IsEmpty());
  EXPECT_GT(report.tally.outcomes["as expected"], 0);
}

TEST(Soak, BurstsUnderATightLimitAreServedWithinItsResidentBound) {
  const SqueezeReport report = Squeeze(Seconds(3));
  EXPECT_THAT(report.tally.examples, ::testing::IsEmpty());
  EXPECT_LE(report.peak_resident, SqueezeReport::kResidentBound);
}

}  // namespace
}  // namespace tensord::bench
