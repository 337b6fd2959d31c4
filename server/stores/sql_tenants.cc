#include "server/stores/sql_tenants.h"

#include <memory>
#include <string>
#include <vector>

#include "server/stores/sql_sessions.h"

namespace tensord::server {
namespace {

void AddToSums(Transaction& transaction, std::string_view tenant, const core::Holdings& change) {
  transaction.Execute(
      "INSERT INTO tenants VALUES ($1, $2, $3, $4) ON CONFLICT (tenant) DO UPDATE SET "
      "sessions = tenants.sessions + $2, names = tenants.names + $3, stored_bytes = tenants.stored_bytes + $4",
      {tenant, change.sessions, change.names, change.bytes});
}

core::Holdings CountHoldings(Transaction& transaction, std::string_view tenant) {
  core::Holdings holdings;
  VisitSessionRows(transaction, tenant,
                   [&](const SessionRow& row) { holdings = holdings + row.session.info.summary.holdings(); });
  return holdings;
}

bool SumsAreRight(Transaction& transaction, std::string_view tenant) {
  return CountHoldings(transaction, tenant) == QueryHoldings(transaction, tenant);
}

}  // namespace

core::Holdings QueryHoldings(Transaction& transaction, std::string_view tenant) {
  core::Holdings holdings;
  transaction.Query("SELECT sessions, names, stored_bytes FROM tenants WHERE tenant = $1", {tenant},
                    [&](const Row& row) { holdings = {row.Integer(0), row.Integer(1), row.Integer(2)}; });
  return holdings;
}

void AddHoldings(Transaction& transaction, std::string_view tenant, const core::Holdings& change) {
  if (change != core::Holdings()) AddToSums(transaction, tenant, change);
}

// The row is taken first. A commit that the count then misses has yet to add its own growth.
void RecountTenant(Transaction& transaction, std::string_view tenant) {
  AddToSums(transaction, tenant, {});
  const core::Holdings holdings = CountHoldings(transaction, tenant);
  transaction.Execute("UPDATE tenants SET sessions = $2, names = $3, stored_bytes = $4 WHERE tenant = $1",
                      {tenant, holdings.sessions, holdings.names, holdings.bytes});
}

void RecountAllTenants(Database& database, const core::Cancellation& cancellation) {
  std::vector<std::string> tenants;
  database.Begin(Database::Access::kRead, cancellation)
      ->Query("SELECT tenant FROM tenants UNION SELECT tenant FROM roster", {},
              [&](const Row& row) { tenants.emplace_back(row.Bytes(0)); });
  for (const std::string& tenant : tenants) {
    if (SumsAreRight(*database.Begin(Database::Access::kSnapshot, cancellation), tenant)) continue;
    const std::unique_ptr<Transaction> transaction = database.BeginFor(tenant, cancellation);
    RecountTenant(*transaction, tenant);
    transaction->Commit();
  }
}

}  // namespace tensord::server
