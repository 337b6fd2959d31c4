#include "server/stores/sql_receipts.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "server/stores/failures.h"
#include "server/stores/row_checksum.h"

namespace tensord::server {

using std::int64_t;

void KeepReceipt(Transaction& transaction, int64_t session, std::string_view request_id, const core::Receipt& receipt,
                 int64_t expires) {
  const SqlValue answer = receipt.answer ? SqlValue(*receipt.answer) : SqlValue();
  transaction.Execute(
      "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (session, request_id) "
      "DO UPDATE SET expires = $3, method = $4, answer = excluded.answer, checksum = $6, answer_checksum = $7",
      {session, request_id, expires, receipt.method, answer, RowChecksum({session, request_id, receipt.method}),
       RowChecksum({answer})});
  transaction.Execute(
      "INSERT INTO applied_requests VALUES ($1, $2, $3) ON CONFLICT (session, request_id) DO UPDATE SET expires = $3",
      {session, request_id, expires});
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
  bool applied = false;
  std::optional<core::Receipt> receipt;
  const auto take = [&](const Row& row) {
    applied = applied || row.Integer(0) > now;  // As a condition, it would tempt the planner to go by the wrong index.
    if (row.IsNull(1)) return;
    core::Receipt found{.method = std::string(row.Bytes(1))};
    if (!row.IsNull(2)) found.answer = row.Bytes(2);
    const bool is_migrated = row.IsNull(3) && row.IsNull(4);
    if (is_migrated || (row.Integer(3) == RowChecksum({session, request_id, found.method}) &&
                        (!found.answer || row.Integer(4) == RowChecksum({*found.answer})))) {
      receipt = std::move(found);
    }
  };
  transaction.Query(
      "SELECT expires, method, answer, checksum, answer_checksum FROM receipts WHERE session = $1 AND request_id = $2 "
      "UNION ALL SELECT expires, NULL, NULL, NULL, NULL FROM applied_requests WHERE session = $1 AND request_id = $2",
      {session, request_id}, take);
  if (!applied) return std::nullopt;
  if (!receipt) {
    FailStore(
        core::DataLoss("the request was applied, but its stored answer is lost or damaged; do not send it again"));
  }
  return receipt;
}

void DeleteReceipts(Transaction& transaction, int64_t session) {
  transaction.Execute("DELETE FROM receipts WHERE session = $1", {session});
  transaction.Execute("DELETE FROM applied_requests WHERE session = $1", {session});
}

// A request is remembered until both its rows say otherwise, so a damaged time in one does no harm.
#define TENSORD_BOTH_OVERDUE                                          \
  "expires <= $1 AND coalesce((SELECT expires FROM applied_requests " \
  "WHERE session = receipts.session AND request_id = receipts.request_id), 0) <= $1"

void DeleteOverdueReceipts(Database& database, int64_t now, const core::Cancellation& cancellation) {
  // Where writers run side by side, waiting for one of them could deadlock.
  const char* delete_until =
      database.shared()
          ? "DELETE FROM receipts WHERE ctid = ANY (ARRAY(SELECT ctid FROM receipts WHERE " TENSORD_BOTH_OVERDUE
            " FOR UPDATE SKIP LOCKED)) RETURNING session, request_id"
          : "DELETE FROM receipts WHERE " TENSORD_BOTH_OVERDUE " RETURNING session, request_id";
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
    std::vector<std::pair<int64_t, std::string>> gone;
    transaction->Query(delete_until, {done}, [&](const Row& row) { gone.emplace_back(row.Integer(0), row.Bytes(1)); });
    // One by one, since for a join either planner may go through all of a session's.
    for (const auto& [session, request_id] : gone) {
      transaction->Execute("DELETE FROM applied_requests WHERE session = $1 AND request_id = $2",
                           {session, request_id});
    }
    transaction->Commit();
  }
}

}  // namespace tensord::server
