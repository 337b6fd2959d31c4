#include "server/stores/sql_sessions.h"

#include <chrono>
#include <map>
#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "server/stores/failures.h"
#include "server/stores/row_checksum.h"

namespace tensord::server {
namespace {

using std::int64_t;

#define TENSORD_SESSION_COLUMNS                                                                                 \
  "SELECT s.id, version, s.tenant, s.name, request_id, idle_timeout, lease_end, generation, names, variables, " \
  "variable_bytes, files, file_bytes, stored_bytes, row_count, digest, lasting_digest, s.checksum"
#define TENSORD_SESSIONS TENSORD_SESSION_COLUMNS " FROM sessions s "
// One statement reads both rows, since another server may make or delete them between two.
#define TENSORD_ROSTER \
  TENSORD_SESSION_COLUMNS ", r.id, r.tenant, r.name, r.checksum FROM roster r LEFT JOIN sessions s ON s.id = r.id "

constexpr int kChecksumColumn = 17;

int64_t Signed(std::uint64_t number) { return static_cast<int64_t>(number); }
SqlValue OrNull(std::optional<int64_t> number) { return number ? SqlValue(*number) : SqlValue(); }

SqlValue TimeoutOf(const core::SessionInfo& info) {
  const std::optional<core::Duration>& timeout = info.options.idle_timeout;
  return timeout ? SqlValue(std::chrono::nanoseconds(*timeout).count()) : SqlValue();
}

// The lease's end is added, so that a renewal can keep the checksum in step, whether it is right or wrong.
int64_t SessionChecksum(const SessionRow& row) {
  const core::SessionInfo& info = row.session.info;
  const core::Summary& summary = info.summary;
  const std::uint64_t checksum =
      RowChecksum({row.session.id, row.session.version, info.key.tenant, info.key.name, info.request_id,
                   TimeoutOf(info), int64_t{row.lease_end.has_value()}, Signed(summary.generation), summary.names,
                   summary.variables, summary.variable_bytes, summary.files, summary.file_bytes, summary.stored_bytes,
                   Signed(row.tally.rows), Signed(row.tally.digest), Signed(row.tally.lasting_digest)});
  return Signed(checksum + row.lease_end.value_or(0));
}

int64_t RosterChecksum(const core::StoredSession& session) {
  return RowChecksum({session.id, session.info.key.tenant, session.info.key.name});
}

SessionRow DecodeSessionRow(const Row& row) {
  const auto unsigned_at = [&](int column) { return static_cast<std::uint64_t>(row.Integer(column)); };
  core::SessionInfo info{.key = {std::string(row.Bytes(2)), std::string(row.Bytes(3))},
                         .request_id = std::string(row.Bytes(4)),
                         .summary = {unsigned_at(7), row.Integer(8), row.Integer(9), row.Integer(10), row.Integer(11),
                                     row.Integer(12), row.Integer(13)}};
  if (!row.IsNull(5)) info.options.idle_timeout = std::chrono::nanoseconds(row.Integer(5));
  SessionRow decoded{.session = {std::move(info), row.Integer(0), row.Integer(1)},
                     .tally = {unsigned_at(14), unsigned_at(15), unsigned_at(16)}};
  if (!row.IsNull(6)) decoded.lease_end = row.Integer(6);
  return decoded;
}

// For a row of TENSORD_SESSIONS.
std::optional<SessionRow> IfIntact(const Row& row) {
  SessionRow decoded = DecodeSessionRow(row);
  if (row.IsNull(kChecksumColumn) || SessionChecksum(decoded) != row.Integer(kChecksumColumn)) return std::nullopt;
  return decoded;
}

// For a row of TENSORD_ROSTER.
std::optional<SessionRow> AsRosterHasIt(const Row& row) {
  constexpr int kFirst = kChecksumColumn + 1;
  core::StoredSession listed{.id = row.Integer(kFirst), .version = core::StoredSession::kDamaged};
  listed.info.key = {std::string(row.Bytes(kFirst + 1)), std::string(row.Bytes(kFirst + 2))};
  if (RosterChecksum(listed) != row.Integer(kFirst + 3)) return std::nullopt;
  std::optional<SessionRow> own = IfIntact(row);
  if (own && own->session.id == listed.id) return own;
  return SessionRow{.session = std::move(listed)};
}

// A damaged index may lead to the sound row of another session, which `is_wanted` tells.
std::optional<SessionRow> FindInEither(Transaction& transaction, const char* in_sessions, const char* in_roster,
                                       SqlValues values,
                                       core::FunctionRef<bool(const core::StoredSession&)> is_wanted) {
  bool has_trace = false;
  std::optional<SessionRow> found;
  const auto consider = [&](std::optional<SessionRow> row) {
    has_trace = true;
    if (row && is_wanted(row->session)) found = std::move(row);
  };
  transaction.Query(in_sessions, values, [&](const Row& row) { consider(IfIntact(row)); });
  if (!found) transaction.Query(in_roster, values, [&](const Row& row) { consider(AsRosterHasIt(row)); });
  if (has_trace && !found) {
    FailStore(core::DataLoss("the store's list of sessions is damaged where it has this one; restore from a backup"));
  }
  return found;
}

}  // namespace

void FailDamagedRow(const SessionRow& row) {
  FailStore(
      core::DataLoss("the store's entry for the session {} is missing or damaged; restore from a backup, or clear or "
                     "delete the session",
                     core::Quoted(row.session.info.key.name)));
}

std::optional<SessionRow> FindSessionRow(Transaction& transaction, const core::SessionKey& key) {
  return FindInEither(transaction, TENSORD_SESSIONS "WHERE tenant = $1 AND name = $2",
                      TENSORD_ROSTER "WHERE r.tenant = $1 AND r.name = $2", {key.tenant, key.name},
                      [&](const core::StoredSession& session) { return session.info.key == key; });
}

std::optional<SessionRow> FindSessionRow(Transaction& transaction, int64_t id) {
  return FindInEither(transaction, TENSORD_SESSIONS "WHERE id = $1", TENSORD_ROSTER "WHERE r.id = $1", {id},
                      [&](const core::StoredSession& session) { return session.id == id; });
}

// Each table stands in for what the other has lost.
std::vector<SessionRow> ListSessionRows(Transaction& transaction, const core::SessionKey& after, int64_t count) {
  std::map<std::string, SessionRow> by_name;
  const auto add = [&](std::optional<SessionRow> row) {
    if (!row || row->session.info.key.tenant != after.tenant || row->session.info.key.name <= after.name) return;
    const std::string name = row->session.info.key.name;
    by_name.try_emplace(name, *std::move(row));
  };
  // With one more from each, a row that is left out does not make the page look like the last.
  const SqlValues page{after.tenant, after.name, count + 1};
  transaction.Query(TENSORD_SESSIONS "WHERE tenant = $1 AND name > $2 ORDER BY name LIMIT $3", page,
                    [&](const Row& row) { add(IfIntact(row)); });
  transaction.Query(TENSORD_ROSTER "WHERE r.tenant = $1 AND r.name > $2 ORDER BY r.name LIMIT $3", page,
                    [&](const Row& row) { add(AsRosterHasIt(row)); });
  std::vector<SessionRow> rows;
  for (auto& [name, row] : by_name) {
    if (std::ssize(rows) == count) break;
    if (row.damaged()) FailDamagedRow(row);
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<SessionRow> SomeEndedSessionRows(Transaction& transaction, int64_t now) {
  std::vector<SessionRow> rows;
  transaction.Query(TENSORD_SESSIONS "WHERE lease_end <= $1 LIMIT 1000", {now}, [&](const Row& row) {
    if (std::optional<SessionRow> intact = IfIntact(row)) rows.push_back(*std::move(intact));
  });
  return rows;
}

void VisitSessionRows(Transaction& transaction, std::string_view tenant,
                      core::FunctionRef<void(const SessionRow&)> visit) {
  transaction.Query(TENSORD_SESSIONS "WHERE tenant = $1", {tenant}, [&](const Row& row) {
    if (const std::optional<SessionRow> intact = IfIntact(row)) visit(*intact);
  });
}

std::vector<SessionRow> UncheckedSessionRows(Transaction& transaction) {
  std::vector<SessionRow> rows;
  transaction.Query(TENSORD_SESSIONS, {}, [&](const Row& row) { rows.push_back(DecodeSessionRow(row)); });
  return rows;
}

bool InsertSessionRow(Transaction& transaction, SessionRow& row) {
  const core::SessionInfo& info = row.session.info;
  const std::optional<int64_t> id = transaction.QueryInteger(
      "INSERT INTO sessions (tenant, name, request_id, idle_timeout, lease_end, generation) "
      "VALUES ($1, $2, $3, $4, $5, 0) ON CONFLICT DO NOTHING RETURNING id",
      {info.key.tenant, info.key.name, info.request_id, TimeoutOf(info), OrNull(row.lease_end)});
  if (!id) return false;
  row.session.id = *id;
  UpdateSessionRow(transaction, row);
  return AddToRoster(transaction, row.session);
}

bool AddToRoster(Transaction& transaction, const core::StoredSession& session) {
  return transaction
      .QueryInteger("INSERT INTO roster VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING id",
                    {session.id, session.info.key.tenant, session.info.key.name, RosterChecksum(session)})
      .has_value();
}

void LockSessionRow(Transaction& transaction, int64_t id) {
  transaction.Execute("SELECT FROM sessions WHERE id = $1 FOR UPDATE", {id});
}

void UpdateSessionRow(Transaction& transaction, const SessionRow& row) {
  const core::Summary& summary = row.session.info.summary;
  transaction.Execute(
      "UPDATE sessions SET version = $2, generation = $3, names = $4, variables = $5, variable_bytes = $6, files = $7, "
      "file_bytes = $8, stored_bytes = $9, row_count = $10, digest = $11, lasting_digest = $12, checksum = $13 "
      "WHERE id = $1",
      {row.session.id, row.session.version, Signed(summary.generation), summary.names, summary.variables,
       summary.variable_bytes, summary.files, summary.file_bytes, summary.stored_bytes, Signed(row.tally.rows),
       Signed(row.tally.digest), Signed(row.tally.lasting_digest), SessionChecksum(row)});
}

void ReplaceSessionRow(Transaction& transaction, const SessionRow& row) {
  const core::SessionInfo& info = row.session.info;
  transaction.Execute("DELETE FROM sessions WHERE id = $1", {row.session.id});
  transaction.Execute("DELETE FROM sessions WHERE tenant = $1 AND name = $2", {info.key.tenant, info.key.name});
  transaction.Execute(
      "INSERT INTO sessions (id, tenant, name, request_id, idle_timeout, lease_end, generation) "
      "VALUES ($1, $2, $3, $4, $5, $6, 0)",
      {row.session.id, info.key.tenant, info.key.name, info.request_id, TimeoutOf(info), OrNull(row.lease_end)});
  UpdateSessionRow(transaction, row);
}

void ExtendLease(Transaction& transaction, int64_t id, int64_t end) {
  transaction.Execute(
      "UPDATE sessions SET checksum = checksum - lease_end + $2, lease_end = $2 WHERE id = $1 AND lease_end < $2",
      {id, end});
}

// By both keys, since either may be what is damaged.
void DeleteSessionRow(Transaction& transaction, const core::StoredSession& session) {
  const SqlValues name{session.info.key.tenant, session.info.key.name};
  transaction.Execute("DELETE FROM sessions WHERE id = $1", {session.id});
  transaction.Execute("DELETE FROM sessions WHERE tenant = $1 AND name = $2", name);
  transaction.Execute("DELETE FROM roster WHERE id = $1", {session.id});
  transaction.Execute("DELETE FROM roster WHERE tenant = $1 AND name = $2", name);
}

}  // namespace tensord::server
