#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "server/stores/data_folder.h"
#include "server/stores/database.h"

namespace tensord::server {

// What becomes of a store of an earlier format. One that is kept as it is must only be read.
enum class EarlierFormat : std::uint8_t { kMigrate, kKeep };

// Opens the store's database in `folder`, making both if need be, and keeps other servers out of it. Throws core::Error
// if one is there already, if the folder holds what this release cannot read, or if it has lost commits.
std::unique_ptr<Database> OpenSqlite(const std::filesystem::path& folder,
                                     EarlierFormat earlier = EarlierFormat::kMigrate);

}  // namespace tensord::server
