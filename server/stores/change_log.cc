#include "server/stores/change_log.h"

#include <string_view>

#include "server/stores/schema.h"

namespace tensord::server {
namespace {

// Each commit has a row of one of these kinds, which no record has.
constexpr std::int64_t kChangesSome = -1;
constexpr std::int64_t kReplacesAll = -2;

}  // namespace

void LogChanges(Transaction& transaction, std::int64_t session, const core::Commit& commit, std::int64_t version) {
  const auto log = [&](std::int64_t kind, std::string_view key) {
    transaction.Execute("INSERT INTO changes VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                        {session, commit.base_version, kind, key, version});
  };
  if (commit.replaces_all) return log(kReplacesAll, "");
  log(kChangesSome, "");
  for (const core::Record& record : commit.records) log(record.kind, record.key);
}

bool LogReachesBackTo(Transaction& transaction, std::int64_t session, std::int64_t version) {
  return transaction
      .QueryInteger(
          "SELECT version FROM changes WHERE session = $1 AND base_version = $2 AND kind = $3 "
          "AND NOT EXISTS (SELECT FROM changes WHERE session = $1 AND base_version > $2 AND kind = $4)",
          {session, version, kChangesSome, kReplacesAll})
      .has_value();
}

// Two servers that did this at once could deadlock.
void TrimLog(Transaction& transaction, std::int64_t version) {
  transaction.Execute("DELETE FROM changes WHERE version <= $1 AND (SELECT pg_try_advisory_xact_lock($2::int, 0))",
                      {version, kTrimLock});
}

}  // namespace tensord::server
