#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "core/session/store.h"
#include "server/stores/database.h"
#include "server/stores/sql_blobs.h"

// A session's records as rows, each with a checksum and a list of the blobs that it uses.
namespace tensord::server {

// `blobs` stand for the record's, and are in this database.
void WriteRecord(Transaction& transaction, std::int64_t session, const core::Record& record,
                 std::span<const std::shared_ptr<const core::Blob>> blobs);

void EraseAllRecords(Transaction& transaction, std::int64_t session);

// In order of kind and key. Throws core::Error(kDataLoss) for one that is damaged.
void ReadRecords(Transaction& transaction, std::int64_t session, SqlBlobs& blobs,
                 core::FunctionRef<void(const core::Record&)> take);

// The same for those that the change log lists after `version`, the erased ones among them.
void ReadRecordsSince(Transaction& transaction, std::int64_t session, std::int64_t version, SqlBlobs& blobs,
                      core::FunctionRef<void(const core::Record&)> take);

}  // namespace tensord::server
