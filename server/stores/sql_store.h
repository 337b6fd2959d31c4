#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "core/session/store.h"
#include "server/stores/database.h"

namespace tensord::server {

struct SqlStoreOptions {
  // For each tenant. A shared store checks it as it commits, since no server knows what the others are about to add.
  core::Holdings most{INT64_MAX, INT64_MAX, INT64_MAX};
  // Leases and receipts outlive the server, so they go by the calendar. Tests pass their own.
  std::function<std::chrono::system_clock::time_point()> clock = std::chrono::system_clock::now;
};

// The store whose tables schema.h describes.
std::unique_ptr<core::Store> MakeSqlStore(std::unique_ptr<Database> database, SqlStoreOptions options = {});

// Does now what a store in a shared database does when it is first used: it finishes a migration, and mends the
// tenants' sums.
void PrepareSqlStore(Database& database);

}  // namespace tensord::server
