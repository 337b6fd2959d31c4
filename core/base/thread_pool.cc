#include "core/base/thread_pool.h"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

namespace tensord::core {
namespace {

constexpr std::chrono::milliseconds kTimeSlice{2};
// Waking a thread takes tens of microseconds, which is as long as many whole steps of a plan.
constexpr std::chrono::microseconds kLongestSpin{100};

// Returns whether `done` came true in that time. It yields, in case the thread that it waits for needs this core.
bool SpinUntil(FunctionRef<bool()> done) {
  constexpr int kLooksPerYield = 32;
  for (const TimePoint limit = Now() + kLongestSpin; Now() < limit; std::this_thread::yield()) {
    for (int look = 0; look < kLooksPerYield; ++look) {
      if (done()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  }
  return false;
}

// The pool's mutex is held only for moments, so sleeping on it costs more than waiting.
void LockSoon(std::unique_lock<std::mutex>& lock) {
  if (!lock.try_lock() && !SpinUntil([&] { return lock.try_lock(); })) lock.lock();
}

}  // namespace

struct ThreadPool::Waiter {
  CoreShare& share;
  std::condition_variable woken;
  bool has_core = false;
};

struct ThreadPool::Job {
  static constexpr int kMostParts = 16;

  // A run of tasks, of which `taken` have been started. Each has a cache line to itself.
  struct alignas(64) Part {
    std::atomic<int64_t> taken = 0;
  };

  int64_t count;
  int part_count;
  FunctionRef<void(int64_t)> task;
  const Cancellation& cancellation;
  CoreShare& share;
  std::array<Part, kMostParts> parts;
  std::atomic_flag failed;
  std::exception_ptr error;      // Written only by the thread that set `failed`.
  std::atomic<int> helpers = 0;  // Changed under the pool's mutex.
  std::condition_variable helpers_gone;

  int64_t Start(int part) const { return count / part_count * part + std::min<int64_t>(part, count % part_count); }

  bool HasTasks() const {
    for (int part = 0; part < part_count; ++part) {
      if (Start(part) + parts[part].taken < Start(part + 1)) return !failed.test();
    }
    return false;
  }

  // Runs tasks, first those of the seat's own part, until none is left or `proceed` says to stop.
  void Run(int seat, FunctionRef<bool()> proceed) {
    try {
      for (int visited = 0; visited < part_count && !failed.test() && proceed();) {
        const int part = (seat + visited) % part_count;
        const int64_t index = Start(part) + parts[part].taken++;
        if (index < Start(part + 1)) task(index);
        if (index + 1 >= Start(part + 1)) ++visited;
      }
    } catch (...) {
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
};

ThreadPool::ThreadPool(int threads) : threads_(threads), free_cores_(threads) {
  for (int seat = 1; seat < threads; ++seat) workers_.emplace_back([this, seat] { Work(seat); });
}

ThreadPool::~ThreadPool() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  ++offers_;
  work_available_.notify_all();
}

void ThreadPool::AcquireCore(CoreShare& share, const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  if (free_cores_ > 0) return Grant(share);
  Waiter waiter{share};
  queue_.push_back(&waiter);
  ++waiting_;
  for (uint64_t grants = grants_;
       !waiter.woken.wait_for(lock, Cancellation::kPollInterval, [&] { return waiter.has_core; }); grants = grants_) {
    if (grants == grants_ && share.cores_ == 0) {
      Dequeue(waiter);
      return Grant(share);
    }
    lock.unlock();  // Asking whether the caller has gone is slow.
    try {
      cancellation.Check();
    } catch (...) {
      lock.lock();
      waiter.has_core ? HandOnCore(share) : Dequeue(waiter);
      throw;
    }
    lock.lock();
  }
}

void ThreadPool::ReleaseCore(CoreShare& share) {
  const std::lock_guard lock(mutex_);
  HandOnCore(share);
}

void ThreadPool::Grant(CoreShare& share) {
  --free_cores_;
  ++share.cores_;
  share.last_served_ = ++grants_;
}

void ThreadPool::Dequeue(const Waiter& waiter) {
  std::erase(queue_, &waiter);
  --waiting_;
}

void ThreadPool::HandOnCore(CoreShare& share) {
  --share.cores_;
  if (++free_cores_ <= 0) return;
  if (queue_.empty()) {
    if (std::ranges::none_of(jobs_, &Job::HasTasks)) return;
    ++offers_;
    work_available_.notify_one();
    return;
  }
  Waiter& next = **std::ranges::min_element(
      queue_, {}, [](const Waiter* waiter) { return std::pair(waiter->share.cores_, waiter->share.last_served_); });
  Dequeue(next);
  Grant(next.share);
  next.has_core = true;
  next.woken.notify_one();
}

void ThreadPool::AwaitWork(std::unique_lock<std::mutex>& lock) {
  const auto offered = [this, seen = offers_.load()] { return offers_ != seen; };
  if (free_cores_ > 0) {
    lock.unlock();
    SpinUntil(offered);
    LockSoon(lock);
  }
  work_available_.wait(lock, offered);
}

void ThreadPool::Work(int seat) {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto open = std::ranges::find_if(jobs_, &Job::HasTasks);
    if (open == jobs_.end() || free_cores_ <= 0) {
      AwaitWork(lock);
      continue;
    }
    Job& job = **open;
    Grant(job.share);
    ++job.helpers;
    lock.unlock();
    job.Run(seat, [&] {
      job.cancellation.Check();
      return waiting() == 0;
    });
    LockSoon(lock);
    HandOnCore(job.share);
    if (--job.helpers == 0) job.helpers_gone.notify_one();
  }
}

ThreadPool::Turn::Turn(ThreadPool& pool, const Cancellation& cancellation, CoreShare* share)
    : pool_(pool), cancellation_(cancellation), share_(share != nullptr ? *share : pool.common_share_) {
  Acquire();
}

ThreadPool::Turn::~Turn() {
  if (has_core_) pool_.ReleaseCore(share_);
}

void ThreadPool::Turn::Acquire() {
  const TimePoint start = Now();
  pool_.AcquireCore(share_, cancellation_);
  has_core_ = true;
  since_ = Now();
  queued_ += since_ - start;
}

void ThreadPool::Turn::Checkpoint() {
  cancellation_.Check();
  if (pool_.waiting() == 0 || Now() - since_ < kTimeSlice) return;
  has_core_ = false;
  pool_.ReleaseCore(share_);
  Acquire();
}

void ThreadPool::Turn::ForEach(int64_t count, FunctionRef<void(int64_t)> task) {
  if (count <= 1 || pool_.threads() == 1) {
    for (int64_t index = 0; index < count; ++index) {
      Checkpoint();
      task(index);
    }
    return;
  }

  const int64_t most_parts = std::min(pool_.threads(), Job::kMostParts);
  Job job{.count = count,
          .part_count = static_cast<int>(std::min(count, most_parts)),
          .task = task,
          .cancellation = cancellation_,
          .share = share_};
  std::unique_lock lock(pool_.mutex_, std::defer_lock);
  LockSoon(lock);
  pool_.jobs_.push_back(&job);
  ++pool_.offers_;
  lock.unlock();
  pool_.work_available_.notify_all();

  job.Run(0, [&] {
    Checkpoint();
    return true;
  });

  const auto alone = [&] { return job.helpers == 0; };
  SpinUntil(alone);
  LockSoon(lock);
  std::erase(pool_.jobs_, &job);
  job.helpers_gone.wait(lock, alone);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace tensord::core
