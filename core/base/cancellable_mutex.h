#pragma once

#include <condition_variable>
#include <mutex>

#include "core/base/borrower.h"
#include "core/base/cancellation.h"

namespace tensord::core {

// A mutex that may be held for long, so that those who wait for it must be able to give up.
class CancellableMutex {
 public:
  class Lock {
   public:
    // Throws if cancelled while it waits.
    Lock(CancellableMutex& mutex, const Cancellation& cancellation) : mutex_(mutex) {
      std::unique_lock lock(mutex.guard_);
      if (mutex.held_) {
        const Borrower::Pause pause;
        while (!mutex.released_.wait_for(lock, Cancellation::kPollInterval, [&] { return !mutex.held_; })) {
          cancellation.Check();
        }
      }
      mutex.held_ = true;
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
      const std::lock_guard lock(mutex_.guard_);
      mutex_.held_ = false;
      mutex_.released_.notify_one();
    }

   private:
    CancellableMutex& mutex_;
  };

 private:
  std::mutex guard_;
  std::condition_variable released_;
  bool held_ = false;
};

}  // namespace tensord::core
