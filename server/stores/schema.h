#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/stores/database.h"

namespace tensord::server {

// Of the tables and of the records in them; docs/storage.md describes it.
inline constexpr std::int64_t kStoreFormat = 2;

// PostgreSQL's advisory locks that have two keys, of which this is the first. A session's lock has one key, its id.
inline constexpr std::int64_t kSetUpLock = 0x74656e01;
inline constexpr std::int64_t kTrimLock = 0x74656e02;

// The statements that turn an empty database into an empty store.
std::string SqliteSchemaScript();
std::string PostgresSchemaScript();

// The statement that brings a store of an earlier format to this one.
std::string MigrationScript();

// Gives the store's format. Throws core::Error(kFailedPrecondition) unless this release reads the format of the store,
// which messages call `where`.
std::int64_t CheckFormat(Transaction& transaction, std::string_view where);

}  // namespace tensord::server
