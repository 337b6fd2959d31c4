#include "server/process/heap.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>

namespace tensord::server {
namespace {

constexpr int kLargestMmapThreshold = 32 << 20;
constexpr std::int64_t kSmallestFall = 16 << 20;
constexpr std::chrono::milliseconds kQuietTime{1500};

}  // namespace

void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, kLargestMmapThreshold);
  mallopt(M_TRIM_THRESHOLD, -1);
  // The threads' own arenas heed neither wish: they unmap a 64 MiB segment as soon as it is empty, and malloc_trim
  // leaves up to 64 MiB at the top of each. Small blocks still come from per-thread caches, with no lock.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MXFAST, 0);  // Merging freed blocks at once costs less than sweeping up a large graph's millions later.
}

void TrimHeap() { malloc_trim(0); }

bool TrimPolicy::ShouldTrim(std::int64_t used, core::TimePoint now) {
  peak_ = std::max(peak_, used);
  if (peak_ - used < std::max(kSmallestFall, peak_ / 8)) last_near_peak_ = now;
  if (now - last_near_peak_ < kQuietTime) return false;
  peak_ = used;
  return true;
}

}  // namespace tensord::server
