// How a SessionTable lets idle sessions expire or leave memory, and keeps the leases of the others.

#include <algorithm>
#include <exception>
#include <iterator>
#include <vector>

#include "core/base/error.h"
#include "core/session/session_entry.h"
#include "core/session/session_table.h"

namespace tensord::core {
namespace {

using namespace std::chrono_literals;

// A lease is renewed once it would outlast the idle timeout by less than this, which covers the time between two calls
// of Tend. It is then made somewhat longer, so that renewals are rare.
constexpr Duration kLeaseMargin = 1s;

}  // namespace

Duration SessionTable::LeaseFor(Duration timeout) { return timeout + timeout / 8 + 2 * kLeaseMargin; }

// Other servers may be using a session in a shared store, so there only its lease can tell.
bool SessionTable::HasExpired(const Entry& entry) const {
  const std::optional<Duration>& timeout = entry.session().options().idle_timeout;
  return timeout && !(entry.durable && options_.store->shared()) && entry.IdleFor(options_.clock()) >= *timeout;
}

void SessionTable::RenewLease(Entry& entry, const Cancellation& cancellation) const {
  const std::optional<Duration>& timeout = entry.session().options().idle_timeout;
  if (!entry.durable || !timeout) return;
  const TimePoint now = options_.clock();
  const Duration idle = entry.IdleFor(now);
  if (now - idle + *timeout + kLeaseMargin <= entry.lease_end.load()) return;
  const Duration lease = LeaseFor(*timeout) - idle;
  options_.store->Renew(entry.durable->id(), lease, cancellation);
  entry.lease_end = now + lease;
}

// It asks the store each time that the session's idle time has doubled, so that idle sessions cost little.
bool SessionTable::IsObsolete(Entry& entry, const Cancellation& cancellation) const {
  const std::shared_ptr<const State> state = entry.session().cached();
  if (!entry.durable || !options_.store->shared() || !state) return false;
  const TimePoint now = options_.clock();
  const Duration idle = entry.IdleFor(now);
  if (idle < 1s || entry.last_checked.load() > now - idle / 2) return false;
  entry.last_checked = now;
  const std::optional<StoredSession> stored = options_.store->Find(entry.session().key(), cancellation);
  return !stored || stored->info.summary.generation != state->generation;
}

void SessionTable::TendEntry(const EntryPtr& entry, const Cancellation& cancellation) {
  if (entry->in_memory) entry->in_memory->ExpireReceipts();
  const std::shared_ptr<const State> state = entry->session().cached();
  if (state && !entry->session().held_names().Lapsed(*state).empty()) {
    // That is a write, during which the session must stay in the table.
    if (const EntryPtr used = Find(entry->session().key(), cancellation)) used->session().DropLapsedNames(*state);
  }
  const bool obsolete = IsObsolete(*entry, cancellation);
  std::unique_lock lock(mutex_);  // So that nobody starts to use it meanwhile.
  if (HasExpired(*entry)) {
    lock.unlock();
    return Drop(entry, cancellation);
  }
  if (entry->durable && entry->users == 0 && (obsolete || entry->IdleFor(options_.clock()) >= options_.unload_after)) {
    const auto found = entries_.find(entry->session().key());
    if (found != entries_.end() && found->second == entry) entries_.erase(found);
  }
  lock.unlock();
  RenewLease(*entry, cancellation);
}

// A lease goes by the calendar, which can jump, and its renewal can fail. An entry knows better.
bool SessionTable::Reprieve(const StoredSession& stored) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(stored.info.key);
  if (found == entries_.end()) return false;
  Entry& entry = *found->second;
  if (!entry.durable || entry.durable->id() != stored.id) return false;
  entry.lease_end = TimePoint::min();
  return entry.IdleFor(options_.clock()) < stored.info.options.idle_timeout;
}

bool SessionTable::UnloadIdle(const MemoryBudget& budget, int64_t bytes) {
  const Cancellation never;
  const auto memory_of = [&](const Entry& entry) -> const MemoryBudget& {
    return entry.session().ResourcesFor(never).memory;
  };
  std::vector<EntryPtr> idle;  // Freed outside the lock.
  const std::lock_guard lock(mutex_);
  for (const auto& [key, entry] : entries_) {
    const MemoryBudget& memory = memory_of(*entry);
    if (entry->durable && entry->users == 0 && memory.used() > 0 && memory.IsWithin(budget)) idle.push_back(entry);
  }
  std::ranges::sort(idle, {}, [](const EntryPtr& entry) { return entry->last_used.load(); });

  constexpr int64_t kLeastShare = 64;  // Or a run of small charges would each search all sessions.
  int64_t wanted = std::max(bytes, budget.TightestLimit() / kLeastShare);
  for (auto next = idle.begin(); next != idle.end() && wanted > 0; ++next) {
    wanted -= memory_of(**next).used();
    entries_.erase((*next)->session().key());
  }
  return !idle.empty();
}

void SessionTable::Tend(const Cancellation& cancellation) {
  std::exception_ptr failure;
  std::vector<std::weak_ptr<Entry>> entries;  // So that a session which is unloaded meanwhile is freed at once.
  std::ranges::copy(AllEntries(), std::back_inserter(entries));
  for (const std::weak_ptr<Entry>& each : entries) {
    const EntryPtr entry = each.lock();
    if (!entry) continue;
    try {
      TendEntry(entry, cancellation);
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
  if (options_.store != nullptr) {
    options_.store->DeleteExpired([this](const StoredSession& stored) { return Reprieve(stored); }, cancellation);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tensord::core
