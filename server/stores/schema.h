#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/stores/database.h"

namespace tensord::server {

// Of the tables and of the records in them; docs/storage.md describes it.
inline constexpr std::int64_t kStoreFormat = 4;
// From this one on, rows have tallies and checksums. Later ones differ from it only in what records may say.
inline constexpr std::int64_t kFirstSealedFormat = 3;

// PostgreSQL's advisory locks that have two keys, of which this is the first. Those of a session have one key.
inline constexpr std::int64_t kSetUpLock = 0x74656e01;
inline constexpr std::int64_t kTrimLock = 0x74656e02;
inline constexpr std::int64_t kAliveLock = 0x74656e03;

// The statements that give a store of an earlier format, or an empty database if that is 0, the tables of this one.
// SealEarlierRows must follow them.
std::string SqliteSchemaScript(std::int64_t format);
std::string PostgresSchemaScript(std::int64_t format);

// Gives the store's format. Throws core::Error(kFailedPrecondition) unless this release reads the format of the store,
// which messages call `where`, and core::Error(kDataLoss) if the store does not say.
std::int64_t CheckFormat(Transaction& transaction, std::string_view where);

}  // namespace tensord::server
