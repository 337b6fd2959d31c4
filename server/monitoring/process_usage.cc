#include "server/monitoring/process_usage.h"

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace tensord::server {
namespace {

const std::chrono::duration<double> kStartTime = std::chrono::system_clock::now().time_since_epoch();

double CountDescriptors() {
  double count = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error); entry != end(entry); entry.increment(error)) {
    ++count;
  }
  return count;
}

}  // namespace

ProcessUsage ReadProcessUsage() {
  double virtual_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  const auto page_bytes = static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return {.cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
          .resident_bytes = resident_pages * page_bytes,
          .virtual_bytes = virtual_pages * page_bytes,
          .open_descriptors = CountDescriptors(),
          .most_descriptors = static_cast<double>(descriptors.rlim_cur),
          .start_time = kStartTime.count()};
}

}  // namespace tensord::server
