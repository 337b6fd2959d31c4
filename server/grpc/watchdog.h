#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <thread>

#include "core/base/clock.h"
#include "core/base/error.h"

struct grpc_call;

namespace tensord::server {

// Knows every open call, and ends those that wait for their clients for too long. A call that computes stops by itself,
// but a thread that is blocked in gRPC cannot. Any thread may call any method.
class Watchdog {
 public:
  enum class Activity : std::uint8_t {
    kWorking,       // Left alone, so that no call is reported as failed while it commits.
    kTransferring,  // Waits for its client to send or take a message. Ended when its time is up.
    kIdle,          // Has nothing under way. Ended when its time is up, or at shutdown.
    kSubscribed,    // The same, but holds no thread, and so is ended only at shutdown.
    kEnded,
  };

  // One call, which starts out working. Its time runs from now.
  class Watch {
   public:
    // Borrows both.
    Watch(Watchdog& watchdog, grpc_call* call);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    // Returns false if the call has been ended.
    bool Switch(Activity activity);
    // Gives the call its whole time again.
    void Restart() { due_ = core::Now() + watchdog_.max_call_time_; }
    bool overdue() const { return core::Now() >= due_.load(); }
    bool stopping() const { return watchdog_.stopping(); }
    // For a call that is overdue, or else that shutdown turns away.
    [[noreturn]] void Fail() const;

   private:
    friend class Watchdog;

    core::Error Ending() const;
    bool TryToEnd();

    Watchdog& watchdog_;
    grpc_call* call_;
    std::atomic<core::TimePoint> due_;
    std::atomic<Activity> activity_ = Activity::kWorking;
    std::list<Watch*>::iterator position_;
  };

  explicit Watchdog(std::chrono::milliseconds max_call_time);

  // From now on, idle streams are ended.
  void BeginShutdown() { stopping_ = true; }
  bool stopping() const { return stopping_; }
  // Returns when no call is open, or at `deadline`.
  void AwaitCalls(core::TimePoint deadline);

 private:
  void Patrol();

  const std::chrono::milliseconds max_call_time_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::condition_variable none_open_;
  std::list<Watch*> watches_;
  std::jthread patrol_;
};

}  // namespace tensord::server
