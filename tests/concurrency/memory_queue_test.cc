#include "core/base/memory_queue.h"

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <future>
#include <latch>
#include <mutex>
#include <vector>

#include "core/base/borrower.h"
#include "core/base/cancellable_mutex.h"
#include "core/base/error.h"
#include "tests/concurrency/crowd.h"
#include "tests/support/eventually.h"

namespace tensord::core {
namespace {

using ::testing::ElementsAre;
using testing::Eventually;

constexpr int64_t kMiB = 1 << 20;

class WaitingForMemory : public ::testing::Test {
 protected:
  // Runs `work` as a call of its own, and gives the code of its error, if any.
  std::future<std::optional<Code>> Start(std::function<void()> work, Duration timeout = std::chrono::minutes(1)) {
    return std::async(std::launch::async, [this, work = std::move(work), timeout]() -> std::optional<Code> {
      const Cancellation cancellation(Now() + timeout);
      const Borrower borrower(queue_, cancellation);
      try {
        work();
      } catch (const Error& error) {
        return error.code();
      }
      return std::nullopt;
    });
  }

  static void Use(MemoryBudget& budget, int64_t mebibytes, FunctionRef<void()> meanwhile = [] {}) {
    Borrower::WithRoom(budget, mebibytes * kMiB, [&] {
      const Charge charge(budget, mebibytes * kMiB);
      meanwhile();
    });
  }

  // A call that holds so much until `go_` is counted down.
  std::future<std::optional<Code>> Hold(MemoryBudget& budget, int64_t mebibytes) {
    const int64_t before = budget.used();
    auto call = Start([&, mebibytes] { Use(budget, mebibytes, [&] { go_.wait(); }); });
    EXPECT_TRUE(Eventually([&] { return budget.used() > before; }));
    return call;
  }

  void AwaitWaiters(int count) {
    EXPECT_TRUE(Eventually([&] { return queue_.waiting() == count; }));
  }

  MemoryBudget memory_{640 * kMiB};
  MemoryQueue queue_;
  std::latch go_{1};
};

TEST_F(WaitingForMemory, CallsGoInOrderAndOnlyModestOnesOvertake) {
  auto holder = Hold(memory_, 400);
  std::vector<int64_t> order;
  std::vector<std::future<std::optional<Code>>> calls;
  for (const int64_t mebibytes : {600, 100, 590}) {
    calls.push_back(Start([&, mebibytes] { Use(memory_, mebibytes, [&] { order.push_back(mebibytes); }); }));
    AwaitWaiters(static_cast<int>(calls.size()));
  }
  EXPECT_EQ(Start([&] { Use(memory_, 5); }).get(), std::nullopt);
  go_.count_down();
  for (auto& call : calls) EXPECT_EQ(call.get(), std::nullopt);
  EXPECT_THAT(order, ElementsAre(600, 100, 590));
}

TEST_F(WaitingForMemory, EndsAtTheDeadlineAndNeverBeginsForWhatCannotFit) {
  const Charge lasting(memory_, 100 * kMiB);
  auto holder = Hold(memory_, 400);
  EXPECT_EQ(Start([&] { Use(memory_, 300); }, std::chrono::milliseconds(20)).get(), Code::kDeadlineExceeded);
  EXPECT_EQ(Start([&] { Use(memory_, 550); }).get(), Code::kResourceExhausted);
  EXPECT_EQ(queue_.waiting(), 0);
  go_.count_down();
}

TEST_F(WaitingForMemory, ATenantAtItsOwnLimitHoldsUpNoOther) {
  const auto busy = memory_.MakePart(320 * kMiB, "--part");
  const auto other = memory_.MakePart(320 * kMiB, "--part");
  auto holder = Hold(*busy, 200);
  auto waiter = Start([&] { Use(*busy, 200); });
  AwaitWaiters(1);
  EXPECT_EQ(Start([&] { Use(*other, 300); }).get(), std::nullopt);
  go_.count_down();
  EXPECT_EQ(waiter.get(), std::nullopt);
}

TEST_F(WaitingForMemory, WorkThatRunsShortStartsAgainUnlessItHasCommitted) {
  auto holder = Hold(memory_, 400);
  const auto run_short = [&](bool commits, int& runs) {
    Borrower::WithRoom(memory_, 0, [&] {
      ++runs;
      if (commits) Borrower::NoteCommit();
      const Charge unforeseen(memory_, 300 * kMiB);
    });
  };
  int committing_runs = 0;
  EXPECT_EQ(Start([&] { run_short(true, committing_runs); }).get(), Code::kResourceExhausted);
  EXPECT_EQ(committing_runs, 1);

  int runs = 0;
  auto call = Start([&] { run_short(false, runs); });
  AwaitWaiters(1);
  go_.count_down();
  EXPECT_EQ(call.get(), std::nullopt);
  EXPECT_EQ(runs, 2);
}

TEST_F(WaitingForMemory, WhatFitsInANearlyFullBudgetWaitsForNoLongCall) {
  const Charge lasting(memory_, 620 * kMiB);
  auto holder = Hold(memory_, 1);
  EXPECT_EQ(Start([&] { Use(memory_, 2); }).get(), std::nullopt);
  go_.count_down();
}

TEST_F(WaitingForMemory, ASmallNeedThatRunsShortQueuesInsteadOfSpinning) {
  const Charge lasting(memory_, 639 * kMiB);
  auto holder = Hold(memory_, 1);
  auto call = Start([&] { Borrower::WithRoom(memory_, 0, [&] { const Charge small(memory_, 1000); }); });
  AwaitWaiters(1);
  go_.count_down();
  EXPECT_EQ(call.get(), std::nullopt);
}

TEST_F(WaitingForMemory, CallsThatEachNeedWhatTheOtherHoldsBothFinish) {
  std::latch both_hold(2);
  const auto call = [&] {
    bool is_first_run = true;
    Borrower::WithRoom(memory_, 0, [&] {
      const Charge feeds(memory_, 200 * kMiB);
      if (std::exchange(is_first_run, false)) both_hold.arrive_and_wait();
      Use(memory_, 400);
    });
  };
  auto first = Start(call);
  auto second = Start(call);
  EXPECT_EQ(first.get(), std::nullopt);
  EXPECT_EQ(second.get(), std::nullopt);
}

TEST_F(WaitingForMemory, ACrowdOfWritersAndReadersWithRequestsAllFinish) {
  CancellableMutex writing;
  testing::Crowd().Repeat(12, 40, [&](int thread, int round) {
    const Cancellation cancellation(Now() + std::chrono::minutes(1));
    const Borrower borrower(queue_, cancellation);
    Borrower::AwaitRequest(memory_, 30 * kMiB);
    const Charge request(memory_, 30 * kMiB);
    Borrower::WithRoom(memory_, 0, [&] {
      std::optional<CancellableMutex::Lock> lock;
      if (thread % 2 == 0) lock.emplace(writing, cancellation);
      const Charge feeds(memory_, 30 * kMiB);
      Use(memory_, 1 + (thread * 37 + round * 101) % 380, [] { std::this_thread::yield(); });
    });
  });
  EXPECT_EQ(memory_.used(), 0);
}

}  // namespace
}  // namespace tensord::core
