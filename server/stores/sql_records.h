#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/base/function_ref.h"
#include "core/session/store.h"
#include "server/stores/database.h"
#include "server/stores/sql_blobs.h"
#include "server/stores/tally.h"

// A session's records as rows, each with a checksum and a list of the blobs that it uses.
namespace tensord::server {

// Gives the tally of the record's new rows. That of those it replaces is added to `replaced`, as by QueryLater.
// `blobs` stand for the record's, and are in this database.
Tally WriteRecord(Transaction& transaction, std::int64_t session, const core::Record& record,
                  std::span<const std::shared_ptr<const core::Blob>> blobs, Tally& replaced);

void EraseAllRecords(Transaction& transaction, std::int64_t session);

inline constexpr std::int64_t kEveryKind = INT32_MAX;

// Of the records up to `last_kind`, as the rows now are. It reads none of their contents.
Tally TallyRecords(Transaction& transaction, std::int64_t session, std::int64_t last_kind);

enum class DamagedRecord : std::uint8_t { kFail, kSkip };

// In order of kind and key. To fail is to throw core::Error(kDataLoss).
void ReadRecords(Transaction& transaction, std::int64_t session, std::int64_t last_kind, DamagedRecord damaged,
                 SqlBlobs& blobs, core::FunctionRef<void(const core::Record&)> take);

// The same two for those that the change log lists after `version`, the erased ones among them.
Tally TallyRecordsSince(Transaction& transaction, std::int64_t session, std::int64_t version);
void ReadRecordsSince(Transaction& transaction, std::int64_t session, std::int64_t version, SqlBlobs& blobs,
                      core::FunctionRef<void(const core::Record&)> take);

}  // namespace tensord::server
