#include "core/session/session_table.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/base/error.h"
#include "core/base/random_bits.h"
#include "core/base/text.h"
#include "core/session/session_entry.h"

namespace tensord::core {
namespace {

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

[[noreturn]] void FailNoSession(const SessionKey& key) {
  throw NotFound(
      "there is no session {}; it may have been deleted or expired, or be ephemeral and belong to another server or to "
      "one that has restarted. CreateSession makes a new one",
      Quoted(key.name));
}

}  // namespace

SessionTable::SessionTable(Engine& engine, SessionTableOptions options)
    : engine_(engine), options_(std::move(options)), receipts_(options_.store, options_.clock) {}

Tenant& SessionTable::TenantNamed(const std::string& name) {
  const std::lock_guard lock(tenants_mutex_);
  return tenants_.try_emplace(name, name, options_.limits, memory(), options_.store).first->second;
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
  // Not in the store: once the session has gone with its server, a repeat should make it again.
  receipts_.Remember({LifecycleRequest::Kind::kCreate, key, info.request_id}, info.summary.generation);
  const std::lock_guard lock(mutex_);
  return Entry::Use(entries_[key] = entry);
}

SessionTable::EntryPtr SessionTable::FindOrFail(const SessionKey& key, const Cancellation& cancellation) {
  EntryPtr entry = Find(key, cancellation);
  if (entry) return entry;
  if (key.name != kDefaultSession) FailNoSession(key);
  entry = Add(key, {}, "", cancellation);
  if (!entry) entry = Find(key, cancellation);
  if (!entry) throw DataLoss("the store has the session 'default' but cannot find it; restore from a backup");
  return entry;
}

SessionInfo SessionTable::InfoOf(const Entry& entry, const Cancellation& cancellation) const {
  if (entry.durable && !entry.durable->is_current()) {
    const std::optional<StoredSession> stored = options_.store->Find(entry.session().key(), cancellation);
    if (stored && stored->version != StoredSession::kDamaged) return stored->info;
  }
  return entry.session().InfoOf(*entry.session().Read(0, cancellation));
}

SessionInfo SessionTable::Create(SessionKey key, const SessionOptions& options, std::string_view request_id,
                                 const Cancellation& cancellation) {
  CheckSessionName(key.name);
  CheckRequestId(request_id);
  if (key.name.empty()) key.name = GenerateName(request_id);
  if (key.name != kDefaultSession) {
    // So that the default session always counts towards the limit.
    FindOrFail({key.tenant, std::string(kDefaultSession)}, cancellation);
    const LifecycleRequest request{LifecycleRequest::Kind::kCreate, key, std::string(request_id)};
    std::optional<uint64_t> made = receipts_.Recall(request, /*needs_store=*/true, cancellation);
    if (const EntryPtr added = made ? nullptr : Add(key, options, request_id, cancellation)) {
      return InfoOf(*added, cancellation);
    }
    if (!made) made = receipts_.Recall(request, /*needs_store=*/true, cancellation);
    if (made) return {key, options, request.id, {.generation = *made}};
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

uint64_t SessionTable::Clear(SessionKey key, std::string_view request_id, const Cancellation& cancellation,
                             FunctionRef<uint64_t()> clear) {
  CheckRequestId(request_id);
  if (key.name.empty()) key.name = kDefaultSession;
  const LifecycleRequest request{LifecycleRequest::Kind::kClear, std::move(key), std::string(request_id)};
  // The session's own receipt, which its commit keeps, answers for as long as the session lasts.
  if (request.key.name == kDefaultSession) return clear();
  if (const auto generation = receipts_.Recall(request, /*needs_store=*/false, cancellation)) return *generation;
  const uint64_t generation = clear();
  receipts_.Remember(request, generation);
  receipts_.TellStore(request, generation, cancellation);
  return generation;
}

void SessionTable::Delete(const SessionKey& key, uint64_t generation, std::string_view request_id,
                          const Cancellation& cancellation) {
  if (key.name.empty() || key.name == kDefaultSession) {
    throw InvalidArgument("the session 'default' cannot be deleted; clear it instead");
  }
  CheckRequestId(request_id);
  constexpr uint64_t kFoundNone = 1;  // A deletion is otherwise remembered with 0, since it makes no generation.
  const LifecycleRequest request{LifecycleRequest::Kind::kDelete, key, std::string(request_id)};
  // In this order: if the session was made after an earlier attempt, that one is remembered by now.
  const EntryPtr entry = Find(key, cancellation);
  const std::optional<uint64_t> earlier =
      receipts_.Recall(request, /*needs_store=*/!entry || entry->durable, cancellation);
  if (earlier == kFoundNone) FailNoSession(key);
  if (earlier) return;
  if (!entry) {
    receipts_.Remember(request, kFoundNone);
    receipts_.TellStore(request, kFoundNone, cancellation);
    FailNoSession(key);
  }
  if (generation != 0) CheckGeneration(key, generation, InfoOf(*entry, cancellation).summary.generation);
  if (entry->durable) return Drop(entry, cancellation, request_id);
  receipts_.Remember(request, 0);
  Drop(entry, cancellation);
  receipts_.TellStore(request, 0, cancellation);
}

void SessionTable::Drop(const EntryPtr& entry, const Cancellation& cancellation, std::string_view request_id) {
  if (entry->durable) options_.store->Delete(entry->durable->id(), request_id, cancellation);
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
