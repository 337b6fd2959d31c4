#include "server/stores/change_log.h"

#include <optional>
#include <string_view>

#include "server/stores/schema.h"
#include "server/stores/sql_records.h"

namespace tensord::server {
namespace {

// Each commit has a row of one of these kinds, which no record has.
constexpr std::int64_t kChangesSome = -1;
constexpr std::int64_t kReplacesAll = -2;

// In such a row it takes the place of a record's digest.
std::uint64_t DigestOfSession(const SessionRow& row) { return row.tally.digest + row.session.info.summary.generation; }

}  // namespace

void LogChanges(Transaction& transaction, const SessionRow& before, const core::Commit& commit,
                std::span<const Tally> replaced, std::int64_t version) {
  const auto log = [&](std::int64_t kind, std::string_view key, std::uint64_t digest) {
    transaction.Execute(
        "INSERT INTO changes VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
        {before.session.id, commit.base_version, kind, key, version, static_cast<std::int64_t>(digest)});
  };
  log(commit.replaces_all ? kReplacesAll : kChangesSome, "", DigestOfSession(before));
  if (commit.replaces_all) return;
  for (std::size_t i = 0; i < replaced.size(); ++i) {
    log(commit.records[i].kind, commit.records[i].key, replaced[i].digest);
  }
}

bool LogReachesBackTo(Transaction& transaction, const SessionRow& latest, std::int64_t version) {
  const std::int64_t session = latest.session.id;
  const std::optional<std::int64_t> start = transaction.QueryInteger(
      "SELECT digest_before FROM changes WHERE session = $1 AND base_version = $2 AND kind = $3 "
      "AND NOT EXISTS (SELECT FROM changes WHERE session = $1 AND base_version > $2 AND kind = $4)",
      {session, version, kChangesSome, kReplacesAll});
  if (!start) return false;
  auto unchanged = static_cast<std::uint64_t>(*start);
  transaction.QueryLater(
      "SELECT DISTINCT ON (kind, key) digest_before FROM changes WHERE session = $1 AND base_version >= $2 "
      "AND kind >= 0 ORDER BY kind, key, base_version",
      {session, version}, [&](const Row& row) { unchanged -= row.Integer(0); });
  const Tally changed = TallyRecordsSince(transaction, session, version);
  return unchanged + changed.digest == DigestOfSession(latest);
}

// Two servers that did this at once could deadlock.
void TrimLog(Transaction& transaction, std::int64_t version) {
  transaction.Execute("DELETE FROM changes WHERE version <= $1 AND (SELECT pg_try_advisory_xact_lock($2::int, 0))",
                      {version, kTrimLock});
}

}  // namespace tensord::server
