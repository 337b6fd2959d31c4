#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/cancellable_mutex.h"
#include "core/base/clock.h"
#include "core/base/function_ref.h"
#include "core/runtime/engine.h"
#include "core/session/lifecycle_receipts.h"
#include "core/session/session.h"
#include "core/session/store.h"

namespace tensord::core {

struct SessionEntry;

struct SessionTableOptions {
  Store* store = nullptr;  // Borrowed. Without one, every session is in memory alone.
  // A durable session that is idle for this long leaves memory.
  Duration unload_after = std::chrono::minutes(10);
  TenantLimits limits;
  Clock clock = Now;
};

// Finds sessions, in memory or in the store, and deletes those left idle past their timeout. Any thread may call any
// method. An empty name means the tenant's session `default`, which always exists.
class SessionTable {
 public:
  // Of the sessions in memory.
  struct Totals {
    int64_t sessions = 0;
    int64_t variables = 0;
    int64_t variable_bytes = 0;
  };

  // Borrows `engine`. Both must outlive every session that the table hands out.
  explicit SessionTable(Engine& engine, SessionTableOptions options = {});

  // Here an empty name is generated. Throws Error(kAlreadyExists) if it is taken, unless by the same request id.
  // A repeat of a request id, in this and in Clear and Delete, changes nothing, whatever has become of the session.
  SessionInfo Create(SessionKey key, const SessionOptions& options, std::string_view request_id,
                     const Cancellation& cancellation);

  // The session counts as in use until the pointer is dropped, and one deleted meanwhile is freed then.
  // Throws Error(kNotFound) if it is unknown, deleted or expired.
  std::shared_ptr<Session> Acquire(SessionKey key, const Cancellation& cancellation);

  // Runs `clear`, which clears the session and gives its new generation, and gives that.
  uint64_t Clear(SessionKey key, std::string_view request_id, const Cancellation& cancellation,
                 FunctionRef<uint64_t()> clear);
  void Delete(const SessionKey& key, uint64_t generation, std::string_view request_id,
              const Cancellation& cancellation);

  // Up to `count` of a tenant's sessions whose names come after that of `after`, in order. Does not load them, or count
  // as using them.
  std::vector<SessionInfo> List(const SessionKey& after, int64_t count, const Cancellation& cancellation);

  // Deletes what has expired, unloads what is idle, and renews the leases of what is in use. Call it several times a
  // second. If the store fails, it still does all that it can without, and then throws.
  void Tend(const Cancellation& cancellation);

  // Unloads idle durable sessions that are charged to `budget`, the longest idle first, until `bytes` are free. Says
  // whether there was any. It is a MemoryBudget::Reclaimer.
  bool UnloadIdle(const MemoryBudget& budget, int64_t bytes);

  Totals totals() const;
  MemoryBudget& memory() const { return engine_.memory(); }
  // A part of that, which the budgets of the tenant's sessions are parts of. It lasts as long as the table.
  MemoryBudget& TenantMemory(const std::string& tenant) { return TenantNamed(tenant).memory(); }

 private:
  using Entry = SessionEntry;
  using EntryPtr = std::shared_ptr<Entry>;

  Tenant& TenantNamed(const std::string& name);

  // The session's entry, checked against the store if need be, or null. It counts as in use until it is dropped.
  EntryPtr Find(const SessionKey& key, const Cancellation& cancellation);
  EntryPtr FindOrFail(const SessionKey& key, const Cancellation& cancellation);
  // Null if the name is taken, or the request has been applied before.
  EntryPtr Add(const SessionKey& key, const SessionOptions& options, std::string_view request_id,
               const Cancellation& cancellation);
  EntryPtr Admit(const StoredSession& stored);
  SessionInfo InfoOf(const Entry& entry, const Cancellation& cancellation) const;

  // Takes it out of the store and of memory.
  void Drop(const EntryPtr& entry, const Cancellation& cancellation, std::string_view request_id = {});
  // Takes it out of memory, if it is still there.
  void Forget(const Entry& entry);
  std::vector<EntryPtr> AllEntries() const;

  // These, and Tend, are in session_upkeep.cc.
  static Duration LeaseFor(Duration timeout);
  void TendEntry(const EntryPtr& entry, const Cancellation& cancellation);
  void RenewLease(Entry& entry, const Cancellation& cancellation) const;
  // For a session whose lease has ended: whether it has been used since, and is to get a new one.
  bool Reprieve(const StoredSession& stored);
  bool HasExpired(const Entry& entry) const;
  // Whether an idle session of a shared store is found to have expired, or been deleted or cleared by another server.
  bool IsObsolete(Entry& entry, const Cancellation& cancellation) const;

  Engine& engine_;
  const SessionTableOptions options_;
  LifecycleReceipts receipts_;
  std::mutex tenants_mutex_;
  std::map<std::string, Tenant> tenants_;
  CancellableMutex creating_;  // Keeps a name from being taken in memory and in the store at once.
  mutable std::mutex mutex_;   // Never held while the store works.
  std::map<SessionKey, EntryPtr> entries_;
};

}  // namespace tensord::core
