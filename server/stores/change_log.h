#pragma once

#include <cstdint>

#include "core/session/store.h"
#include "server/stores/database.h"

// Which records the recent commits to a shared database changed, so that another server need read only those.
namespace tensord::server {

// `commit` makes `version`.
void LogChanges(Transaction& transaction, std::int64_t session, const core::Commit& commit, std::int64_t version);

// Whether the log has all that has changed since an earlier version.
bool LogReachesBackTo(Transaction& transaction, std::int64_t session, std::int64_t version);

// Forgets the commits of all sessions up to that version.
void TrimLog(Transaction& transaction, std::int64_t version);

}  // namespace tensord::server
