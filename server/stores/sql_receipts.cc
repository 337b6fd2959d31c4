#include "server/stores/sql_receipts.h"

#include <algorithm>
#include <chrono>
#include <string>

namespace tensord::server {

using std::int64_t;

void KeepReceipt(Transaction& transaction, int64_t session, std::string_view request_id, const core::Receipt& receipt,
                 int64_t expires) {
  transaction.Execute(
      "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5) ON CONFLICT (session, request_id) "
      "DO UPDATE SET expires = excluded.expires, method = excluded.method, answer = excluded.answer",
      {session, request_id, expires, receipt.method, receipt.answer ? SqlValue(*receipt.answer) : SqlValue()});
  if (receipt.step) {
    constexpr std::chrono::milliseconds kLonger = core::Receipt::kSeriesLifetime - core::Receipt::kLifetime;
    KeepReceipt(transaction, session, receipt.step->series_id, receipt.OfSeries(), expires + kLonger.count());
  }
  if (!receipt.answer || receipt.answer->size() <= 1024) return;
  transaction.Execute(
      "UPDATE receipts SET answer = NULL WHERE session = $1 AND length(answer) > 1024 AND expires < (SELECT expires "
      "FROM receipts WHERE session = $1 AND length(answer) > 1024 ORDER BY expires DESC LIMIT 1 OFFSET 255)",
      {session});
}

std::optional<core::Receipt> ReadReceipt(Transaction& transaction, int64_t session, std::string_view request_id,
                                         int64_t now) {
  std::optional<core::Receipt> receipt;
  const auto take = [&](const Row& row) {
    if (row.Integer(2) <= now) return;  // As a condition, it would tempt the planner to go by the wrong index.
    receipt = {.method = std::string(row.Bytes(0))};
    if (!row.IsNull(1)) receipt->answer = row.Bytes(1);
  };
  transaction.Query("SELECT method, answer, expires FROM receipts WHERE session = $1 AND request_id = $2",
                    {session, request_id}, take);
  return receipt;
}

void DeleteOverdueReceipts(Database& database, int64_t now, const core::Cancellation& cancellation) {
  // Where writers run side by side, waiting for one of them could deadlock.
  const char* delete_until = database.shared()
                                 ? "DELETE FROM receipts WHERE ctid = ANY (ARRAY("
                                   "SELECT ctid FROM receipts WHERE expires <= $1 FOR UPDATE SKIP LOCKED))"
                                 : "DELETE FROM receipts WHERE expires <= $1";
  int64_t done = 0;
  const auto first_overdue = [&] {
    cancellation.Check();
    return database.Begin(Database::Access::kRead, cancellation)
        ->QueryInteger("SELECT expires FROM receipts WHERE expires > $1 AND expires <= $2 ORDER BY expires LIMIT 1",
                       {done, now});
  };
  while (const std::optional<int64_t> first = first_overdue()) {
    done = std::min(*first + 1000, now);
    const auto transaction = database.Begin(Database::Access::kLazyWrite, cancellation);
    transaction->Execute(delete_until, {done});
    transaction->Commit();
  }
}

}  // namespace tensord::server
