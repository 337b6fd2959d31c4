#pragma once

#include <cstdint>

#include "core/base/clock.h"

namespace tensord::server {

// Makes the allocator keep what is freed, so that steady evaluation reuses warm pages instead of faulting new ones in.
// From then on only KeepAtMost gives that memory back.
void KeepFreedMemory();

// Returns free pages to the system until at most `bytes` are kept.
void KeepAtMost(std::int64_t bytes);

// Call it at the end of each call. Most of the many threads are idle, and each would otherwise keep a growing cache.
void TendThreadCache();

// Decides when a trim is worth the page faults that it may cause: once use has fallen well below its peak and stayed
// there. A busy server keeps coming back to its peak, and so is left alone.
class TrimPolicy {
 public:
  // Takes a sample of the bytes in use. Call it a few times a second.
  bool ShouldTrim(std::int64_t used, core::TimePoint now);

 private:
  std::int64_t peak_ = 0;  // Since the last trim.
  core::TimePoint last_near_peak_;
};

}  // namespace tensord::server
