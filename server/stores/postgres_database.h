#pragma once

#include <memory>
#include <string>

#include "server/stores/database.h"

namespace tensord::server {

inline constexpr int kFewestPostgresConnections = 4;

// A shared database, which may be away. It is given the store's tables when it is first used, if it lacks them. Throws
// core::Error(kFailedPrecondition) if the URL leads to a pooler that is not in session mode.
std::unique_ptr<Database> OpenPostgres(const std::string& url, int most_connections);

}  // namespace tensord::server
