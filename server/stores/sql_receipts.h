#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/session/receipt.h"
#include "server/stores/database.h"

// The answers to request ids, as rows. Times are milliseconds since 1970.
namespace tensord::server {

// Only a session's newest long answers stay, so that a busy client does not fill the disk with them.
void KeepReceipt(Transaction& transaction, std::int64_t session, std::string_view request_id,
                 const core::Receipt& receipt, std::int64_t expires);

std::optional<core::Receipt> ReadReceipt(Transaction& transaction, std::int64_t session, std::string_view request_id,
                                         std::int64_t now);

void DeleteOverdueReceipts(Database& database, std::int64_t now, const core::Cancellation& cancellation);

}  // namespace tensord::server
