#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/session/store.h"
#include "server/stores/database.h"
#include "server/stores/tally.h"

// A session has a row in `sessions` and one in `roster`, each with a checksum, so that a row which is lost or cannot be
// found is not taken for a session that never was. Times are milliseconds since 1970.
namespace tensord::server {

struct SessionRow {
  // Then it is known from the roster alone.
  bool damaged() const { return session.version == core::StoredSession::kDamaged; }
  bool HasEnded(std::int64_t now) const { return lease_end && *lease_end <= now; }

  core::StoredSession session;
  std::optional<std::int64_t> lease_end;
  Tally tally;  // Of all its records.
};

[[noreturn]] void FailDamagedRow(const SessionRow& row);

// These give a session whose lease has ended too. They throw core::Error(kDataLoss) if both its rows are damaged.
std::optional<SessionRow> FindSessionRow(Transaction& transaction, const core::SessionKey& key);
std::optional<SessionRow> FindSessionRow(Transaction& transaction, std::int64_t id);
// As Store::List. Throws core::Error(kDataLoss) for one that is damaged.
std::vector<SessionRow> ListSessionRows(Transaction& transaction, const core::SessionKey& after, std::int64_t count);

// These leave out what is damaged.
std::vector<SessionRow> SomeEndedSessionRows(Transaction& transaction, std::int64_t now);
void VisitSessionRows(Transaction& transaction, std::string_view tenant,
                      core::FunctionRef<void(const SessionRow&)> visit);

// For a migration, before any has a checksum.
std::vector<SessionRow> UncheckedSessionRows(Transaction& transaction);

// Gives `row` an id and both its rows. Returns false if the name is taken; do not commit then.
bool InsertSessionRow(Transaction& transaction, SessionRow& row);
// Returns false if the name is taken.
bool AddToRoster(Transaction& transaction, const core::StoredSession& session);
// Only for a shared database. It holds off whoever would change or delete the row.
void LockSessionRow(Transaction& transaction, std::int64_t id);
// All but what a session is created with.
void UpdateSessionRow(Transaction& transaction, const SessionRow& row);
// In place of one that is lost or damaged.
void ReplaceSessionRow(Transaction& transaction, const SessionRow& row);
void ExtendLease(Transaction& transaction, std::int64_t id, std::int64_t end);
void DeleteSessionRow(Transaction& transaction, const core::StoredSession& session);

}  // namespace tensord::server
