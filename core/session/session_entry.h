#pragma once

#include <atomic>
#include <memory>

#include "core/base/clock.h"
#include "core/session/durable_session.h"
#include "core/session/memory_session.h"

namespace tensord::core {

// A session in the SessionTable, and how it has been used.
struct SessionEntry {
  explicit SessionEntry(TimePoint now) : last_used(now) {}

  // Keeps `entry` from expiring or being unloaded. Needs the table's mutex, unless the entry is new.
  static std::shared_ptr<SessionEntry> Use(const std::shared_ptr<SessionEntry>& entry) {
    ++entry->users;
    return {entry.get(), [entry](SessionEntry*) { --entry->users; }};
  }

  Session& session() const { return durable ? static_cast<Session&>(*durable) : *in_memory; }
  Duration IdleFor(TimePoint now) const { return users > 0 ? Duration::zero() : now - last_used.load(); }

  std::unique_ptr<MemorySession> in_memory;  // One of these two is set.
  std::unique_ptr<DurableSession> durable;
  std::atomic<int> users = 0;
  std::atomic<TimePoint> last_used;
  std::atomic<TimePoint> lease_end = TimePoint::min();     // As far as this server knows.
  std::atomic<TimePoint> last_checked = TimePoint::min();  // By IsObsolete.
};

}  // namespace tensord::core
