#include "server/config/store_choice.h"

#include <filesystem>

#include "core/base/error.h"
#include "server/monitoring/log.h"
#include "server/stores/postgres_database.h"
#include "server/stores/postgres_url.h"
#include "server/stores/sql_store.h"
#include "server/stores/sqlite_database.h"
#include "server/stores/store_import.h"

namespace tensord::server {

std::unique_ptr<core::Store> OpenStore(const Options& options) {
  if (options.store == "memory") {
    Log(LogLevel::kInfo, "keeping sessions in memory, until the server stops");
    return nullptr;
  }
  if (IsPostgresUrl(options.store)) {
    Log(LogLevel::kInfo, "keeping sessions in PostgreSQL, at {}", DescribePostgresUrl(options.store));
    return MakeSqlStore(OpenPostgres(options.store, options.store_connections), {.most = options.most_holdings});
  }
  std::unique_ptr<core::Store> store = MakeSqlStore(OpenSqlite(options.data_dir));
  Log(LogLevel::kInfo, "keeping sessions in SQLite, in {}", std::filesystem::absolute(options.data_dir).string());
  return store;
}

void ImportIntoStore(const Options& options) {
  if (const std::filesystem::path file = SqliteFileIn(options.import_from); !std::filesystem::exists(file)) {
    throw core::NotFound("there is no {}; give --import-from the --data-dir of a stopped server", file.string());
  }
  const std::int64_t sessions = ImportStore(*OpenSqlite(options.import_from, EarlierFormat::kKeep),
                                            *OpenPostgres(options.store, options.store_connections));
  Log(LogLevel::kInfo, "imported {} session(s) into PostgreSQL, at {}", sessions, DescribePostgresUrl(options.store));
}

}  // namespace tensord::server
