#include "server/stores/migration.h"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/session/records/kinds.h"
#include "core/session/records/leftovers.h"
#include "server/stores/sql_records.h"
#include "server/stores/sql_sessions.h"

namespace tensord::server {

void SealEarlierRows(Transaction& transaction) {
  for (SessionRow& row : UncheckedSessionRows(transaction)) {
    row.tally = TallyRecords(transaction, row.session.id, kEveryKind);
    UpdateSessionRow(transaction, row);
    AddToRoster(transaction, row.session);
    for (const std::string_view prefix : core::kLeftoverPrefixes) {
      const std::string end = std::string(prefix) + '\xff';
      transaction.Execute(
          "INSERT INTO leftovers SELECT session, key FROM records "
          "WHERE session = $1 AND kind = $2 AND key >= $3 AND key < $4",
          {row.session.id, static_cast<std::int64_t>(core::RecordKind::kName), prefix, end});
    }
  }
  transaction.Execute(
      "INSERT INTO applied_requests SELECT session, request_id, expires FROM receipts WHERE TRUE "
      "ON CONFLICT DO NOTHING",
      {});
}

void ReleaseListedLeftovers(Database& database, core::Store& store, const core::Cancellation& cancellation) {
  std::map<std::int64_t, std::vector<std::string>> by_session;
  database.Begin(Database::Access::kRead, cancellation)
      ->Query("SELECT session, name FROM leftovers", {},
              [&](const Row& row) { by_session[row.Integer(0)].emplace_back(row.Bytes(1)); });
  for (const auto& [session, names] : by_session) {
    try {
      core::ReleaseLeftovers(store, session, names, cancellation);
      const std::unique_ptr<Transaction> transaction = database.Begin(Database::Access::kLazyWrite, cancellation);
      transaction->Execute("DELETE FROM leftovers WHERE session = $1", {session});
      transaction->Commit();
    } catch (const core::Error& error) {
      cancellation.Check();
      if (error.code() == core::Code::kUnavailable) throw;
    }
  }
}

}  // namespace tensord::server
