#pragma once

#include <cstdint>
#include <memory>

#include "core/base/cancellation.h"
#include "core/base/function_ref.h"
#include "core/base/memory_budget.h"
#include "core/base/memory_queue.h"

namespace tensord::core {

// Makes a call wait for memory that other calls hold, where it would otherwise fail. While one exists it stands for the
// call on its thread, counts what that thread charges, and is what the static functions act on. Without one they do not
// wait. Do not call those that wait with a turn at the cores.
class Borrower final : private MemoryBudget::Observer {
 public:
  // Borrows its arguments.
  Borrower(MemoryQueue& queue, const Cancellation& cancellation);
  Borrower(const Borrower&) = delete;
  Borrower& operator=(const Borrower&) = delete;
  ~Borrower() override;

  // Runs `work`, which takes at least `bytes` at its peak, once those fit. Throws Error(kResourceExhausted) if they
  // never will. If `work` runs out of memory because of other calls, this waits for more and runs it again, so it must
  // leave nothing behind when it throws.
  static void WithRoom(MemoryBudget& budget, int64_t bytes, FunctionRef<void()> work);
  // The call may have changed something for good, so no work that is under way is run again.
  static void NoteCommit();
  // The call has handed `bytes` to an owner that outlasts it, so nobody should wait for them to come back with it.
  static void NoteHandedOver(int64_t bytes);

  // Waits until a request of `size` bytes can be received, parsed and decoded, and leave room for the work. It counts
  // as in the server until ReleaseRequest or the next request.
  static void AwaitRequest(MemoryBudget& budget, int64_t size);
  static void ReleaseRequest();
  // The same for a session of about that size, which the call keeps in memory by using it. It counts with the request.
  static void AwaitLoad(MemoryBudget& budget, int64_t size);
  // The answer will take `bytes` beyond what the call holds now. The next WithRoom waits for those too.
  static void ExpectAnswer(int64_t bytes);

  // The room that `budget` itself would have if all other calls ended.
  static int64_t RoomIfAlone(const MemoryBudget& budget);

  // For a wait on anything that another call may hold while it waits for memory, or on a client with nothing to say.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();
  };

 private:
  // A charge that failed, but might not have if the call had been alone.
  struct Shortage {
    std::shared_ptr<MemoryBudget> budget;
    int64_t level = 0;
    bool is_doubtful = false;  // It can fit only if other calls let go of sessions that can be unloaded.
  };

  void OnTaken(MemoryBudget& budget, int64_t bytes) override;
  void OnGivenBack(int64_t bytes) override;
  void OnShortage(MemoryBudget& budget, int64_t bytes) override;

  int64_t held() const { return member_.held.load(std::memory_order_relaxed); }
  int64_t LevelWith(int64_t bytes) const;
  void Join(MemoryBudget& budget);
  // Once it `has_run_short`, even a small need queues, or the work would start again without end.
  bool Await(MemoryBudget& budget, MemoryQueue::Wish wish, bool has_run_short = false);
  bool MayFitOnceOthersEnd(const MemoryBudget& budget, int64_t bytes) const;
  void AwaitOrRefuse(MemoryBudget& budget, int64_t least, bool has_run_short);
  void Run(MemoryBudget& budget, int64_t bytes, FunctionRef<void()> work);
  void Lower(int64_t level);

  MemoryQueue& queue_;
  const Cancellation& cancellation_;
  MemoryQueue::Member member_;
  bool has_joined_ = false;  // Small calls never do, and so take no lock.
  int64_t promised_level_ = 0;
  int64_t message_level_ = 0;  // For the request or the answer.
  int64_t work_level_ = 0;     // For the WithRoom calls that are under way.
  int depth_ = 0;              // Of those calls.
  bool has_request_ = false;
  Shortage shortage_;
  int64_t commits_ = 0;
};

}  // namespace tensord::core
