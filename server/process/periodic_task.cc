#include "server/process/periodic_task.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <stop_token>
#include <utility>

#include "server/monitoring/log.h"

namespace tensord::server {

std::jthread RunPeriodically(std::string name, core::Duration period,
                             std::function<void(const core::Cancellation&)> task) {
  return std::jthread([name = std::move(name), period, task = std::move(task)](const std::stop_token& stop) {
    const auto stopping = [&] { return stop.stop_requested(); };
    const core::Cancellation cancellation(core::TimePoint::max(), stopping);
    std::string last_failure;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, period, stopping)) {
      try {
        task(cancellation);
        last_failure.clear();
      } catch (const std::exception& error) {
        if (stopping() || std::exchange(last_failure, error.what()) == error.what()) continue;
        Log(LogLevel::kError, "{} failed and will be tried again: {}", name, error.what());
      }
    }
  });
}

}  // namespace tensord::server
