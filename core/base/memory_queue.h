#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/clock.h"
#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"

namespace tensord::core {

// Decides when calls that need much memory may go on. It promises a call room for what the call says it will need, in
// the order of asking, and promises no room twice. It takes and refuses nothing itself: a call that no wait can help is
// let go, and its charge then fails. Any thread may use it.
class MemoryQueue {
 public:
  // Needs up to this pass unseen. While calls run side by side, a margin is kept for them.
  static constexpr int64_t kSmallNeed = int64_t{256} << 10;

  // What a call asks for.
  struct Wish {
    int64_t level = 0;    // All that it will then hold.
    int64_t request = 0;  // Unless 0, it is about to take in a request of that size.
  };

  // One call. Its own thread changes `held`, and the queue all the rest.
  class Member {
   public:
    std::atomic<int64_t> held = 0;
    // Whether its last wait ended only to break a standstill.
    bool is_way_out() const { return is_way_out_; }

   private:
    friend class MemoryQueue;
    enum class State : uint8_t { kRunning, kPaused, kWaiting };

    std::shared_ptr<const MemoryBudget> budget_;
    State state_ = State::kRunning;
    Wish wish_;
    int64_t request_ = 0;
    bool is_promised_ = false;
    bool is_way_out_ = false;
    std::condition_variable released_;
  };

  // From now on, and until it leaves, what `member` holds counts as memory of `budget` that will come back.
  void Join(Member& member, std::shared_ptr<const MemoryBudget> budget);
  void Leave(Member& member);

  // Returns true once the room is promised, and false if waiting is of no use. Throws if cancelled. While the wait
  // lasts, it calls `make_room` now and then, with no lock held.
  bool Await(Member& member, Wish wish, const Cancellation& cancellation, FunctionRef<void()> make_room);
  // Gives up what was promised above `level`.
  void Lower(Member& member, int64_t level);
  void ReleaseRequest(Member& member);
  // A member that is paused waits for something else, perhaps for one that waits here.
  void SetPaused(Member& member, bool paused);

  // The room that `budget` itself would have if all other members left.
  int64_t MostRoom(const Member& member, const MemoryBudget& budget) const;
  bool HasOtherThan(const Member& member) const;
  int waiting() const { return waiting_.load(std::memory_order_relaxed); }

 private:
  class Round;

  // Releases the waiters whose time has come. Needs `mutex_`.
  void Dispatch();

  mutable std::mutex mutex_;
  std::vector<Member*> members_;  // Those that wait are in the order in which they began to.
  std::atomic<int> waiting_ = 0;
  TimePoint last_dispatch_;
  TimePoint last_run_;
  TimePoint last_progress_;  // Of those that hold memory and stand still.
};

}  // namespace tensord::core
