#pragma once

#include <cstdint>
#include <span>

#include "core/session/store.h"
#include "server/stores/database.h"
#include "server/stores/sql_sessions.h"

// Which records the recent commits to a shared database changed, so that another server need read only those.
namespace tensord::server {

// `commit` takes the session from `before` to `version`. `replaced` has the earlier tally of each of its records.
void LogChanges(Transaction& transaction, const SessionRow& before, const core::Commit& commit,
                std::span<const Tally> replaced, std::int64_t version);

// Whether the records that the log lists after an earlier version make up the whole difference from that to `latest`.
// So it is false too if a row of the log is lost, or one of those records.
bool LogReachesBackTo(Transaction& transaction, const SessionRow& latest, std::int64_t version);

// Forgets the commits of all sessions up to that version.
void TrimLog(Transaction& transaction, std::int64_t version);

}  // namespace tensord::server
