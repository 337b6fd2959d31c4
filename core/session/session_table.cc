#include "core/session/session_table.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <exception>
#include <utility>

#include "core/base/error.h"
#include "core/base/random_bits.h"
#include "core/base/text.h"
#include "core/session/durable_session.h"
#include "core/session/memory_session.h"

namespace tensord::core {
namespace {

using namespace std::chrono_literals;

// A lease is renewed once it would outlast the idle timeout by less than this, which covers the time between two calls
// of Tend. It is then made somewhat longer, so that renewals are rare.
constexpr Duration kLeaseMargin = 1s;
Duration LeaseFor(Duration timeout) { return timeout + timeout / 8 + 2 * kLeaseMargin; }

void CheckSessionName(std::string_view name) {
  constexpr size_t kLongestName = 128;
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
  if (name.size() > kLongestName || !std::ranges::all_of(name, allowed)) {
    throw InvalidArgument("{} cannot name a session; use up to {} ASCII letters, digits, dots, hyphens and underscores",
                          Quoted(name), kLongestName);
  }
}

// A retry gets the same name, whichever server it reaches.
std::string GenerateName(std::string_view request_id) {
  return fmt::format("session-{:016x}", request_id.empty() ? RandomBits() : std::hash<std::string_view>()(request_id));
}

// Random, so that a handle fails on a session made anew under the same name; small enough for a JavaScript number.
uint64_t FirstGeneration() { return (RandomBits() >> 12U) + 1; }

}  // namespace

struct SessionTable::Entry {
  explicit Entry(TimePoint now) : last_used(now) {}

  // Keeps `entry` from expiring or being unloaded. Needs the table's mutex, unless the entry is new.
  static EntryPtr Use(const EntryPtr& entry) {
    ++entry->users;
    return {entry.get(), [entry](Entry*) { --entry->users; }};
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

SessionTable::SessionTable(Engine& engine, SessionTableOptions options)
    : engine_(engine), options_(std::move(options)) {}

Tenant& SessionTable::TenantNamed(const std::string& name) {
  const std::lock_guard lock(tenants_mutex_);
  return tenants_.try_emplace(name, name, options_.limits, memory(), options_.store).first->second;
}

// Other servers may be using a session in a shared store, so there only its lease can tell.
bool SessionTable::HasExpired(const Entry& entry) const {
  const std::optional<Duration>& timeout = entry.session().options().idle_timeout;
  return timeout && !(entry.durable && options_.store->shared()) && entry.IdleFor(options_.clock()) >= *timeout;
}

SessionTable::EntryPtr SessionTable::Find(const SessionKey& key, const Cancellation& cancellation) {
  EntryPtr entry;
  bool expired = false;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = entries_.find(key); found != entries_.end()) {
      expired = HasExpired(*found->second);
      entry = expired ? found->second : Entry::Use(found->second);
    }
  }
  if (expired) Drop(std::exchange(entry, nullptr), cancellation);
  if (options_.store == nullptr || (entry && entry->in_memory)) return entry;
  if (entry && entry->durable->is_current() && !options_.store->shared()) return entry;

  if (const std::optional<StoredSession> stored = options_.store->Find(key, cancellation)) return Admit(*stored);
  if (entry) Forget(*entry);
  return nullptr;
}

SessionTable::EntryPtr SessionTable::Admit(const StoredSession& stored) {
  EntryPtr replaced;  // Freed outside the lock.
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(stored.info.key);
  // A shared store may have gone back to an earlier session of that name, by being restored from a backup.
  const auto stands = [&](int64_t id) { return options_.store->shared() ? id == stored.id : id >= stored.id; };
  if (found != entries_.end() && (found->second->in_memory || stands(found->second->durable->id()))) {
    const EntryPtr& known = found->second;
    if (known->durable && known->durable->id() == stored.id) known->durable->Expect(stored.version);
    return Entry::Use(known);
  }
  Tenant& tenant = TenantNamed(stored.info.key.tenant);
  const auto entry = std::make_shared<Entry>(options_.clock());
  entry->durable = std::make_unique<DurableSession>(stored, tenant, engine_, *options_.store);
  replaced = std::exchange(entries_[stored.info.key], entry);
  return Entry::Use(entry);
}

SessionTable::EntryPtr SessionTable::Add(const SessionKey& key, const SessionOptions& options,
                                         std::string_view request_id, const Cancellation& cancellation) {
  const CancellableMutex::Lock creating(creating_, cancellation);
  if (Find(key, cancellation)) return nullptr;
  const SessionInfo info{key, options, std::string(request_id), {.generation = FirstGeneration()}};
  Tenant& tenant = TenantNamed(key.tenant);
  Tenant::Claim claim(tenant);
  if (key.name != kDefaultSession) claim.Grow({.sessions = 1}, cancellation);
  if (options_.store != nullptr && !options.ephemeral) {
    const auto lease = options.idle_timeout ? std::optional(LeaseFor(*options.idle_timeout)) : std::nullopt;
    const std::optional<StoredSession> stored = options_.store->Create(info, lease, cancellation);
    return stored ? Admit(*stored) : nullptr;
  }
  const auto entry = std::make_shared<Entry>(options_.clock());
  entry->in_memory = std::make_unique<MemorySession>(info, tenant, engine_, options_.clock);
  const std::lock_guard lock(mutex_);
  return Entry::Use(entries_[key] = entry);
}

SessionTable::EntryPtr SessionTable::FindOrFail(const SessionKey& key, const Cancellation& cancellation) {
  EntryPtr entry = Find(key, cancellation);
  while (!entry && key.name == kDefaultSession) {
    entry = Add(key, {}, "", cancellation);
    if (!entry) entry = Find(key, cancellation);
  }
  if (entry) return entry;
  throw NotFound(
      "there is no session {}; it may have been deleted or expired, or be ephemeral and belong to another server or to "
      "one that has restarted. CreateSession makes a new one",
      Quoted(key.name));
}

SessionInfo SessionTable::InfoOf(const Entry& entry, const Cancellation& cancellation) const {
  if (entry.durable && !entry.durable->is_current()) {
    if (const auto stored = options_.store->Find(entry.session().key(), cancellation)) return stored->info;
  }
  return entry.session().InfoOf(*entry.session().Read(0, cancellation));
}

SessionInfo SessionTable::Create(SessionKey key, const SessionOptions& options, std::string_view request_id,
                                 const Cancellation& cancellation) {
  CheckSessionName(key.name);
  CheckRequestId(request_id);
  if (key.name.empty()) key.name = GenerateName(request_id);
  if (key.name != kDefaultSession) {
    FindOrFail({key.tenant, std::string(kDefaultSession)},
               cancellation);  // So that it always counts towards the limit.
    if (const EntryPtr added = Add(key, options, request_id, cancellation)) return InfoOf(*added, cancellation);
    if (const EntryPtr taken = request_id.empty() ? nullptr : Find(key, cancellation)) {
      if (SessionInfo info = InfoOf(*taken, cancellation); info.request_id == request_id) return info;
    }
  }
  throw AlreadyExists("the session {} exists already; use it, delete it, or choose another name", Quoted(key.name));
}

std::shared_ptr<Session> SessionTable::Acquire(SessionKey key, const Cancellation& cancellation) {
  if (key.name.empty()) key.name = kDefaultSession;
  const EntryPtr entry = FindOrFail(key, cancellation);
  try {
    RenewLease(*entry, cancellation);
  } catch (const Error&) {
    cancellation.Check();  // Any other failure is for Tend to meet again, and need not fail a call that only reads.
  }
  return {&entry->session(), [this, entry](Session*) { entry->last_used = options_.clock(); }};
}

void SessionTable::Delete(const SessionKey& key, uint64_t generation, const Cancellation& cancellation) {
  if (key.name.empty() || key.name == kDefaultSession) {
    throw InvalidArgument("the session 'default' cannot be deleted; clear it instead");
  }
  const EntryPtr entry = FindOrFail(key, cancellation);
  CheckGeneration(key, generation, InfoOf(*entry, cancellation).summary.generation);
  Drop(entry, cancellation);
}

void SessionTable::Drop(const EntryPtr& entry, const Cancellation& cancellation) {
  if (entry->durable) options_.store->Delete(entry->durable->id(), cancellation);
  entry->session().Close();
  Forget(*entry);
}

void SessionTable::Forget(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(entry.session().key());
  if (found != entries_.end() && found->second.get() == &entry) entries_.erase(found);
}

std::vector<SessionInfo> SessionTable::List(const SessionKey& after, int64_t count, const Cancellation& cancellation) {
  FindOrFail({after.tenant, std::string(kDefaultSession)}, cancellation);
  std::vector<SessionInfo> sessions;
  for (SessionKey last = after; options_.store != nullptr && std::ssize(sessions) < count;) {
    std::vector<StoredSession> page = options_.store->List(last, count, cancellation);
    const std::lock_guard lock(mutex_);
    for (StoredSession& stored : page) {
      last = stored.info.key;
      const auto known = entries_.find(last);
      if (known == entries_.end() || (known->second->durable && !HasExpired(*known->second))) {
        sessions.push_back(std::move(stored.info));
      }
    }
    if (std::ssize(page) < count) break;
  }

  const std::lock_guard lock(mutex_);
  int64_t room = count;
  for (auto next = entries_.upper_bound(after); next != entries_.end() && next->first.tenant == after.tenant; ++next) {
    const Entry& entry = *next->second;
    if (entry.durable || HasExpired(entry)) continue;
    sessions.push_back(entry.in_memory->InfoOf(*entry.in_memory->cached()));
    if (--room == 0) break;
  }
  std::ranges::sort(sessions, {}, &SessionInfo::key);
  sessions.resize(std::min(std::ssize(sessions), count));
  return sessions;
}

std::vector<SessionTable::EntryPtr> SessionTable::AllEntries() const {
  std::vector<EntryPtr> all;
  const std::lock_guard lock(mutex_);
  all.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) all.push_back(entry);
  return all;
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

void SessionTable::Tend(const Cancellation& cancellation) {
  std::exception_ptr failure;
  for (const EntryPtr& entry : AllEntries()) {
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

SessionTable::Totals SessionTable::totals() const {
  Totals totals;
  for (const EntryPtr& entry : AllEntries()) {
    ++totals.sessions;
    const std::shared_ptr<const State> state = entry->session().cached();
    if (!state) continue;
    totals.variables += state->variable_count;
    totals.variable_bytes += state->variable_bytes;
  }
  return totals;
}

}  // namespace tensord::core
