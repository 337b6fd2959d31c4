#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/session/receipt.h"
#include "server/stores/database.h"

// The answers to request ids, as rows. Each id is also in `applied_requests`, so that the loss of one row cannot make a
// retry apply again. Times are milliseconds since 1970.
namespace tensord::server {

// Stands for the session of a receipt that outlasts its own.
inline constexpr std::int64_t kNoSession = 0;

// Only a session's newest long answers stay, so that a busy client does not fill the disk with them.
void KeepReceipt(Transaction& transaction, std::int64_t session, std::string_view request_id,
                 const core::Receipt& receipt, std::int64_t expires);

// Throws core::Error(kDataLoss) if the request was applied and its receipt is lost or damaged.
std::optional<core::Receipt> ReadReceipt(Transaction& transaction, std::int64_t session, std::string_view request_id,
                                         std::int64_t now);

void DeleteReceipts(Transaction& transaction, std::int64_t session);
void DeleteOverdueReceipts(Database& database, std::int64_t now, const core::Cancellation& cancellation);

}  // namespace tensord::server
