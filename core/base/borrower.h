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
class Borrower {
 public:
  // Borrows `cancellation`.
  explicit Borrower(const Cancellation& cancellation);
  Borrower(const Borrower&) = delete;
  Borrower& operator=(const Borrower&) = delete;
  ~Borrower();

  // Runs `work`, which takes at least `bytes` at its peak, once those fit. Throws Error(kResourceExhausted) if they
  // never will. If `work` runs out of memory because of other calls, this waits for more and runs it again, so it must
  // leave nothing behind when it throws.
  static void WithRoom(MemoryBudget& budget, int64_t bytes, FunctionRef<void()> work);
  // The call may have changed something for good, so no work that is under way is run again.
  static void NoteCommit();

  // Waits until a request of `size` bytes can be received, parsed and decoded, and leave room for the work. It counts
  // as in the server until ReleaseRequest or the next request.
  static void AwaitRequest(MemoryBudget& budget, int64_t size);
  static void ReleaseRequest();
  // The answer will take `bytes` beyond what the call holds now. The next WithRoom waits for those too.
  static void ExpectAnswer(int64_t bytes);

  // For a wait on anything that another call may hold while it waits for memory, or on a client with nothing to say.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();
  };

 private:
  friend class MemoryBudget;

  // What the thread frees meanwhile was not the call's.
  class OnBehalfOfOthers {
   public:
    OnBehalfOfOthers();
    OnBehalfOfOthers(const OnBehalfOfOthers&) = delete;
    OnBehalfOfOthers& operator=(const OnBehalfOfOthers&) = delete;
    ~OnBehalfOfOthers();

   private:
    Borrower* suspended_;
  };

  // A charge that failed, but would not have if the call had been alone.
  struct Shortage {
    std::shared_ptr<MemoryBudget> budget;
    int64_t level = 0;
  };

  static void NoteTaken(MemoryBudget& budget, int64_t bytes);
  static void NoteGivenBack(int64_t bytes);
  static void NoteShortage(MemoryBudget& budget, int64_t bytes);

  int64_t held() const { return member_.held.load(std::memory_order_relaxed); }
  int64_t LevelWith(int64_t bytes) const;
  // What it could take if it were the only call.
  int64_t MostRoom(const MemoryBudget& budget) const;
  // Frees caches and idle sessions, if that is the only way for `bytes` ever to fit. Says whether it was, and is
  // enough.
  bool Reclaim(MemoryBudget& budget, int64_t bytes) const;
  void Join(MemoryBudget& budget);
  bool Await(MemoryBudget& budget, MemoryQueue::Wish wish);
  void Run(MemoryBudget& budget, int64_t bytes, FunctionRef<void()> work);
  void Lower(int64_t level);

  const Cancellation& cancellation_;
  MemoryQueue::Member member_;
  MemoryQueue* queue_ = nullptr;  // Once it has joined.
  int64_t promised_level_ = 0;
  int64_t message_level_ = 0;  // For the request or the answer.
  int64_t work_level_ = 0;     // For the WithRoom calls that are under way.
  bool has_request_ = false;
  Shortage shortage_;
  int64_t commits_ = 0;
};

}  // namespace tensord::core
