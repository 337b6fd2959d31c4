#pragma once

#include <string>

#include "server/stores/postgres_connection.h"

// What a new connection needs before the store can use it.
namespace tensord::server {

// For a connection to `url` that has been greeted. Throws core::Error(kFailedPrecondition) if a pooler shares the
// database's connection with others, or changes it between transactions.
void RequireSessionMode(PostgresConnection& connection, const std::string& url);

// Gives the connection its settings, and the database the tables of this format. Throws what CheckFormat does.
void SetUpForStore(PostgresConnection& connection);

}  // namespace tensord::server
