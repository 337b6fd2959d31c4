#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "core/base/error.h"
#include "core/base/memory_budget.h"
#include "core/base/persistent_map.h"
#include "core/base/thread_pool.h"
#include "tests/concurrency/crowd.h"

namespace tensord::core {
namespace {

using testing::Crowd;

TEST(MemoryBudgetUnderLoad, NeverGrantsMoreThanItsLimit) {
  MemoryBudget whole(100);
  std::atomic<int> granted = 0;
  Crowd().Repeat(4, 2000, [&](int, int) {
    try {
      const Charge charge(*whole.MakePart(50, "--part"), 40);  // It outlives our pointer to the part.
      EXPECT_LE(granted += 40, 100);
      std::this_thread::yield();
      granted -= 40;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), Code::kResourceExhausted);
    }
  });
  EXPECT_EQ(whole.used(), 0);
}

// As a session uses it: one writer copies the latest version, while readers hold and drop older ones.
TEST(PersistentMapUnderLoad, ReadersSeeWholeVersions) {
  using Map = PersistentMap<int, int>;
  constexpr int kKeys = 64;
  std::mutex mutex;
  auto latest = std::make_shared<const Map>();
  const auto take = [&] {
    const std::lock_guard lock(mutex);
    return latest;
  };

  Crowd crowd;
  crowd.Repeat(1, 3000, [&](int, int round) {
    Map next = *take();
    for (const auto& [key, change] : {std::pair(round % kKeys, round), std::pair(round * 7 % kKeys, -round)}) {
      const int sum = change + (next.Find(key) != nullptr ? *next.Find(key) : 0);
      next.Put(key, sum);
      if (sum == 0) next.Erase(key);
    }
    auto published = std::make_shared<const Map>(std::move(next));
    const std::lock_guard lock(mutex);
    latest.swap(published);
  });
  crowd.Repeat(3, 1000, [&](int, int round) {
    const std::shared_ptr<const Map> version = take();
    Map own = *version;
    own.Put(round % kKeys, 1);
    int sum = 0;
    version->VisitAfter(-1, [&](int, int value) { return sum += value, true; });
    EXPECT_EQ(sum, 0);
  });
}

TEST(ThreadPoolUnderLoad, ServesSeveralPartiesThroughErrorsAndCancellations) {
  ThreadPool pool(3);
  std::array<CoreShare, 3> shares;
  Crowd().Repeat(6, 150, [&](int thread, int round) {
    const bool hurried = round % 5 == 0;
    const bool fails = round % 7 == 0;
    const Cancellation cancellation(hurried ? Now() + std::chrono::microseconds(10 * round) : TimePoint::max());
    std::array<int, 32> runs{};  // Not atomic: ForEach must order each task before its own return.
    try {
      ThreadPool::Turn(pool, cancellation, &shares[thread % shares.size()]).ForEach(runs.size(), [&](int64_t task) {
        std::this_thread::yield();
        if (fails && task == 20) throw NotFound("gone");
        ++runs[task];
      });
      EXPECT_FALSE(fails);
      EXPECT_TRUE(std::ranges::all_of(runs, [](int count) { return count == 1; }));
    } catch (const Error& error) {
      EXPECT_TRUE(error.code() == Code::kNotFound ? fails : hurried) << error.what();
      EXPECT_LE(std::ranges::max(runs), 1);
    }
  });
  EXPECT_EQ(pool.waiting(), 0);
}

}  // namespace
}  // namespace tensord::core
