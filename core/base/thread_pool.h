#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/clock.h"
#include "core/base/function_ref.h"

namespace tensord::core {

// A party's standing with a pool, which serves parties in turn however many calls each has waiting.
class CoreShare {
 private:
  friend class ThreadPool;

  // The pool's mutex guards both.
  int cores_ = 0;
  uint64_t last_served_ = 0;
};

// Lets at most `threads` threads compute at once. A caller computes on its own thread, so that a small call never
// changes threads, and the pool's workers help it on the cores that no caller wants. Any thread may use the pool.
//
// Some work cannot pause. If every core is stuck in it, a party that has none runs beside them rather than starve.
class ThreadPool {
 public:
  class Turn;

  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return threads_; }
  // How many callers are queued for a core.
  int waiting() const { return waiting_.load(std::memory_order_relaxed); }

 private:
  struct Job;
  struct Waiter;

  void AcquireCore(CoreShare& share, const Cancellation& cancellation);
  void ReleaseCore(CoreShare& share);
  // These need `mutex_`.
  void Grant(CoreShare& share);
  void HandOnCore(CoreShare& share);
  void Dequeue(const Waiter& waiter);

  void Work(int seat);
  // Waits for a job to be posted, or a core to be freed for one. It watches for a moment before it sleeps.
  void AwaitWork(std::unique_lock<std::mutex>& lock);

  const int threads_;
  std::mutex mutex_;
  int free_cores_;  // Negative while some run beside the others.
  uint64_t grants_ = 0;
  CoreShare common_share_;
  std::deque<Waiter*> queue_;
  std::atomic<int> waiting_ = 0;  // The size of `queue_`, readable without the lock.
  std::vector<Job*> jobs_;
  std::atomic<uint64_t> offers_ = 0;  // Counts the reasons for workers to look at `jobs_`. Changed under the lock.
  std::condition_variable work_available_;
  bool stopping_ = false;
  std::vector<std::jthread> workers_;
};

// One caller's right to compute. Only the thread that made it may use it, and never from inside a task.
class ThreadPool::Turn {
 public:
  // Queues for a core. Throws if cancelled meanwhile. All turns with no `share` have one in common.
  Turn(ThreadPool& pool, const Cancellation& cancellation, CoreShare* share = nullptr);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  int threads() const { return pool_.threads(); }
  // The time spent without a core so far.
  Duration queued() const { return queued_; }

  // Throws if cancelled. After a time slice it lets queued callers go first, so long calls do not block short ones.
  void Checkpoint();

  // Runs task(0) to task(count - 1), with a checkpoint before each, here and on idle cores. The first exception stops
  // the tasks not yet started, and is rethrown once the others have ended. Each thread begins with the same part of the
  // range every time, so that it finds in its own cache what it used for the last range.
  void ForEach(int64_t count, FunctionRef<void(int64_t)> task);

 private:
  void Acquire();

  ThreadPool& pool_;
  const Cancellation& cancellation_;
  CoreShare& share_;
  bool has_core_ = false;
  TimePoint since_;
  Duration queued_{};
};

}  // namespace tensord::core
