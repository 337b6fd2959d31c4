#include "server/process/heap.h"

#ifdef TENSORD_TCMALLOC
#include <gperftools/malloc_extension.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <utility>

namespace tensord::server {
namespace {

constexpr std::int64_t kSmallestFall = 16 << 20;
constexpr std::chrono::milliseconds kQuietTime{1500};

}  // namespace

#ifdef TENSORD_TCMALLOC

void KeepFreedMemory() { MallocExtension::instance()->SetMemoryReleaseRate(0); }

void KeepAtMost(std::int64_t bytes) {
  MallocExtension& heap = *MallocExtension::instance();
  const auto keeps_more = [&] {
    std::size_t kept = 0;
    return heap.GetNumericProperty("tcmalloc.pageheap_free_bytes", &kept) && kept > 0 && std::cmp_greater(kept, bytes);
  };
  // It counts what it once released beyond a request towards the next, which may therefore do nothing.
  for (std::size_t request = 1U << 20U; request != 0 && keeps_more(); request *= 2) heap.ReleaseToSystem(request);
}

void TendThreadCache() {
  constexpr int kCallsPerCache = 16;
  thread_local int calls = 0;
  if (++calls < kCallsPerCache) return;
  calls = 0;
  MallocExtension::instance()->MarkThreadIdle();
}

#else  // A sanitizer brings its own allocator.

void KeepFreedMemory() {}
void KeepAtMost(std::int64_t /*bytes*/) {}
void TendThreadCache() {}

#endif

bool TrimPolicy::ShouldTrim(std::int64_t used, core::TimePoint now) {
  peak_ = std::max(peak_, used);
  if (peak_ - used < std::max(kSmallestFall, peak_ / 8)) last_near_peak_ = now;
  if (now - last_near_peak_ < kQuietTime) return false;
  peak_ = used;
  return true;
}

}  // namespace tensord::server
