#include "server/stores/postgres_set_up.h"

#include <chrono>
#include <cstdint>

#include "core/base/error.h"
#include "server/stores/migration.h"
#include "server/stores/schema.h"

namespace tensord::server {
namespace {

// The first five let the database notice a server that has gone or is frozen, and free its locks. The next three fix
// each statement on its index, however small its table was when it was prepared.
constexpr const char* kSettings = R"sql(
SELECT set_config('tcp_keepalives_idle', '5', false),
       set_config('tcp_keepalives_interval', '5', false),
       set_config('tcp_keepalives_count', '3', false),
       set_config('client_connection_check_interval', '1s', false),
       set_config('idle_session_timeout', '20s', false),
       set_config('plan_cache_mode', 'force_generic_plan', false),
       set_config('enable_seqscan', 'off', false),
       set_config('jit', 'off', false),
       set_config('default_transaction_isolation', 'read committed', false),
       set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false))sql";

// 0 for a database without the tables.
std::int64_t FormatOf(Transaction& transaction) {
  const bool has_tables = transaction
                              .QueryInteger(
                                  "SELECT 1 FROM pg_tables WHERE tablename = 'tensord_format' AND schemaname = ANY "
                                  "(current_schemas(false))",
                                  {})
                              .has_value();
  return has_tables ? CheckFormat(transaction, "the PostgreSQL database") : 0;
}

}  // namespace

// A pooler hands out either the connection that it got back last or each in turn. This order of questions shows both.
void RequireSessionMode(PostgresConnection& connection, const std::string& url) {
  const std::int64_t own = connection.backend();
  PostgresConnection other(url);
  for (int round = 0; round < 3; ++round) {
    if (connection.Greet() != own || other.Greet() == own || connection.Greet() != own) {
      throw core::FailedPrecondition(
          "--store leads to a pooler in transaction or statement mode, where tensord's locks and prepared statements "
          "cannot work; set pool_mode = session for this database, or connect to PostgreSQL directly");
    }
  }
}

void SetUpForStore(PostgresConnection& connection) {
  const core::Cancellation never;
  PostgresStatements statements(connection, {never});
  statements.Execute(kSettings, {});
  statements.Commit();
  if (FormatOf(statements) == kStoreFormat) return;

  // Another server may be migrating a large store.
  PostgresStatements change(connection, {.cancellation = never, .silence = std::chrono::hours(1)});
  change.Execute("BEGIN", {});
  change.Execute(kEndIfStalled, {});
  change.Execute("SELECT pg_advisory_xact_lock($1::int, 0)", {kSetUpLock});

  if (const std::int64_t format = FormatOf(change); format < kStoreFormat) {
    const std::string script = fmt::format("DO $set_up$ BEGIN {} END $set_up$", PostgresSchemaScript(format));
    change.Execute(script.c_str(), {});
    if (format < kFirstSealedFormat) SealEarlierRows(change);
  }
  change.Execute("COMMIT", {});
  change.Commit();
}

}  // namespace tensord::server
