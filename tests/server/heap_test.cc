#include "server/process/heap.h"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>

namespace tensord::server {
namespace {

class TrimPolicyTest : public ::testing::Test {
 protected:
  // How many trims come of using `mebibytes` for `seconds`, sampled five times a second.
  int Trims(std::int64_t mebibytes, int seconds) {
    int trims = 0;
    for (int sample = 0; sample < 5 * seconds; ++sample) {
      now_ += std::chrono::milliseconds(200);
      if (policy_.ShouldTrim(mebibytes << 20, now_)) ++trims;
    }
    return trims;
  }

 private:
  TrimPolicy policy_;
  core::TimePoint now_ = core::Now();
};

TEST_F(TrimPolicyTest, TrimsOnceAfterEachLastingFall) {
  EXPECT_EQ(Trims(4096, 10), 0);
  EXPECT_EQ(Trims(3072, 1), 0);
  EXPECT_EQ(Trims(3072, 1), 1);
  EXPECT_EQ(Trims(3072, 60), 0);
  EXPECT_EQ(Trims(0, 60), 1);
}

TEST_F(TrimPolicyTest, LeavesABusyServerAlone) {
  for (int round = 0; round < 20; ++round) EXPECT_EQ(Trims(1024, 1) + Trims(0, 1), 0);
}

TEST_F(TrimPolicyTest, IgnoresSmallFalls) {
  EXPECT_EQ(Trims(8, 5) + Trims(0, 5), 0);
  EXPECT_EQ(Trims(1024, 5) + Trims(1000, 5), 0);
}

}  // namespace
}  // namespace tensord::server
