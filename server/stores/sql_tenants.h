#pragma once

#include <string_view>

#include "core/session/session_info.h"
#include "server/stores/database.h"

// The sums over each tenant's sessions. They can be worked out again, so damage to them is mended and not reported.
namespace tensord::server {

core::Holdings QueryHoldings(Transaction& transaction, std::string_view tenant);

// In a shared database, these two hold off others who would change the tenant's sums.
void AddHoldings(Transaction& transaction, std::string_view tenant, const core::Holdings& change);
void RecountTenant(Transaction& transaction, std::string_view tenant);

// Writes only those that are wrong.
void RecountAllTenants(Database& database, const core::Cancellation& cancellation);

}  // namespace tensord::server
