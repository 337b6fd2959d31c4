#pragma once

#include <memory>
#include <string>

#include "server/stores/database.h"

namespace tensord::server {

inline constexpr int kFewestPostgresConnections = 4;

// A shared database, which is reached only when it is used, and given the store's tables then if it lacks them.
std::unique_ptr<Database> OpenPostgres(const std::string& url, int most_connections);

}  // namespace tensord::server
